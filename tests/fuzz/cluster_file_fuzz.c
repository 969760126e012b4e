/* Any text is a sound cluster file, or a usage error with a place. */
#include <assert.h>
#include <string.h>

#include "fuzz.h"
#include "net/cluster_file/cluster_file.h"

static void check_paths(tc_paths paths)
{
    for (size_t i = 0; i < paths.count; i++)
        assert(paths.items[i][0] == '/');
}

static void check_worker(const tc_cluster_file *file, uint32_t index)
{
    const tc_worker_spec *worker = &file->workers[index];
    tc_error error;
    uint32_t found;
    assert(tc_cluster_file_find(file, worker->name, &found, &error) == TC_OK && found == index);
    assert(worker->is_fragment || worker->is_reducer);
    for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++) {
        const tc_address *address = &worker->addresses[channel];
        tc_address again;
        assert(tc_address_parse(tc_address_print(address).text, &again));
        assert(again.port == address->port && strcmp(again.host, address->host) == 0);
    }
    check_paths(worker->roots);
    for (size_t i = 0; i < worker->shard_count; i++) {
        assert(tc_worker_spec_shard(worker, worker->shards[i].table) == &worker->shards[i]);
        check_paths(worker->shards[i].patterns);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_error error;
    tc_arena arena = {0};
    if (size > TC_MAX_CLUSTER_FILE_BYTES ||
        tc_memory_create(NULL, 256 << 20, &arena.memory, &error) != TC_OK)
        return 0;
    tc_cluster_file file;
    if (tc_cluster_file_parse("c.yaml", "/etc", (const char *)data, size, &arena, &file, &error) ==
        TC_OK) {
        assert(file.worker_count > 0 && file.worker_count <= TC_MAX_WORKERS);
        assert(file.timeout_ms >= TC_MIN_TIMEOUT_MS && file.timeout_ms <= TC_MAX_TIMEOUT_MS);
        for (uint32_t i = 0; i < file.worker_count; i++)
            check_worker(&file, i);
    } else {
        assert(error.status == TC_ERR_USAGE && strstr(error.place, "c.yaml, line ") == error.place);
    }
    tc_arena_release(&arena);
    tc_memory_destroy(arena.memory);
    return 0;
}
