/* Who holds the other end of a loopback connection, above all when nobody does any more. */
#include "base/os/socket_user.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "harness.h"

typedef struct {
    int near, far;
} connection;

static connection connect_over_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *any = (struct sockaddr *)&address;
    socklen_t length = sizeof address;
    const int listener = socket(AF_INET, SOCK_STREAM, 0), far = socket(AF_INET, SOCK_STREAM, 0);
    REQUIRE(listener >= 0 && far >= 0);
    REQUIRE(bind(listener, any, length) == 0 && listen(listener, 1) == 0 &&
            getsockname(listener, any, &length) == 0 && connect(far, any, length) == 0);
    const connection made = {accept(listener, NULL, NULL), far};
    close(listener);
    return made;
}

TEST(a_peer_is_known_until_it_closes)
{
    const connection both = connect_over_loopback();
    CU_ASSERT(tc_socket_user_of(both.near) == TC_USER_SAME);
    shutdown(both.far, SHUT_WR);
    CU_ASSERT(tc_socket_user_of(both.near) == TC_USER_SAME);
    close(both.far);
    CU_ASSERT(tc_socket_user_of(both.near) == TC_USER_UNKNOWN);
    close(both.near);
}

TEST(a_peer_that_has_reset_the_connection_is_unknown)
{
    const connection both = connect_over_loopback();
    const struct linger at_once = {.l_onoff = 1};
    REQUIRE(setsockopt(both.far, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) == 0);
    close(both.far);
    CU_ASSERT(tc_socket_user_of(both.near) == TC_USER_UNKNOWN);
    close(both.near);
}
