#include "store/catalog/partition.h"

#include <stdlib.h>

#include "store/codec/bytes.h"
#include "store/codec/page.h"

#define RANK_FIELD 11
#define SEQUENCE_FIELD 14

struct tc_entry_pool {
    tc_references references;
    tc_arena arena;
};

typedef struct {
    tc_segment_entry entry;
    tc_entry_pool *pool;
} pooled_entry;

/* Holds a reference to the pool of each item. */
typedef struct {
    tc_references references;
    size_t count;
    const tc_segment_entry *items[];
} entry_list;

typedef struct {
    tc_table_partition summary;
    tc_references references;
    const tc_shared_definition *shared;
    const tc_manifest *manifest; /* NULL if a commit has changed it since */
    tc_manifest_block block;
    _Atomic(entry_list *) entries; /* set once; at first NULL if there is a manifest */
    uint64_t loads[];
} shared_partition;

int tc_partition_id_compare(tc_partition_id a, tc_partition_id b)
{
    return a.is_null != b.is_null ? a.is_null - b.is_null : TC_THREE_WAY(a.number, b.number);
}

tc_partition_id tc_partition_id_from_message(const Tercet__Partition *message)
{
    return message ? (tc_partition_id){message->number, !message->has_number}
                   : (tc_partition_id){0};
}

Tercet__Partition tc_partition_id_to_message(tc_partition_id id)
{
    Tercet__Partition message = TERCET__PARTITION__INIT;
    message.has_number = !id.is_null;
    message.number = id.number;
    return message;
}

void tc_segment_entry_put_defaults(tc_buffer *out, int64_t rank, uint32_t sequence)
{
    uint8_t fields[2 * (1 + TC_VARINT_MAX)];
    uint8_t *end = tc_put_varint(tc_put_varint(fields, RANK_FIELD << 3), (uint64_t)rank);
    if (sequence > 0)
        end = tc_put_varint(tc_put_varint(end, SEQUENCE_FIELD << 3), sequence);
    tc_buffer_append(out, fields, (size_t)(end - fields));
}

