/* Loading a cluster file, and looking things up in it. */
#include "net/cluster_file/cluster_file.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/os/file.h"
#include "base/text/names.h"

static tc_status read_whole(const tc_file *file, tc_buffer *out, tc_error *err)
{
    if (!file->is_regular)
        return tc_fail(err, TC_ERR_USAGE, "the cluster file %s is not a plain file", file->name);
    /* A byte too many is enough for the parser to refuse it. */
    const size_t length = TC_MIN(file->stamp.size, TC_MAX_CLUSTER_FILE_BYTES + 1);
    char *room = tc_buffer_reserve(out, length);
    TC_TRY(tc_buffer_check(out, err));
    TC_TRY(tc_file_read(file, 0, room, length, err));
    tc_buffer_commit(out, length);
    return TC_OK;
}

static tc_status parse_beside(const char *path, const tc_buffer *text, tc_arena *arena,
                              tc_cluster_file *out, tc_error *err)
{
    const char *name = tc_arena_string(arena, path, strlen(path), err);
    char *scratch = name ? tc_arena_string(arena, path, strlen(path), err) : NULL;
    if (!scratch)
        return TC_ERR_MEMORY;
    char folder[PATH_MAX];
    if (!realpath(dirname(scratch), folder))
        return tc_fail_errno(err, "cannot find the folder of %s", path);
    return tc_cluster_file_parse(name, folder, text->data, text->length, arena, out, err);
}

tc_status tc_cluster_file_load(const char *path, tc_arena *arena, tc_cluster_file *out,
                               tc_error *err)
{
    static const tc_fs anywhere = {0};
    tc_file file = TC_FILE_CLOSED;
    tc_buffer text = {.memory = arena->memory};
    tc_status status = tc_file_open(&anywhere, path, &file, err);
    if (status == TC_OK)
        status = read_whole(&file, &text, err);
    if (status == TC_OK)
        status = parse_beside(path, &text, arena, out, err);
    if (status == TC_ERR_IO)
        status = err->status = TC_ERR_USAGE;
    tc_buffer_release(&text);
    tc_file_close(&file);
    return status;
}

tc_status tc_cluster_file_find(const tc_cluster_file *file, const char *name, uint32_t *out,
                               tc_error *err)
{
    for (*out = 0; *out < file->worker_count; ++*out)
        if (strcmp(file->workers[*out].name, name) == 0)
            return TC_OK;
    tc_suggestion near = {.wanted = name};
    for (size_t i = 0; i < file->worker_count; i++)
        tc_suggestion_offer(&near, file->workers[i].name);
    tc_error_set(err, TC_ERR_USAGE, "%s has no worker named %s", file->name, name);
    tc_suggestion_hint(&near, err);
    return TC_ERR_USAGE;
}

tc_address tc_worker_spec_listens_on(const tc_worker_spec *worker, tc_channel channel)
{
    tc_address address = worker->addresses[channel];
    if (worker->listen)
        snprintf(address.host, sizeof address.host, "%s", worker->listen);
    return address;
}

const tc_shard_spec *tc_worker_spec_shard(const tc_worker_spec *worker, const char *table)
{
    for (size_t i = 0; i < worker->shard_count; i++)
        if (tc_names_match(worker->shards[i].table, table))
            return &worker->shards[i];
    return NULL;
}

tc_status tc_cluster_file_access(const tc_cluster_file *file, const tc_worker_spec *worker,
                                 tc_access *out, tc_error *err)
{
    *out = (tc_access){.kind = file->is_insecure ? TC_ACCESS_OPEN : TC_ACCESS_OWN_USER};
    if (!file->has_keys)
        return TC_OK;
    out->kind = TC_ACCESS_CURVE;
    const char *who = worker ? worker->name : "the coordinator";
    const char *path = worker ? worker->secret_key_file : file->coordinator_secret_key_file;
    if (!path)
        return tc_fail(err, TC_ERR_USAGE, "%s has keys, but no secret_key_file for %s", file->name,
                       who);
    TC_TRY(tc_key_pair_load(path, &out->keys, err));
    const tc_key *own = &out->keys.public_key;
    if (worker ? tc_key_is_among(own, &worker->public_key, 1)
               : tc_key_is_among(own, file->coordinator_keys, file->coordinator_key_count))
        return TC_OK;
    tc_error_set(err, TC_ERR_DENIED, "the secret key in %s does not fit the public_key of %s", path,
                 who);
    tc_error_hint(err, "its public key is '%s'", tc_key_print(own).text);
    return TC_ERR_DENIED;
}
