#include "store/catalog/garbage.h"

#include "base/message.h"

typedef struct {
    tc_dropped dropped;
    tc_references references;
    char message[];
} shared_drop;

struct tc_garbage {
    tc_references references;
    size_t count;
    const shared_drop *items[];
};

static void release_drop(const shared_drop *item)
{
    if (!tc_reference_drop(&item->references))
        return;
    tc_segment_set_release(item->dropped.segments);
    tc_free((void *)item);
}

const tc_garbage *tc_garbage_retain(const tc_garbage *garbage)
{
    if (garbage)
        tc_reference_add(&garbage->references);
    return garbage;
}

void tc_garbage_release(const tc_garbage *garbage)
{
    if (!garbage || !tc_reference_drop(&garbage->references))
        return;
    for (size_t i = 0; i < garbage->count; i++)
        release_drop(garbage->items[i]);
    tc_free((void *)garbage);
}

const tc_dropped *tc_garbage_at(const tc_garbage *garbage, size_t index)
{
    return garbage && index < garbage->count ? &garbage->items[index]->dropped : NULL;
}

/* With room for one more. */
static tc_garbage *copy_later(const tc_garbage *garbage, tc_memory *memory, int64_t after,
                              tc_error *err)
{
    const size_t count = garbage ? garbage->count : 0;
    tc_garbage *copy = tc_alloc(memory, 1, sizeof *copy + (count + 1) * sizeof(shared_drop *), err);
    if (!copy)
        return NULL;
    *copy = (tc_garbage){1, 0};
    for (size_t i = 0; i < count; i++) {
        if (garbage->items[i]->dropped.died <= after)
            continue;
        tc_reference_add(&garbage->items[i]->references);
        copy->items[copy->count++] = garbage->items[i];
    }
    return copy;
}

tc_status tc_garbage_add(const tc_garbage **garbage, tc_memory *memory, tc_dropped dropped,
                         tc_error *err)
{
    shared_drop *added = tc_alloc(memory, 1, sizeof *added + dropped.length, err);
    tc_garbage *copy = added ? copy_later(*garbage, memory, INT64_MIN, err) : NULL;
    if (!copy) {
        tc_free(added);
        return TC_ERR_MEMORY;
    }
    *added = (shared_drop){dropped, 1};
    if (dropped.length > 0)
        added->dropped.message = memcpy(added->message, dropped.message, dropped.length);
    tc_segment_set_retain(dropped.segments);
    copy->items[copy->count++] = added;
    tc_garbage_release(*garbage);
    *garbage = copy;
    return TC_OK;
}

tc_status tc_garbage_forget(const tc_garbage **garbage, tc_memory *memory, int64_t through,
                            tc_error *err)
{
    const tc_garbage *copy = copy_later(*garbage, memory, through, err);
    if (!copy)
        return TC_ERR_MEMORY;
    tc_garbage_release(*garbage);
    *garbage = copy;
    return TC_OK;
}

Tercet__Extent tc_extent_of(const tc_segment_entry *segment)
{
    Tercet__Extent extent = TERCET__EXTENT__INIT;
    extent.load = segment->id.load;
    extent.number = segment->id.number;
    extent.has_offset = segment->is_packed;
    extent.offset = segment->offset;
    extent.bytes = segment->bytes;
    return extent;
}

static tc_status list_partitions(const tc_dropped *dropped, tc_arena *arena, Tercet__Garbage *out,
                                 tc_error *err)
{
    const tc_partition_list *list;
    TC_TRY(tc_segment_set_partitions(dropped->segments, &list, err));
    const size_t end =
        dropped->is_range
            ? tc_partition_list_find(list, (tc_partition_id){dropped->first_kept, false})
            : list->count;
    size_t count = 0;
    for (size_t i = 0; i < end; i++)
        count += list->partitions[i]->count;
    Tercet__Extent *next = tc_arena_alloc(arena, count, sizeof *next, err);
    if (!next || !(out->extents = tc_arena_alloc(arena, count, sizeof(Tercet__Extent *), err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < end; i++) {
        const tc_segment_entry *const *segments;
        TC_TRY(tc_partition_segments(list->partitions[i], &segments, err));
        for (size_t j = 0; j < list->partitions[i]->count; j++) {
            *next = tc_extent_of(segments[j]);
            out->extents[out->n_extents++] = next++;
        }
    }
    return TC_OK;
}

tc_status tc_dropped_list(const tc_dropped *dropped, tc_arena *arena, Tercet__Garbage *out,
                          tc_error *err)
{
    const ProtobufCMessage *message;
    tercet__garbage__init(out);
    out->died = dropped->died;
    out->table = dropped->table;
    if (!dropped->descriptor)
        return list_partitions(dropped, arena, out, err);
    TC_TRY(tc_message_unpack(dropped->descriptor, dropped->message, dropped->length, arena,
                             (void *)&message, err));
    if (dropped->descriptor == &tercet__garbage__descriptor) {
        *out = *(const Tercet__Garbage *)message;
    } else {
        out->extents = ((const Tercet__SegmentDelta *)message)->removed;
        out->n_extents = ((const Tercet__SegmentDelta *)message)->n_removed;
    }
    return TC_OK;
}