tc_status tc_entry_pool_create(tc_memory *memory, tc_entry_pool **out, tc_error *err)
{
    if (!(*out = tc_alloc(memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_entry_pool){1, .arena.memory = memory};
    return TC_OK;
}

void tc_entry_pool_release(tc_entry_pool *pool)
{
    if (!pool || !tc_reference_drop(&pool->references))
        return;
    tc_arena_release(&pool->arena);
    tc_free(pool);
}

tc_status tc_entry_pool_decode(tc_entry_pool *pool, const tc_shared_definition *shared,
                               const void *bytes, size_t length, const tc_segment_entry **out,
                               tc_error *err)
{
    pooled_entry *added = tc_arena_alloc(&pool->arena, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    added->pool = pool;
    *out = &added->entry;
    return tc_segment_entry_decode(&shared->definition, bytes, length, &pool->arena, &added->entry,
                                   err);
}

int tc_segment_entry_compare(const tc_segment_entry *a, const tc_segment_entry *b)
{
    const int order = tc_place_compare(&a->place, &b->place);
    return order != 0           ? order
           : a->rank != b->rank ? TC_THREE_WAY(a->rank, b->rank)
                                : TC_THREE_WAY(a->sequence, b->sequence);
}

static entry_list *create_list(tc_memory *memory, size_t room, tc_error *err)
{
    entry_list *list = tc_alloc(memory, 1, sizeof *list + room * sizeof(tc_segment_entry *), err);
    if (list)
        *list = (entry_list){1, 0};
    return list;
}

static void add_to_list(entry_list *list, const tc_segment_entry *entry)
{
    tc_reference_add(&((const pooled_entry *)entry)->pool->references);
    list->items[list->count++] = entry;
}

static void release_list(entry_list *list)
{
    if (!list || !tc_reference_drop(&list->references))
        return;
    for (size_t i = 0; i < list->count; i++)
        tc_entry_pool_release(((const pooled_entry *)list->items[i])->pool);
    tc_free(list);
}

/* With the summary's loads, and room for `room` of them. */
static shared_partition *create(const tc_shared_definition *shared, tc_table_partition summary,
                                size_t room, tc_error *err)
{
    shared_partition *self =
        tc_alloc(shared->arena.memory, 1, sizeof *self + room * sizeof *self->loads, err);
    if (!self)
        return NULL;
    *self = (shared_partition){summary, 1, .shared = tc_shared_definition_retain(shared)};
    for (size_t i = 0; i < summary.load_count; i++)
        self->loads[i] = summary.loads[i];
    self->summary.loads = self->loads;
    return self;
}

const tc_table_partition *tc_partition_retain(const tc_table_partition *partition)
{
    tc_reference_add(&((const shared_partition *)partition)->references);
    return partition;
}

void tc_partition_release(const tc_table_partition *partition)
{
    shared_partition *self = (shared_partition *)partition;
    if (!self || !tc_reference_drop(&self->references))
        return;
    release_list(self->entries);
    tc_manifest_release(self->manifest);
    tc_shared_definition_release(self->shared);
    tc_free(self);
}

tc_status tc_partition_open(const tc_shared_definition *shared, const tc_manifest *manifest,
                            const Tercet__PartitionBlock *block, const tc_table_partition *earlier,
                            const tc_table_partition **out, tc_error *err)
{
    const tc_table_partition summary = {tc_partition_id_from_message(block->partition),
                                        block->rows,
                                        block->bytes,
                                        block->pages,
                                        block->segments,
                                        block->most_runs,
                                        block->loads,
                                        block->n_loads};
    const shared_partition *twin = (const shared_partition *)earlier;
    *out = NULL;
    if (block->segments == 0 || block->segments > block->length)
        return tc_manifest_damaged(manifest, err);
    shared_partition *self = create(shared, summary, summary.load_count, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->manifest = tc_manifest_retain(manifest);
    self->block = (tc_manifest_block){block->offset, block->length, block->checksum};
    entry_list *decoded = twin && twin->manifest && twin->block.checksum == block->checksum &&
                                  twin->summary.count == block->segments
                              ? twin->entries
                              : NULL;
    if (decoded)
        tc_reference_add(&decoded->references);
    self->entries = decoded;
    *out = &self->summary;
    return TC_OK;
}

tc_status tc_partition_encode(const tc_table_partition *partition, tc_buffer *out, tc_error *err)
{
    const shared_partition *self = (const shared_partition *)partition;
    if (self->manifest)
        return tc_manifest_read_block(self->manifest, self->block, out, err);
    const entry_list *list = self->entries;
    for (size_t i = 0; i < list->count; i++) {
        const ProtobufCBinaryData message = list->items[i]->message;
        uint8_t length[TC_VARINT_MAX];
        tc_buffer_append(out, length, (size_t)(tc_put_varint(length, message.len) - length));
        tc_buffer_append(out, message.data, message.len);
    }
    return tc_buffer_check(out, err);
}

static tc_status decode_entries(const shared_partition *self, const tc_buffer *block,
                                tc_entry_pool *pool, entry_list *list, tc_error *err)
{
    tc_bytes in = tc_bytes_of(block->data, block->length);
    while (list->count < self->summary.count) {
        const uint64_t length = tc_bytes_varint(&in);
        const uint8_t *bytes = tc_bytes_take(&in, length);
        const tc_segment_entry *entry;
        if (in.failed)
            break;
        TC_TRY(tc_entry_pool_decode(pool, self->shared, bytes, length, &entry, err));
        if (tc_partition_id_compare(entry->place.partitions[0], self->summary.id) != 0)
            break;
        add_to_list(list, entry);
    }
    if (list->count == self->summary.count && tc_bytes_left(&in) == 0)
        return TC_OK;
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                      "the list of the segments of \"%s\" is malformed",
                      self->shared->definition.name);
}

/* Decodes the entries of `source` for `self`. Of threads that do so at once, the first one's stay.
 */
static tc_status decode(shared_partition *self, const tc_table_partition *source, tc_error *err)
{
    tc_buffer block = {.memory = self->shared->arena.memory};
    tc_entry_pool *pool = NULL;
    entry_list *list = NULL, *none = NULL;
    tc_status status = tc_partition_encode(source, &block, err);
    if (status == TC_OK)
        status = tc_entry_pool_create(block.memory, &pool, err);
    if (status == TC_OK)
        status = (list = create_list(block.memory, self->summary.count, err))
                     ? decode_entries(self, &block, pool, list, err)
                     : TC_ERR_MEMORY;
    if (status != TC_OK || !atomic_compare_exchange_strong(&self->entries, &none, list))
        release_list(list);
    tc_entry_pool_release(pool);
    tc_buffer_release(&block);
    return status;
}

tc_status tc_partition_segments(const tc_table_partition *partition,
                                const tc_segment_entry *const **out, tc_error *err)
{
    shared_partition *self = (shared_partition *)partition;
    if (!self->entries)
        TC_TRY(decode(self, partition, err));
    *out = atomic_load(&self->entries)->items;
    return TC_OK;
}

tc_status tc_partition_redefine(const tc_table_partition *partition,
                                const tc_shared_definition *shared, const tc_table_partition **out,
                                tc_error *err)
{
    const shared_partition *old = (const shared_partition *)partition;
    shared_partition *self = create(shared, *partition, partition->load_count, err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->manifest = tc_manifest_retain(old->manifest);
    self->block = old->block;
    const tc_status status = self->manifest ? TC_OK : decode(self, partition, err);
    if (status == TC_OK)
        *out = &self->summary;
    else
        tc_partition_release(&self->summary);
    return status;
}

static int compare_loads(const void *left, const void *right)
{
    return TC_THREE_WAY(*(const uint64_t *)left, *(const uint64_t *)right);
}

bool tc_partition_has_load(const tc_table_partition *partition, uint64_t load)
{
    return bsearch(&load, partition->loads, partition->load_count, sizeof load, compare_loads);
}

static void summarize(shared_partition *self, const entry_list *list)
{
    tc_table_partition *summary = &self->summary;
    uint32_t runs = 0;
    summary->id = list->items[0]->place.partitions[0];
    summary->count = (uint32_t)list->count;
    for (size_t i = 0; i < list->count; i++) {
        const tc_segment_entry *entry = list->items[i], *before = list->items[i - (i > 0)];
        const bool starts_place = i == 0 || tc_place_compare(&before->place, &entry->place) != 0;
        runs = starts_place ? 1 : runs + (before->run != entry->run);
        summary->most_runs = TC_MAX(summary->most_runs, runs);
        summary->rows += entry->rows;
        summary->bytes += entry->bytes;
        summary->pages += tc_pages_for(entry->rows);
        self->loads[i] = entry->id.load;
    }
    qsort(self->loads, list->count, sizeof *self->loads, compare_loads);
    for (size_t i = 0; i < list->count; i++)
        if (i == 0 || self->loads[i] != self->loads[summary->load_count - 1])
            self->loads[summary->load_count++] = self->loads[i];
}

static int compare_extents(const void *left, const void *right)
{
    const Tercet__Extent *a = *(Tercet__Extent *const *)left, *b = *(Tercet__Extent *const *)right;
    return a->load != b->load       ? TC_THREE_WAY(a->load, b->load)
           : a->number != b->number ? TC_THREE_WAY(a->number, b->number)
                                    : TC_THREE_WAY(a->offset, b->offset);
}

int tc_extent_message_compare(const void *left, const void *right)
{
    const Tercet__Extent *a = *(Tercet__Extent *const *)left, *b = *(Tercet__Extent *const *)right;
    const int order = tc_partition_id_compare(tc_partition_id_from_message(a->partition),
                                              tc_partition_id_from_message(b->partition));
    return order != 0 ? order : compare_extents(left, right);
}

static bool is_removed(const tc_partition_change *change, const tc_segment_entry *entry)
{
    const Tercet__Extent *key = &(Tercet__Extent){
        .load = entry->id.load, .number = entry->id.number, .offset = entry->offset};
    return change->removed_count > 0 &&
           bsearch((const void *)&key, (const void *)change->removed, change->removed_count,
                   sizeof(Tercet__Extent *), compare_extents);
}

/* Of two entries that are equal in order, the older comes first. */
static void merge(const tc_segment_entry *const *old, size_t count,
                  const tc_partition_change *change, entry_list *out)
{
    size_t next = 0;
    for (size_t i = 0; i < count; i++) {
        while (next < change->added_count &&
               tc_segment_entry_compare(change->added[next], old[i]) < 0)
            add_to_list(out, change->added[next++]);
        if (!is_removed(change, old[i]))
            add_to_list(out, old[i]);
    }
    while (next < change->added_count)
        add_to_list(out, change->added[next++]);
}

tc_status tc_partition_apply(const tc_table_partition *partition,
                             const tc_shared_definition *shared, tc_partition_change change,
                             const tc_table_partition **out, tc_error *err)
{
    const size_t count = partition ? partition->count : 0;
    const tc_segment_entry *const *old = NULL;
    *out = NULL;
    if (partition)
        TC_TRY(tc_partition_segments(partition, &old, err));
    entry_list *list = create_list(shared->arena.memory, count + change.added_count, err);
    if (!list)
        return TC_ERR_MEMORY;
    merge(old, count, &change, list);
    const bool is_whole = list->count + change.removed_count == count + change.added_count;
    if (!is_whole || list->count == 0) {
        release_list(list);
        return is_whole ? TC_OK : TC_ERR_QUERY;
    }
    shared_partition *self = create(shared, (tc_table_partition){0}, list->count, err);
    if (!self) {
        release_list(list);
        return TC_ERR_MEMORY;
    }
    summarize(self, list);
    self->entries = list;
    *out = &self->summary;
    return TC_OK;
}
