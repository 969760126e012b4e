/* The listening socket at an address of --publish. ZeroMQ would make it too, but deletes whatever
 * is at the path of an ipc:// address first. */
#pragma once
#include <sys/stat.h>

#include "base/error.h"

/* The file of a Unix socket. */
typedef struct {
    const char *path; /* within the address; NULL if no file was made */
    struct stat facts;
} tc_socket_file;

/* Takes tcp://127.X.X.X:PORT and ipc://PATH. It replaces only a socket on which nobody listens.
 * Caller owns *fd, which does not block, and removes *file. */
TC_MUST_CHECK tc_status tc_endpoint_listen(const char *address, int *fd, tc_socket_file *file,
                                           tc_error *err);
/* Before its socket is closed. Leaves a file that has taken its place. */
void tc_socket_file_remove(const tc_socket_file *file);
