/* The thread that accepts connections, notices those that clients abandon, and joins their threads.
 */
#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "coordinator/server/openssl.h"
#include "coordinator/server/pg/connection.h"
#include "coordinator/server/pg/transport/tls.h"

#define LOGIN_NS INT64_C(30000000000)
/* Beyond the clients, this many may be logging in. Then the oldest of them makes room. */
#define SPARE_CONNECTIONS 128
#define ACCEPT_RETRY_MS 100
/* A client whose machine vanished is given up after about two minutes. */
#define KEEPALIVE_IDLE_SECONDS 60
#define KEEPALIVE_PROBES 6
#define KEEPALIVE_INTERVAL_SECONDS 10

typedef struct slot slot;
struct slot {
    tc_pg_connection connection;
    tc_pg_service *service;
    pthread_t thread;
    atomic_bool is_done;
    bool is_evicted;
    slot *next;
};

struct tc_pg_service {
    tc_pg_login_settings login_settings;
    int listener, events;
    int stop_fd, done_fd; /* readable once we stop, and when a connection has ended */
    pthread_t thread;
    bool is_running;

    pthread_mutex_t lock; /* for changing the list, and for reading it on other threads */
    slot *slots;          /* the newest first */
    size_t slot_count;
};

static void cancel_statement(tc_pg_connection *connection, uint32_t process)
{
    pthread_mutex_lock(&connection->lock);
    if (connection->client && (uint32_t)tc_client_pid(connection->client) == process)
        tc_client_cancel(connection->client);
    pthread_mutex_unlock(&connection->lock);
}

static void cancel(void *self, uint32_t process, uint32_t key)
{
    tc_pg_service *service = self;
    pthread_mutex_lock(&service->lock);
    for (slot *at = service->slots; at; at = at->next)
        if (at->connection.key == key)
            cancel_statement(&at->connection, process);
    pthread_mutex_unlock(&service->lock);
}

static void *serve_connection(void *self)
{
    slot *own = self;
    tc_pg_connection_run(&own->connection);
    own->is_done = true;
    eventfd_write(own->service->done_fd, 1);
    return NULL;
}

static void reap(tc_pg_service *service, bool all)
{
    for (slot **link = &service->slots; *link;) {
        slot *ended = *link;
        if (!all && !ended->is_done) {
            link = &ended->next;
            continue;
        }
        pthread_join(ended->thread, NULL);
        pthread_mutex_lock(&service->lock);
        *link = ended->next;
        pthread_mutex_unlock(&service->lock);
        service->slot_count--;
        epoll_ctl(service->events, EPOLL_CTL_DEL, ended->connection.socket.fd, NULL);
        close(ended->connection.socket.fd);
        tc_free(ended);
    }
}

static void evict_oldest_stranger(tc_pg_service *service)
{
    slot *oldest = NULL;
    for (slot *at = service->slots; at; at = at->next) {
        pthread_mutex_lock(&at->connection.lock);
        oldest = at->connection.client || at->is_evicted ? oldest : at;
        pthread_mutex_unlock(&at->connection.lock);
    }
    if (oldest) {
        oldest->is_evicted = true;
        shutdown(oldest->connection.socket.fd, SHUT_RDWR);
    }
}

static bool watch(const tc_pg_service *service, int fd, uint32_t events, void *subject)
{
    struct epoll_event event = {events, {.ptr = subject}};
    return epoll_ctl(service->events, EPOLL_CTL_ADD, fd, &event) == 0;
}

static void tune(int fd)
{
    static const int options[][3] = {{IPPROTO_TCP, TCP_NODELAY, 1},
                                     {SOL_SOCKET, SO_KEEPALIVE, 1},
                                     {IPPROTO_TCP, TCP_KEEPIDLE, KEEPALIVE_IDLE_SECONDS},
                                     {IPPROTO_TCP, TCP_KEEPCNT, KEEPALIVE_PROBES},
                                     {IPPROTO_TCP, TCP_KEEPINTVL, KEEPALIVE_INTERVAL_SECONDS}};
    for (size_t i = 0; i < TC_COUNT(options); i++)
        setsockopt(fd, options[i][0], options[i][1], &options[i][2], sizeof(int));
}

