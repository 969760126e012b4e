/* The HTTP API and the page above it, as docs/reference/http.md describes them. Each connection has
 * a thread. */
#pragma once
#include "coordinator/server/listener.h"

/* Borrowed only while the listener is being opened. */
typedef struct {
    const char *address;    /* as for tc_listener_parse_address */
    const char *token_file; /* NULL keeps to loopback */
    tc_tls_files tls;
} tc_http_settings;

typedef struct tc_http tc_http;

/* Whether the address could be listened on now, for those who have long work to do first. */
TC_MUST_CHECK tc_status tc_http_check(const tc_http_settings *settings, tc_error *err);

/* Starts serving. SIGPIPE must be ignored. Caller owns *out. */
TC_MUST_CHECK tc_status tc_http_open(tc_server *server, const tc_http_settings *settings,
                                     tc_http **out, tc_error *err);
/* Such as "http://127.0.0.1:8080/". */
const char *tc_http_url(const tc_http *http);
/* Ends every request, and waits for them. Accepts NULL. */
void tc_http_close(tc_http *http);
