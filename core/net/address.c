#include "net/address.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "data/numeric/number.h"

#define SCHEME "tcp://"

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

bool tc_host_is_valid(const char *host)
{
    const size_t length = strlen(host);
    return length > 0 && length < sizeof((tc_address){0}).host &&
           strspn(host, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:") ==
               length;
}

bool tc_address_parse(const char *text, tc_address *out)
{
    if (strncmp(text, SCHEME, strlen(SCHEME)) != 0)
        return false;
    const char *host = text + strlen(SCHEME);
    const char *colon = strrchr(host, ':');
    int64_t port;
    if (!colon || !tc_parse_int64(colon + 1, strlen(colon + 1), &port) || port < 1 ||
        port > UINT16_MAX)
        return false;
    size_t length = (size_t)(colon - host);
    if (length >= 2 && host[0] == '[' && colon[-1] == ']') {
        host++;
        length -= 2;
    } else if (memchr(host, ':', length)) {
        return false;
    }
    if (length >= sizeof out->host)
        return false;
    *out = (tc_address){.port = (uint16_t)port};
    memcpy(out->host, host, length);
    return tc_host_is_valid(out->host);
}

tc_address_text tc_address_print(const tc_address *address)
{
    const bool is_v6 = strchr(address->host, ':');
    tc_address_text out;
    snprintf(out.text, sizeof out.text, SCHEME "%s%s%s:%u", is_v6 ? "[" : "", address->host,
             is_v6 ? "]" : "", address->port);
    return out;
}

static bool is_loopback(const socket_address *address)
{
    if (address->any.sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
    return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

/* Names stand for their IPv4 address, as they do for those who connect. */
static tc_status resolve(const tc_address *address, socket_address *out, tc_error *err)
{
    const struct addrinfo wanted = {.ai_family = strchr(address->host, ':') ? AF_INET6 : AF_INET,
                                    .ai_socktype = SOCK_STREAM};
    char port[8];
    snprintf(port, sizeof port, "%u", address->port);
    struct addrinfo *found;
    const int failure = getaddrinfo(address->host, port, &wanted, &found);
    if (failure)
        return tc_fail(err, TC_ERR_IO, "cannot find the host %s: %s", address->host,
                       gai_strerror(failure));
    memcpy(out, found->ai_addr, TC_MIN(found->ai_addrlen, sizeof *out));
    freeaddrinfo(found);
    return TC_OK;
}

int tc_address_connect(const tc_address *address)
{
    socket_address place = {0};
    tc_error ignored;
    if (resolve(address, &place, &ignored) != TC_OK)
        return -1;
    const int fd = socket(place.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || connect(fd, &place.any, sizeof place) == 0 || errno == EINPROGRESS)
        return fd;
    close(fd);
    return -1;
}

tc_status tc_address_listen(tc_address *address, bool loopback_only, int *fd, tc_error *err)
{
    *fd = -1;
    socket_address place = {0};
    TC_TRY(resolve(address, &place, err));
    if (loopback_only && !is_loopback(&place))
        return tc_fail(err, TC_ERR_DENIED, "will not listen on %s, beyond loopback, without keys",
                       tc_address_print(address).text);

    const int on = 1;
    socklen_t length = sizeof place;
    const int made = socket(place.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (made < 0 || setsockopt(made, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        bind(made, &place.any, length) != 0 || listen(made, SOMAXCONN) != 0 ||
        getsockname(made, &place.any, &length) != 0) {
        tc_error_set_errno(err, "cannot listen on %s", tc_address_print(address).text);
        if (made >= 0)
            close(made);
        return TC_ERR_IO;
    }
    address->port = ntohs(place.any.sa_family == AF_INET6 ? place.v6.sin6_port : place.v4.sin_port);
    *fd = made;
    return TC_OK;
}