static tc_status start_connection(tc_pg_service *service, int fd, const struct sockaddr *peer,
                                  tc_error *err)
{
    tc_memory *memory = tc_server_memory(service->login_settings.server);
    const tc_buffer empty = {.memory = memory};
    slot *added = tc_alloc(memory, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (slot){.connection = {.login_settings = &service->login_settings,
                                   .caller = tc_listener_caller(TC_PORT_PG, peer),
                                   .socket = {.fd = fd,
                                              .stop_fd = service->stop_fd,
                                              .deadline = tc_clock_steady() + LOGIN_NS,
                                              .most_bytes = TC_PG_MAX_GREETING_BYTES,
                                              .in = empty,
                                              .out = empty},
                                   .lock = PTHREAD_MUTEX_INITIALIZER,
                                   .notices = empty},
                    .service = service,
                    .next = service->slots};
    tc_pg_connection *connection = &added->connection;
    connection->peer_user = tc_socket_user_of(fd);
    tune(fd);
    pthread_mutex_lock(&service->lock);
    const bool has_started =
        tc_openssl.RAND_bytes((uint8_t *)&connection->key, sizeof connection->key) == 1 &&
        watch(service, fd, EPOLLRDHUP | EPOLLONESHOT, added) &&
        (errno = pthread_create(&added->thread, NULL, serve_connection, added)) == 0;
    if (has_started) {
        service->slots = added;
        service->slot_count++;
    }
    pthread_mutex_unlock(&service->lock);
    if (has_started)
        return TC_OK;
    tc_error_set_errno(err, "cannot serve a connection");
    epoll_ctl(service->events, EPOLL_CTL_DEL, fd, NULL);
    tc_free(added);
    return TC_ERR_IO;
}

static void accept_connection(tc_pg_service *service)
{
    tc_server *server = service->login_settings.server;
    struct sockaddr_storage peer;
    socklen_t length = sizeof peer;
    tc_error err;
    if (service->slot_count >= tc_server_max_clients(server) + SPARE_CONNECTIONS)
        evict_oldest_stranger(service);
    const int fd =
        accept4(service->listener, (struct sockaddr *)&peer, &length, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED || errno == EINTR))
        return;
    if (fd < 0)
        tc_error_set_errno(&err, "cannot accept a connection");
    else if (start_connection(service, fd, (struct sockaddr *)&peer, &err) == TC_OK)
        return;
    else
        close(fd);
    tc_server_log(server, "%s", err.message);
    poll(NULL, 0, ACCEPT_RETRY_MS);
}

/* One event at a time, since reaping ends the subjects of others. */
static void *run_service(void *self)
{
    tc_pg_service *service = self;
    for (;;) {
        struct epoll_event event;
        eventfd_t count;
        if (epoll_wait(service->events, &event, 1, -1) != 1)
            continue;
        if (event.data.ptr == &service->stop_fd)
            return NULL;
        if (event.data.ptr == &service->listener) {
            accept_connection(service);
        } else if (event.data.ptr == &service->done_fd) {
            eventfd_read(service->done_fd, &count);
            reap(service, false);
        } else {
            slot *abandoned = event.data.ptr;
            tc_pg_connection_hang_up(&abandoned->connection);
        }
    }
}

static tc_status load_credentials(tc_pg_login_settings *login_settings,
                                  const tc_pg_settings *settings, tc_error *err)
{
    if (settings->tls.certificate)
        TC_TRY(tc_pg_tls_load(settings->tls, &login_settings->tls, &login_settings->verifier, err));
    if (!login_settings->has_password)
        return TC_OK;
    tc_secret password;
    TC_TRY(tc_secret_load(login_settings->server, "--password-file", settings->password_file,
                          &password, err));
    const tc_status status = tc_scram_keys_make(password.text, &login_settings->verifier.keys, err);
    explicit_bzero(&password, sizeof password);
    return status;
}

static tc_status start(tc_pg_service *service, const tc_pg_settings *settings, tc_error *err)
{
    tc_address address;
    TC_TRY(tc_listener_parse_address("--pg", settings->address, &address, err));
    TC_TRY(load_credentials(&service->login_settings, settings, err));
    TC_TRY(tc_listener_open(&address, service->login_settings.has_password, "--password-file",
                            &service->listener, err));
    service->is_running =
        (service->events = epoll_create1(EPOLL_CLOEXEC)) >= 0 &&
        (service->stop_fd = eventfd(0, EFD_CLOEXEC)) >= 0 &&
        (service->done_fd = eventfd(0, EFD_CLOEXEC)) >= 0 &&
        watch(service, service->listener, EPOLLIN, &service->listener) &&
        watch(service, service->stop_fd, EPOLLIN, &service->stop_fd) &&
        watch(service, service->done_fd, EPOLLIN, &service->done_fd) &&
        (errno = pthread_create(&service->thread, NULL, run_service, service)) == 0;
    if (!service->is_running)
        return tc_fail_errno(err, "cannot start the server");
    tc_server_log(service->login_settings.server, "listening on postgresql://%s",
                  tc_listener_print_address(&address).text);
    return TC_OK;
}

tc_status tc_pg_start(tc_server *server, const tc_pg_settings *settings, tc_pg_service **out,
                      tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_openssl_load(err));
    tc_pg_service *service = *out = tc_alloc(tc_server_memory(server), 1, sizeof *service, err);
    if (!service)
        return TC_ERR_MEMORY;
    *service = (tc_pg_service){.login_settings = {.server = server,
                                                  .has_password = settings->password_file != NULL,
                                                  .cancel = cancel,
                                                  .self = service},
                               .listener = -1,
                               .events = -1,
                               .stop_fd = -1,
                               .done_fd = -1,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    const tc_status status = start(service, settings, err);
    if (status != TC_OK) {
        tc_pg_stop(service);
        *out = NULL;
    }
    return status;
}

void tc_pg_stop(tc_pg_service *service)
{
    if (!service)
        return;
    if (service->is_running) {
        eventfd_write(service->stop_fd, 1);
        pthread_join(service->thread, NULL);
        reap(service, true);
    }
    const int fds[] = {service->listener, service->events, service->stop_fd, service->done_fd};
    for (size_t i = 0; i < TC_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    tc_openssl.SSL_CTX_free(service->login_settings.tls);
    tc_free(service);
}
