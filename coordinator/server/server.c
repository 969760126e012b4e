#include "coordinator/server/server.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/os/roots.h"
#include "coordinator/cluster.h"
#include "objects/location.h"
#include "session/live.h"

struct tc_server {
    tc_server_settings settings;
    tc_memory *memory;
    tc_admission *admission;
    tc_fs fs;
    tc_session_settings sessions; /* what those of all clients have in common */
    atomic_bool is_stopping;

    pthread_mutex_t lock;
    tc_client *clients;
    unsigned client_count;
};

struct tc_client {
    tc_server *server;
    tc_client *next;
    atomic_bool cancelled;
    tc_memory *memory;
    tc_grant *grant;
    tc_cluster *cluster; /* its own, since links to workers serve one thread */
    tc_session *session;
};

static tc_status check_folder(const char *flag, const char *path, tc_error *err)
{
    struct stat facts;
    if (stat(path, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return tc_fail(err, TC_ERR_USAGE, "%s: '%s' is not a folder", flag, path);
    return TC_OK;
}

static tc_status check_folders(const tc_server_settings *settings, tc_error *err)
{
    for (size_t i = 0; i < settings->root_count; i++)
        if (!tc_location_is_object(settings->roots[i]))
            TC_TRY(check_folder("--root", settings->roots[i], err));
    return settings->spill_dir ? check_folder("--spill-dir", settings->spill_dir, err) : TC_OK;
}

/* A first client shows now what would otherwise fail each of them. */
static tc_status prepare(tc_server *server, tc_error *err)
{
    tc_client *client;
    tc_live *live;
    server->sessions.memory = tc_admission_store_memory(server->admission);
    TC_TRY(tc_live_open(&server->sessions, &live, err));
    server->sessions.live = live;
    TC_TRY(tc_client_open(server, server->settings.log, &client, err));
    tc_client_close(client);
    return TC_OK;
}

tc_status tc_server_open(const tc_server_settings *settings, tc_server **out, tc_error *err)
{
    tc_memory *memory;
    *out = NULL;
    TC_TRY(check_folders(settings, err));
    TC_TRY(tc_memory_create(NULL, settings->memory_limit, &memory, err));
    tc_server *server = tc_alloc(memory, 1, sizeof *server, err);
    if (!server) {
        tc_memory_destroy(memory);
        return TC_ERR_MEMORY;
    }
    *server = (tc_server){
        .settings = *settings,
        .memory = memory,
        .fs = {.spill_dir = settings->spill_dir,
               .confined = true,
               .roots = settings->roots,
               .root_count = settings->root_count},
        .sessions = {.fs = &server->fs,
                     .threads = tc_threads_for(memory, settings->threads),
                     .zone = settings->zone,
                     .timeout_ns = settings->timeout_ns,
                     .listener = settings->log,
                     .database = settings->database,
                     .segment_dir = settings->segment_dir,
                     .units = settings->units,
                     .publish_addresses = settings->publish_addresses,
                     .publish_address_count = settings->publish_address_count},
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    tc_status status = tc_admission_create(memory, &server->admission, err);
    if (status == TC_OK)
        status = prepare(server, err);
    if (status == TC_OK)
        *out = server;
    else
        tc_server_close(server);
    return status;
}

void tc_server_stop(tc_server *server)
{
    pthread_mutex_lock(&server->lock);
    server->is_stopping = true;
    for (tc_client *client = server->clients; client; client = client->next)
        tc_client_cancel(client);
    pthread_mutex_unlock(&server->lock);
}

bool tc_server_is_stopping(const tc_server *server)
{
    return server->is_stopping;
}

void tc_server_close(tc_server *server)
{
    if (!server)
        return;
    tc_memory *memory = server->memory;
    tc_live_close(server->sessions.live);
    tc_admission_destroy(server->admission);
    tc_free(server);
    tc_memory_destroy(memory);
}

tc_memory *tc_server_memory(const tc_server *server)
{
    return server->memory;
}

tc_admission_load tc_server_load(const tc_server *server)
{
    return tc_admission_measure(server->admission);
}

unsigned tc_server_max_clients(const tc_server *server)
{
    return server->settings.max_clients ? server->settings.max_clients : TC_DEFAULT_MAX_CLIENTS;
}

unsigned tc_server_client_count(tc_server *server)
{
    pthread_mutex_lock(&server->lock);
    const unsigned count = server->client_count;
    pthread_mutex_unlock(&server->lock);
    return count;
}

void tc_server_log(const tc_server *server, const char *format, ...)
{
    char line[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tc_context_notice(&(tc_context){.listener = server->settings.log}, "%s", line);
}

bool tc_server_exposes(const tc_server *server, const char *path)
{
    tc_error refusal;
    return tc_roots_check_path(&server->fs, path, &refusal) == TC_OK;
}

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
    return tc_session_create(&settings, &client->session, err);
}

tc_status tc_client_open(tc_server *server, tc_listener listener, tc_client **out, tc_error *err)
{
    tc_client *client = *out = tc_alloc_zeroed(server->memory, 1, sizeof *client, err);
    if (!client)
        return TC_ERR_MEMORY;
    client->server = server;
    tc_status status = admit(server, client, err);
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

void tc_client_cancel(tc_client *client)
{
    client->cancelled = true;
}

/* In this order, so that a stop that comes between the two is not undone. */
void tc_client_resume(tc_client *client)
{
    client->cancelled = false;
    if (client->server->is_stopping)
        client->cancelled = true;
}
