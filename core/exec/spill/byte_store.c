#include "exec/spill/byte_store.h"

#include <pthread.h>
#include <string.h>

#define PAGE_BYTES ((size_t)32 << 10)

/* The first bytes lie in the pages, and those after them in the file. */
struct tc_byte_store {
    tc_context *context;
    pthread_mutex_t lock; /* guards the rest */
    tc_arena arena;
    char **pages;
    size_t page_count, page_capacity;
    tc_file file;
    uint64_t length;
};

tc_status tc_byte_store_create(tc_context *context, tc_byte_store **out, tc_error *err)
{
    *out = tc_alloc(context->memory, 1, sizeof **out, err);
    if (!*out)
        return TC_ERR_MEMORY;
    **out = (tc_byte_store){context, PTHREAD_MUTEX_INITIALIZER, .arena.memory = context->memory,
                            .file = TC_FILE_CLOSED};
    return TC_OK;
}

void tc_byte_store_destroy(tc_byte_store *store)
{
    if (!store)
        return;
    tc_file_close(&store->file);
    tc_arena_release(&store->arena);
    tc_free(store->pages);
    tc_free(store);
}

static uint64_t paged_bytes(const tc_byte_store *store)
{
    return (uint64_t)store->page_count * PAGE_BYTES;
}

static tc_status make_room(tc_byte_store *store, uint64_t length, tc_error *err)
{
    tc_memory *memory = store->context->memory;
    while (store->file.fd < 0 && paged_bytes(store) < length) {
        if (store->page_count > 0 && !tc_memory_can_hold(memory, PAGE_BYTES))
            return tc_file_open_temporary(store->context->fs, &store->file, err);
        TC_TRY(tc_grow(memory, &store->pages, &store->page_capacity, store->page_count + 1,
                       sizeof *store->pages, err));
        if (!(store->pages[store->page_count] = tc_arena_take(&store->arena, PAGE_BYTES, 1, err)))
            return TC_ERR_MEMORY;
        store->page_count++;
    }
    return TC_OK;
}

/* How many of the bytes from `offset` on lie in one page, and where. */
static size_t find_in_page(const tc_byte_store *store, uint64_t offset, size_t length, char **out)
{
    if (offset >= paged_bytes(store))
        return 0;
    *out = store->pages[offset / PAGE_BYTES] + offset % PAGE_BYTES;
    return TC_MIN(length, PAGE_BYTES - offset % PAGE_BYTES);
}

static tc_status append(tc_byte_store *store, const char *bytes, size_t length, tc_error *err)
{
    uint64_t offset = store->length;
    TC_TRY(make_room(store, offset + length, err));
    char *place;
    for (size_t step; (step = find_in_page(store, offset, length, &place)) > 0; length -= step) {
        memcpy(place, bytes, step);
        bytes += step;
        offset += step;
    }
    if (length > 0)
        TC_TRY(tc_file_write(&store->file, (int64_t)(offset - paged_bytes(store)), bytes, length,
                             err));
    store->context->counters.bytes_spilled += length;
    store->length = offset + length;
    return TC_OK;
}

tc_status tc_byte_store_append(tc_byte_store *store, const void *bytes, size_t length,
                               uint64_t *offset, tc_error *err)
{
    pthread_mutex_lock(&store->lock);
    *offset = store->length;
    const tc_status status = append(store, bytes, length, err);
    pthread_mutex_unlock(&store->lock);
    return status;
}

tc_status tc_byte_store_read(tc_byte_store *store, uint64_t offset, size_t length, void *out,
                             tc_error *err)
{
    pthread_mutex_lock(&store->lock);
    const bool is_written = offset <= store->length && length <= store->length - offset;
    const uint64_t file_start = paged_bytes(store);
    char *place;
    for (size_t step; is_written && (step = find_in_page(store, offset, length, &place)) > 0;
         length -= step) {
        out = mempcpy(out, place, step);
        offset += step;
    }
    pthread_mutex_unlock(&store->lock);
    if (!is_written)
        return tc_fail(err, TC_ERR_CLUSTER, "a worker asked for rows that were not kept");
    return length > 0 ? tc_file_read(&store->file, offset - file_start, out, length, err) : TC_OK;
}
