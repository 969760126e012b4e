#include "coordinator/server/server.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/os/roots.h"
#include "base/text/utf8.h"
#include "coordinator/server/openssl.h"
#include "coordinator/server/server_state.h"
#include "objects/location.h"
#include "session/live.h"
#include "stream/streams.h"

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
    tc_user nobody;
    server->sessions.memory = tc_admission_store_memory(server->admission);
    TC_TRY(tc_live_open(&server->sessions, &live, err));
    server->sessions.live = live;
    TC_TRY(tc_server_find_user(server, "", &nobody, err));
    TC_TRY(tc_client_open(server, &(tc_caller){0}, server->settings.log, &client, err));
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
        .rootless_fs = {.spill_dir = settings->spill_dir, .confined = true},
        .host = tc_server_as_host(server),
        .sessions = {.fs = &server->fs,
                     .make_verifier = tc_password_make_verifier,
                     .host = &server->host,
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
        tc_client_terminate(client);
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

tc_status tc_server_find_user(tc_server *server, const char *name, tc_user *out, tc_error *err)
{
    tc_user_list users = {.memory = server->memory};
    const tc_status status =
        tc_users_load(tc_live_streams(server->sessions.live)->database, &users, err);
    const bool is_name = status == TC_OK && tc_utf8_is_valid(name, strlen(name));
    const tc_user *found = is_name ? tc_users_find(&users, name) : NULL;
    *out = found ? *found : (tc_user){0};
    tc_users_release(&users);
    return status;
}

tc_status tc_server_check_password(tc_server *server, const tc_user *user, const char *password,
                                   bool *is_right, tc_error *err)
{
    uint8_t signature[TC_SCRAM_KEY_BYTES];
    uint8_t *remembered = server->remembered[user->id % TC_REMEMBERED_PASSWORDS];
    tc_scram_keys keys;
    TC_TRY(tc_scram_keys_of(user, &keys, err));
    TC_TRY(tc_scram_sign(keys.stored_key, password, strlen(password), signature, err));
    pthread_mutex_lock(&server->lock);
    *is_right = tc_openssl.CRYPTO_memcmp(signature, remembered, sizeof signature) == 0;
    pthread_mutex_unlock(&server->lock);
    if (*is_right)
        return TC_OK;
    TC_TRY(tc_password_check(&keys, password, is_right, err));
    pthread_mutex_lock(&server->lock);
    if (*is_right)
        memcpy(remembered, signature, sizeof signature);
    pthread_mutex_unlock(&server->lock);
    return TC_OK;
}
