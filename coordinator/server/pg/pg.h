/* Serves PostgreSQL's protocol, version 3, with a thread for each connection. */
#pragma once
#include "coordinator/server/listener.h"

typedef struct {
    const char *address;       /* as for tc_listener_parse_address */
    const char *password_file; /* may be NULL */
    tc_tls_files tls;
} tc_pg_settings;

typedef struct tc_pg_service tc_pg_service;

/* Listens, logs the address, and returns. SIGPIPE must be ignored. Caller owns *out. */
TC_MUST_CHECK tc_status tc_pg_start(tc_server *server, const tc_pg_settings *settings,
                                    tc_pg_service **out, tc_error *err);
/* Call after tc_server_stop. Ends every connection, and waits for it. Accepts NULL. */
void tc_pg_stop(tc_pg_service *service);
