/* Which user holds the other end of a connection within this machine, as the kernel tells it. */
#pragma once

typedef enum {
    TC_USER_UNKNOWN, /* the other end is closed or elsewhere, or the kernel does not tell */
    TC_USER_OTHER,
    TC_USER_SAME, /* as this process's effective user */
} tc_socket_user;

/* For a Unix socket, or TCP over loopback. Ask right after accepting: once the other end has
 * closed, its port may pass to somebody else. Thread-safe. */
tc_socket_user tc_socket_user_of(int fd);

/* Why a client that is not TC_USER_SAME is refused, to follow "and ". */
const char *tc_socket_user_refusal(tc_socket_user user);
