#include "stream/transforms/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "data/numeric/number.h"

#define TCP "tcp://"
#define IPC "ipc://"
#define SOCKET_TYPE (SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC)

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_in tcp;
        struct sockaddr_un local;
    };
    socklen_t length;
    const char *path; /* NULL unless it names a file */
} endpoint;

static bool parse_tcp(const char *text, endpoint *out)
{
    const char *colon = strchr(text, ':');
    char host[INET_ADDRSTRLEN];
    int64_t port;
    if (!colon || (size_t)(colon - text) >= sizeof host ||
        !tc_parse_int64(colon + 1, strlen(colon + 1), &port) || port < 1 || port > UINT16_MAX)
        return false;
    snprintf(host, sizeof host, "%.*s", (int)(colon - text), text);
    out->tcp = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    out->length = sizeof out->tcp;
    return inet_pton(AF_INET, host, &out->tcp.sin_addr) == 1;
}

/* As in ZeroMQ, a name that begins with @ is in the abstract namespace. */
static bool parse_ipc(const char *name, endpoint *out)
{
    const size_t length = strlen(name);
    if (length == 0 || length >= sizeof out->local.sun_path)
        return false;
    out->local = (struct sockaddr_un){.sun_family = AF_UNIX};
    out->length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length);
    memcpy(out->local.sun_path, name, length);
    if (name[0] == '@')
        out->local.sun_path[0] = '\0';
    else
        out->path = name;
    return true;
}

static tc_status parse(const char *address, endpoint *out, tc_error *err)
{
    if (strncmp(address, IPC, strlen(IPC)) == 0) {
        if (parse_ipc(address + strlen(IPC), out))
            return TC_OK;
        return tc_fail(err, TC_ERR_USAGE, "the path must have 1 to %zu bytes",
                       sizeof out->local.sun_path - 1);
    }
    const bool is_tcp =
        strncmp(address, TCP, strlen(TCP)) == 0 && parse_tcp(address + strlen(TCP), out);
    if (is_tcp && ntohl(out->tcp.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET)
        return TC_OK;
    tc_error_set(err, TC_ERR_USAGE, "%s",
                 is_tcp ? "beyond loopback, anybody could subscribe" : "it is no local address");
    tc_error_hint(err, "use tcp://127.0.0.1:PORT or ipc://PATH");
    return TC_ERR_USAGE;
}

static bool is_abandoned(const endpoint *place)
{
    const int probe = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (probe < 0)
        return false;
    const bool is_refused =
        connect(probe, &place->any, place->length) != 0 && errno == ECONNREFUSED;
    close(probe);
    return is_refused;
}

/* A process that was killed leaves its socket's file behind. */
static tc_status clear_path(const endpoint *place, tc_error *err)
{
    tc_socket_file found = {.path = place->path};
    if (lstat(found.path, &found.facts) != 0)
        return TC_OK;
    const bool is_socket = S_ISSOCK(found.facts.st_mode);
    if (is_socket && is_abandoned(place)) {
        tc_socket_file_remove(&found);
        return TC_OK;
    }
    tc_error_set(err, TC_ERR_IO, "%s",
                 is_socket ? "the socket is in use" : "the path exists, and is not a socket");
    tc_error_hint(err, "choose another path");
    return TC_ERR_IO;
}

static tc_status open_listener(const endpoint *place, int *fd, tc_socket_file *file, tc_error *err)
{
    const int on = 1;
    *fd = socket(place->any.sa_family, SOCKET_TYPE, 0);
    if (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(*fd, &place->any, place->length) == 0 && listen(*fd, SOMAXCONN) == 0) {
        if (place->path && lstat(place->path, &file->facts) == 0)
            file->path = place->path;
        return TC_OK;
    }
    tc_error_set(err, TC_ERR_IO, "%s", strerror(errno));
    if (*fd >= 0)
        close(*fd);
    return TC_ERR_IO;
}

tc_status tc_endpoint_listen(const char *address, int *fd, tc_socket_file *file, tc_error *err)
{
    endpoint place = {0};
    *file = (tc_socket_file){0};
    TC_TRY(parse(address, &place, err));
    if (place.path)
        TC_TRY(clear_path(&place, err));
    return open_listener(&place, fd, file, err);
}

void tc_socket_file_remove(const tc_socket_file *file)
{
    struct stat now;
    if (file->path && lstat(file->path, &now) == 0 && S_ISSOCK(now.st_mode) &&
        now.st_dev == file->facts.st_dev && now.st_ino == file->facts.st_ino)
        unlink(file->path);
}
