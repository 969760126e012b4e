#include <sys/eventfd.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "coordinator/server/server_state.h"

static tc_status admit(tc_server *server, tc_client *client, tc_error *err)
{
    tc_status status = TC_OK;
    pthread_mutex_lock(&server->lock);
    if (server->is_stopping) {
        status = tc_fail_as(err, TC_ERR_CANCELLED, TC_SQLSTATE_ADMIN_SHUTDOWN,
                            "the server is shutting down");
    } else if (server->client_count == tc_server_max_clients(server)) {
        status = tc_fail_as(err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_CONNECTIONS,
                            "too many clients: the server's limit is %u", server->client_count);
        tc_error_hint(err, "close idle connections, or raise --max-connections");
    } else {
        client->backend.pid = server->last_pid = server->last_pid % INT32_MAX + 1;
        client->next = server->clients;
        server->clients = client;
        server->client_count++;
    }
    pthread_mutex_unlock(&server->lock);
    return status;
}

static void dismiss(tc_server *server, const tc_client *client)
{
    pthread_mutex_lock(&server->lock);
    tc_client **link = &server->clients;
    while (*link && *link != client)
        link = &(*link)->next;
    if (*link) {
        *link = client->next;
        server->client_count--;
    }
    pthread_mutex_unlock(&server->lock);
}

static tc_status start_session(tc_client *client, tc_listener listener, tc_error *err)
{
    const tc_server *server = client->server;
    /* Half, so that even the largest statement leaves room for the others. */
    TC_TRY(tc_memory_create(server->memory, tc_memory_limit(server->memory) / 2, &client->memory,
                            err));
    TC_TRY(tc_grant_create(server->admission, client->memory, &client->grant, err));
    const tc_cluster_settings cluster = {.memory = client->memory,
                                         .cluster_file = server->settings.cluster_file};
    if (cluster.cluster_file)
        TC_TRY(tc_cluster_open(&cluster, &client->cluster, err));
    tc_session_settings settings = server->sessions;
    settings.memory = client->memory;
    settings.grant = client->grant;
    settings.cancelled = &client->cancelled;
    settings.listener = listener;
    settings.engine = client->cluster ? tc_cluster_engine(client->cluster) : NULL;
    settings.caller = client->backend.caller;
    settings.pid = client->backend.pid;
    if (settings.caller.login.id != 0)
        settings.fs = &server->rootless_fs;
    return tc_session_create(&settings, &client->session, err);
}

tc_status tc_client_open(tc_server *server, const tc_caller *caller, tc_listener listener,
                         tc_client **out, tc_error *err)
{
    tc_client *client = *out = tc_alloc(server->memory, 1, sizeof *client, err);
    if (!client)
        return TC_ERR_MEMORY;
    const int64_t now = tc_clock_wall();
    *client =
        (tc_client){.server = server,
                    .end_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .backend = {.caller = *caller, .backend_start = now, .state_change = now}};
    tc_status status = client->end_fd < 0 ? tc_fail_errno(err, "cannot start a session")
                                          : admit(server, client, err);
    if (status == TC_OK)
        status = start_session(client, listener, err);
    if (status != TC_OK) {
        tc_client_close(client);
        *out = NULL;
    }
    return status;
}

void tc_client_close(tc_client *client)
{
    if (!client)
        return;
    tc_session_destroy(client->session);
    tc_cluster_close(client->cluster);
    tc_grant_destroy(client->grant);
    tc_memory_destroy(client->memory);
    dismiss(client->server, client);
    if (client->end_fd >= 0)
        close(client->end_fd);
    tc_free(client);
}

tc_session *tc_client_session(const tc_client *client)
{
    return client->session;
}

tc_memory *tc_client_memory(const tc_client *client)
{
    return client->memory;
}

int32_t tc_client_pid(const tc_client *client)
{
    return client->backend.pid;
}

void tc_client_cancel(tc_client *client)
{
    client->cancelled = true;
}

/* In this order, so that a termination that comes between the two is not undone. */
void tc_client_resume(tc_client *client)
{
    client->cancelled = false;
    if (client->is_terminated)
        client->cancelled = true;
}

void tc_client_terminate(tc_client *client)
{
    client->is_terminated = true;
    client->cancelled = true;
    eventfd_write(client->end_fd, 1);
}

bool tc_client_is_terminated(const tc_client *client)
{
    return client->is_terminated;
}

int tc_client_end_fd(const tc_client *client)
{
    return client->end_fd;
}
