/* The members of a server and of its clients. Private to this folder. */
#pragma once
#include <pthread.h>

#include "coordinator/cluster.h"
#include "coordinator/server/client.h"
#include "coordinator/server/metrics.h"
#include "coordinator/server/password.h"
#include "session/admission/admission.h"

#define TC_REMEMBERED_PASSWORDS 256

struct tc_server {
    tc_server_settings settings;
    tc_memory *memory;
    tc_admission *admission;
    tc_fs fs, rootless_fs;        /* for the owner, and for created users */
    tc_session_settings sessions; /* what those of all clients have in common */
    tc_session_host host;
    atomic_bool is_stopping;
    tc_server_metrics metrics;

    pthread_mutex_t lock; /* for the rest; taken before a client's */
    tc_client *clients;
    unsigned client_count;
    int32_t last_pid;
    /* By a user's id: the last password that was right, signed with the user's stored key. */
    uint8_t remembered[TC_REMEMBERED_PASSWORDS][TC_SCRAM_KEY_BYTES];
};

struct tc_client {
    tc_server *server;
    tc_client *next;
    atomic_bool cancelled, is_terminated;
    int end_fd;
    tc_memory *memory;
    tc_grant *grant;
    tc_cluster *cluster; /* its own, since links to workers serve one thread */
    tc_session *session;
    int64_t statement_start; /* on tc_clock_steady */
    tc_counted_work counted;

    pthread_mutex_t lock; /* for changing `backend`, and for reading it on other threads */
    tc_backend backend;   /* its query may hold a password */
};

/* Under the server's lock. Its statements fail from now on, and its connection ends. */
void tc_client_terminate(tc_client *client);

/* activity.c */
tc_session_host tc_server_as_host(tc_server *server);
/* Cuts the query off before any password. */
void tc_backend_hide_secrets(tc_backend *backend);

/* log.c. `failure` is NULL for a statement that was only slow. */
void tc_log_statement(const tc_client *client, int64_t elapsed_ns, const tc_error *failure);
