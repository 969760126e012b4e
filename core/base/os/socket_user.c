/* A Unix socket carries its peer's credentials. For TCP we ask sock_diag(7) for the socket whose
 * addresses mirror ours, and read its owner. */
#include "base/os/socket_user.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LOOPBACK_INTERFACE 1
/* Stands for every user whom this process's user namespace does not map. */
#define OVERFLOW_UID 65534

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} socket_address;

static void copy_address(const socket_address *from, uint32_t *host, uint16_t *port)
{
    if (from->any.sa_family == AF_INET) {
        *host = from->v4.sin_addr.s_addr;
        *port = from->v4.sin_port;
    } else {
        memcpy(host, &from->v6.sin6_addr, sizeof from->v6.sin6_addr);
        *port = from->v6.sin6_port;
    }
}

/* The kernel finds an IPv6 socket with v4-mapped addresses under either family. */
static bool find_tcp_owner(const socket_address *own, const socket_address *peer, uid_t *out)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        {.nlmsg_len = sizeof request,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = (uint8_t)own->any.sa_family,
         .sdiag_protocol = IPPROTO_TCP,
         .idiag_states = UINT32_MAX,
         .id = {.idiag_if = LOOPBACK_INTERFACE,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct inet_diag_sockid *id = &request.body.id;
    copy_address(peer, id->idiag_src, &id->idiag_sport);
    copy_address(own, id->idiag_dst, &id->idiag_dport);

    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } reply;
    /* Once connected to the kernel, the socket takes no message from a process. */
    const struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    const int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return false;
    const bool is_answered = connect(fd, (const struct sockaddr *)&kernel, sizeof kernel) == 0 &&
                             send(fd, &request, sizeof request, 0) == sizeof request &&
                             recv(fd, &reply, sizeof reply, MSG_DONTWAIT) == sizeof reply;
    close(fd);
    /* Without an exact match the kernel offers a listener on that port, which has no peer. And a
     * socket that its process has closed has no inode, and passes for root's. */
    if (!is_answered || reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
        reply.body.id.idiag_dport != id->idiag_dport || reply.body.idiag_inode == 0)
        return false;
    *out = reply.body.idiag_uid;
    return true;
}

static bool find_owner(int fd, uid_t *out)
{
    socket_address own = {0}, peer = {0};
    socklen_t length = sizeof own;
    if (getsockname(fd, &own.any, &length) != 0)
        return false;
    if (own.any.sa_family != AF_UNIX) {
        length = sizeof peer;
        return getpeername(fd, &peer.any, &length) == 0 && find_tcp_owner(&own, &peer, out);
    }
    struct ucred credentials;
    length = sizeof credentials;
    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &length) != 0)
        return false;
    *out = credentials.uid;
    return true;
}

static bool maps_every_user(void)
{
    char range[64];
    FILE *map = fopen("/proc/self/uid_map", "re");
    if (!map)
        return false;
    const bool is_whole = fgets(range, sizeof range, map) && strstr(range, " 4294967295");
    fclose(map);
    return is_whole;
}

tc_socket_user tc_socket_user_of(int fd)
{
    uid_t owner;
    if (!find_owner(fd, &owner))
        return TC_USER_UNKNOWN;
    if (owner != geteuid())
        return TC_USER_OTHER;
    return owner != OVERFLOW_UID || maps_every_user() ? TC_USER_SAME : TC_USER_UNKNOWN;
}

const char *tc_socket_user_refusal(tc_socket_user user)
{
    return user == TC_USER_OTHER ? "this connection is another user's"
                                 : "the kernel does not tell whose connection this is";
}
