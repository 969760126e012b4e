/* TCP addresses, and the sockets that listen on them. */
#pragma once
#include "base/error.h"

typedef struct {
    char host[256]; /* a name or a number, without brackets */
    uint16_t port;
} tc_address;

typedef struct {
    char text[272];
} tc_address_text;

bool tc_host_is_valid(const char *host);
/* "tcp://host:port", with an IPv6 number in brackets. */
bool tc_address_parse(const char *text, tc_address *out);
tc_address_text tc_address_print(const tc_address *address);

/* Starts to connect. Returns a socket that does not block, which the caller owns, or -1. */
int tc_address_connect(const tc_address *address);

/* Port 0 takes a free one, and stores it. With `loopback_only`, any other interface is
 * TC_ERR_DENIED. Caller owns *fd, which is closed on exec. */
TC_MUST_CHECK tc_status tc_address_listen(tc_address *address, bool loopback_only, int *fd,
                                          tc_error *err);
