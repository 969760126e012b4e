/* What all clients of `tercet serve` share, whatever their protocol: one database, one memory
 * budget, and the operator's limits. Thread-safe. */
#pragma once
#include "session/admission/admission.h"
#include "session/session.h"

#define TC_DEFAULT_MAX_CLIENTS 100

/* All of it is borrowed, and must outlive the server. Zero and NULL are the defaults. */
typedef struct {
    const char *database, *segment_dir, *spill_dir, *cluster_file;
    size_t memory_limit;
    unsigned threads;
    int64_t timeout_ns; /* for each statement */
    const tc_zone *zone;
    unsigned max_clients;
    /* The folders and s3:// prefixes whose files clients may read and write. */
    const char *const *roots;
    size_t root_count;
    const char *const *publish_addresses;
    size_t publish_address_count;
    const tc_column_unit *units;
    tc_listener log; /* for the operator */
} tc_server_settings;

typedef struct tc_server tc_server;

/* Fails if the database, a root or the cluster file cannot be used. Caller owns *out. */
TC_MUST_CHECK tc_status tc_server_open(const tc_server_settings *settings, tc_server **out,
                                       tc_error *err);
/* Cancels what every client is running or will run, and admits no more. */
void tc_server_stop(tc_server *server);
bool tc_server_is_stopping(const tc_server *server);
/* After its clients. Accepts NULL. */
void tc_server_close(tc_server *server);

tc_memory *tc_server_memory(const tc_server *server);
tc_admission_load tc_server_load(const tc_server *server);
unsigned tc_server_max_clients(const tc_server *server);
unsigned tc_server_client_count(tc_server *server);
/* One line for the operator. */
TC_PRINTF(2) void tc_server_log(const tc_server *server, const char *format, ...);
/* Whether clients could read the file. */
bool tc_server_exposes(const tc_server *server, const char *path);

/* A session with its own share of the budget. One thread uses it at a time. */
typedef struct tc_client tc_client;

/* TC_ERR_LIMIT if there are too many. Notices go to `listener`. Caller owns *out. */
TC_MUST_CHECK tc_status tc_client_open(tc_server *server, tc_listener listener, tc_client **out,
                                       tc_error *err);
/* Rolls back what it left open. Accepts NULL. */
void tc_client_close(tc_client *client);

tc_session *tc_client_session(const tc_client *client);
/* Free what comes from it before closing the client. */
tc_memory *tc_client_memory(const tc_client *client);

/* From any thread: its statements fail with TC_ERR_CANCELLED until tc_client_resume. */
void tc_client_cancel(tc_client *client);
/* Has no effect once the server is stopping. */
void tc_client_resume(tc_client *client);
