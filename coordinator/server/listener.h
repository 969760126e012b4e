/* What any protocol needs to let clients in: a socket, a secret and a certificate. */
#pragma once
#include <sys/socket.h>

#include "coordinator/server/client.h"
#include "net/address.h"

/* "HOST:PORT", with an IPv6 number in brackets, or only "PORT" for loopback. Port 0 takes a free
 * one. `flag` is for the error. */
TC_MUST_CHECK tc_status tc_listener_parse_address(const char *flag, const char *text,
                                                  tc_address *out, tc_error *err);
/* As "HOST:PORT". */
tc_address_text tc_listener_print_address(const tc_address *address);

/* As tc_address_listen. Without a secret it keeps to loopback, and elsewhere the error names
 * `secret_flag`. */
TC_MUST_CHECK tc_status tc_listener_open(tc_address *address, bool has_secret,
                                         const char *secret_flag, int *fd, tc_error *err);

/* One who has not logged in yet. */
tc_caller tc_listener_caller(tc_server_port port, const struct sockaddr *peer);

/* A password or a token. */
typedef struct {
    char text[1024];
} tc_secret;

/* The first line of a file. Refuses an empty one, and a file that clients could read. */
TC_MUST_CHECK tc_status tc_secret_load(const tc_server *server, const char *flag, const char *path,
                                       tc_secret *out, tc_error *err);

/* Paths of PEM files; both NULL for no TLS. */
typedef struct {
    const char *certificate, *key;
} tc_tls_files;

/* Refuses one without the other, and a key that clients could read. */
TC_MUST_CHECK tc_status tc_tls_files_check(const tc_server *server, tc_tls_files files,
                                           tc_error *err);
