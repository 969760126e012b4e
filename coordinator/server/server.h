/* What all clients of `tercet serve` share, whatever their protocol: one database, one memory
 * budget, and the operator's limits. Thread-safe. */
#pragma once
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
    int64_t slow_ns; /* unless 0, statements are logged that fail or take this long */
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
unsigned tc_server_max_clients(const tc_server *server);
unsigned tc_server_client_count(tc_server *server);
/* One line for the operator. */
TC_PRINTF(2) void tc_server_log(const tc_server *server, const char *format, ...);
/* Whether clients could read the file. */
bool tc_server_exposes(const tc_server *server, const char *path);

/* out->id is 0 if no created user has that name. */
TC_MUST_CHECK tc_status tc_server_find_user(tc_server *server, const char *name, tc_user *out,
                                            tc_error *err);
/* For a password that was sent as it is. One that was right is quick to check again. */
TC_MUST_CHECK tc_status tc_server_check_password(tc_server *server, const tc_user *user,
                                                 const char *password, bool *is_right,
                                                 tc_error *err);
/* Logs and counts it. The caller's login has only the name that was tried. */
void tc_server_refuse_login(tc_server *server, const tc_caller *caller, const tc_error *failure);
