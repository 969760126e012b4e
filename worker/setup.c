#include "worker/setup.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/message.h"
#include "net/launch.h"

/* Without `roots`, a worker reads only the folders of its own shards. */
static tc_status folders_of_shards(const tc_worker_spec *spec, tc_arena *arena, tc_paths *out,
                                   tc_error *err)
{
    size_t count = 0;
    for (size_t i = 0; i < spec->shard_count; i++)
        count += spec->shards[i].patterns.count;
    const char **folders = tc_arena_alloc(arena, count, sizeof *folders, err);
    if (!folders)
        return TC_ERR_MEMORY;
    *out = (tc_paths){folders, count};
    for (size_t i = 0; i < spec->shard_count; i++)
        for (size_t j = 0; j < spec->shards[i].patterns.count; j++) {
            const char *pattern = spec->shards[i].patterns.items[j];
            const char *slash = memrchr(pattern, '/', strcspn(pattern, "*?[{"));
            *folders = tc_arena_string(arena, pattern, (size_t)(slash - pattern) + 1, err);
            if (!*folders++)
                return TC_ERR_MEMORY;
        }
    return TC_OK;
}

static tc_status listen_on(tc_worker_setup *setup, tc_channel channel, tc_error *err)
{
    tc_address address = tc_worker_spec_listens_on(setup->spec, channel);
    const bool loopback_only = !setup->cluster.has_keys && !setup->cluster.is_insecure;
    const tc_status status =
        tc_address_listen(&address, loopback_only, &setup->listeners[channel], err);
    if (status == TC_ERR_DENIED)
        tc_error_hint(err, "add keys to %s, or `insecure: true` to let anyone there read its files",
                      setup->cluster.name);
    return status;
}

tc_status tc_worker_setup_from_file(const char *path, const char *name, tc_arena *arena,
                                    tc_worker_setup *out, tc_error *err)
{
    *out = (tc_worker_setup){.is_confined = true};
    uint32_t index;
    TC_TRY(tc_cluster_file_load(path, arena, &out->cluster, err));
    TC_TRY(tc_cluster_file_find(&out->cluster, name, &index, err));
    out->spec = &out->cluster.workers[index];
    out->roots = out->spec->roots;
    if (!out->roots.items)
        TC_TRY(folders_of_shards(out->spec, arena, &out->roots, err));
    TC_TRY(tc_cluster_file_access(&out->cluster, out->spec, &out->access, err));
    TC_TRY(listen_on(out, TC_CHANNEL_CONTROL, err));
    const tc_status status = listen_on(out, TC_CHANNEL_SHUFFLE, err);
    if (status != TC_OK)
        close(out->listeners[TC_CHANNEL_CONTROL]);
    return status;
}

static tc_status not_launched(tc_error *err)
{
    return tc_fail(err, TC_ERR_USAGE, TC_LAUNCH_FLAG " is only for `tercet --workers`");
}

static tc_status read_launch(tc_arena *arena, Tercet__Launch **out, tc_error *err)
{
    char bytes[TC_MAX_LAUNCH_BYTES];
    const ssize_t length = recv(TC_LAUNCH_LIFELINE_FD, bytes, sizeof bytes, MSG_DONTWAIT);
    if (length <= 0)
        return not_launched(err);
    TC_TRY(tc_message_unpack(&tercet__launch__descriptor, bytes, (size_t)length, arena, out, err));
    const Tercet__Launch *launch = *out;
    if (launch->n_names != launch->n_shuffle_addresses || launch->member >= launch->n_names ||
        launch->n_names > TC_MAX_LOCAL_WORKERS)
        return not_launched(err);
    return TC_OK;
}

tc_status tc_worker_setup_from_launch(tc_arena *arena, tc_worker_setup *out, tc_error *err)
{
    Tercet__Launch *launch;
    TC_TRY(read_launch(arena, &launch, err));
    /* The lifeline's end covers a parent that died before this; the signal, a frozen worker. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    tc_worker_spec *workers = tc_arena_alloc(arena, launch->n_names, sizeof *workers, err);
    if (!workers)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < launch->n_names; i++) {
        workers[i].name = launch->names[i];
        if (!tc_address_parse(launch->shuffle_addresses[i],
                              &workers[i].addresses[TC_CHANNEL_SHUFFLE]))
            return not_launched(err);
    }
    *out = (tc_worker_setup){
        .cluster = {.name = "the command", .workers = workers, .worker_count = launch->n_names},
        .spec = &workers[launch->member],
        .access = {.kind = TC_ACCESS_SECRET},
        .listeners = {TC_LAUNCH_LISTENER_FD + TC_CHANNEL_CONTROL,
                      TC_LAUNCH_LISTENER_FD + TC_CHANNEL_SHUFFLE},
        .threads = launch->threads,
        .memory_limit = launch->memory_limit,
        .spill_dir = launch->spill_dir,
    };
    snprintf(out->access.secret, sizeof out->access.secret, "%s", launch->secret);
    return TC_OK;
}
