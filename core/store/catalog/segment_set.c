/* A set is evaluated lazily. It holds a manifest or an earlier set, and one change to that: a step.
 * Applying a record only adds a step, so replaying the log reads no manifest and decodes no entry.
 * The first to ask for a set's partitions computes its listing, from the nearest earlier set that
 * has one. A change copies only the partitions that it touches. No lock is needed: threads that ask
 * at once each compute the listing, and the first result stays. */
#include "store/catalog/segment_set.h"

#include <stdlib.h>

#include "base/message.h"
#include "store/segment/format.h"

#define WRITE_BYTES ((size_t)256 << 10)

typedef struct {
    tc_partition_list list;
    tc_references references;
    tc_memory *memory;
    const tc_table_partition **items;
    size_t capacity;
} listing;

typedef enum {
    STEP_OPEN,
    STEP_CHANGE,
    STEP_DROP_RANGE,
    STEP_REDEFINE,
} step_kind;

struct tc_segment_set {
    tc_references references;
    step_kind kind;
    const tc_shared_definition *shared;
    const tc_manifest *manifest;
    /* What the step applies to: at most one of these. */
    const tc_segment_set *before;
    listing *base;
    _Atomic(listing *) result;
    _Atomic(listing *) earlier; /* to share entries with; whoever uses it takes it */
    int64_t number;             /* a change's generation, or the first partition that is kept */
    size_t length;
    char delta[];
};

static void release_listing(listing *self)
{
    if (!self || !tc_reference_drop(&self->references))
        return;
    for (size_t i = 0; i < self->list.count; i++)
        tc_partition_release(self->items[i]);
    tc_free((void *)self->items);
    tc_free(self);
}

static listing *retain_listing(listing *self)
{
    if (self)
        tc_reference_add(&self->references);
    return self;
}

const tc_segment_set *tc_segment_set_retain(const tc_segment_set *set)
{
    if (set)
        tc_reference_add(&set->references);
    return set;
}

void tc_segment_set_release(const tc_segment_set *set)
{
    while (set && tc_reference_drop(&set->references)) {
        const tc_segment_set *before = set->before;
        release_listing(set->base);
        release_listing(set->result);
        release_listing(set->earlier);
        tc_manifest_release(set->manifest);
        tc_shared_definition_release(set->shared);
        tc_free((void *)set);
        set = before;
    }
}

static tc_segment_set *add_step(const tc_segment_set *set, const tc_shared_definition *shared,
                                step_kind kind, size_t length, tc_error *err)
{
    tc_segment_set *step = tc_alloc(shared->arena.memory, 1, sizeof *step + length, err);
    if (!step)
        return NULL;
    *step = (tc_segment_set){1, kind, tc_shared_definition_retain(shared), .length = length};
    if (set) {
        step->manifest = tc_manifest_retain(set->manifest);
        step->base = retain_listing(set->result);
        step->before = step->base ? NULL : tc_segment_set_retain(set);
    }
    return step;
}

/* When memory is short the decoded entries are let go, so a checkpoint also bounds this cache. */
tc_status tc_segment_set_open(const tc_shared_definition *shared, const tc_manifest *manifest,
                              const tc_segment_set *earlier, const tc_segment_set **out,
                              tc_error *err)
{
    tc_segment_set *step = add_step(NULL, shared, STEP_OPEN, 0, err);
    if (!(*out = step))
        return TC_ERR_MEMORY;
    step->manifest = tc_manifest_retain(manifest);
    if (!earlier || !tc_shared_definitions_equal(shared, earlier->shared) ||
        !tc_memory_can_hold(shared->arena.memory, 0))
        return TC_OK;
    listing *known = retain_listing(earlier->result);
    step->earlier = known ? known : atomic_exchange(&((tc_segment_set *)earlier)->earlier, NULL);
    return TC_OK;
}

tc_status tc_segment_set_change(const tc_segment_set *set, const tc_shared_definition *shared,
                                int64_t generation, const void *delta, size_t length,
                                const tc_segment_set **out, tc_error *err)
{
    tc_segment_set *step = add_step(set, shared, STEP_CHANGE, length, err);
    if (!(*out = step))
        return TC_ERR_MEMORY;
    step->number = generation;
    memcpy(step->delta, delta, length);
    return TC_OK;
}

tc_status tc_segment_set_drop_range(const tc_segment_set *set, int64_t first_kept,
                                    const tc_segment_set **out, tc_error *err)
{
    tc_segment_set *step = set ? add_step(set, set->shared, STEP_DROP_RANGE, 0, err) : NULL;
    if ((*out = step))
        step->number = first_kept;
    return step || !set ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_segment_set_redefine(const tc_segment_set *set, const tc_shared_definition *shared,
                                  const tc_segment_set **out, tc_error *err)
{
    *out = set ? add_step(set, shared, STEP_REDEFINE, 0, err) : NULL;
    return *out || !set ? TC_OK : TC_ERR_MEMORY;
}

const tc_manifest *tc_segment_set_manifest(const tc_segment_set *set)
{
    return set ? set->manifest : NULL;
}

bool tc_segment_set_has_changed(const tc_segment_set *set)
{
    return set && set->kind != STEP_OPEN;
}

size_t tc_partition_list_find(const tc_partition_list *list, tc_partition_id id)
{
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (tc_partition_id_compare(list->partitions[middle]->id, id) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const tc_table_partition *partition_at(const listing *self, size_t index, tc_partition_id id)
{
    return index < self->list.count && tc_partition_id_compare(self->items[index]->id, id) == 0
               ? self->items[index]
               : NULL;
}

static tc_status reserve(listing *self, size_t more, tc_error *err)
{
    TC_TRY(tc_grow(self->memory, (void *)&self->items, &self->capacity, self->list.count + more + 1,
                   sizeof(tc_table_partition *), err));
    self->list.partitions = self->items;
    return TC_OK;
}

/* Puts `added`, if any, in the place of `count` partitions. There must be room. */
static void splice(listing *self, size_t first, size_t count, const tc_table_partition *added)
{
    const size_t gained = added != NULL;
    for (size_t i = first; i < first + count; i++)
        tc_partition_release(self->items[i]);
    memmove((void *)(self->items + first + gained), (void *)(self->items + first + count),
            (self->list.count - first - count) * sizeof(tc_table_partition *));
    self->list.count = self->list.count + gained - count;
    if (added)
        self->items[first] = added;
}

static tc_status list_directory(const tc_segment_set *step, const listing *earlier, listing *out,
                                tc_arena *scratch, tc_error *err)
{
    const Tercet__Manifest *directory;
    TC_TRY(tc_manifest_read_directory(step->manifest, scratch, &directory, err));
    TC_TRY(reserve(out, directory->n_partitions, err));
    for (size_t i = 0; i < directory->n_partitions; i++) {
        const Tercet__PartitionBlock *block = directory->partitions[i];
        const tc_partition_id id = tc_partition_id_from_message(block->partition);
        if (i > 0 && tc_partition_id_compare(out->items[i - 1]->id, id) >= 0)
            return tc_manifest_damaged(step->manifest, err);
        const tc_table_partition *twin =
            earlier ? partition_at(earlier, tc_partition_list_find(&earlier->list, id), id) : NULL;
        TC_TRY(tc_partition_open(step->shared, step->manifest, block, twin, &out->items[i], err));
        out->list.count++;
    }
    return TC_OK;
}

static tc_status open_manifest(const tc_segment_set *step, listing *out, tc_arena *scratch,
                               tc_error *err)
{
    listing *earlier = atomic_exchange(&((tc_segment_set *)step)->earlier, NULL);
    const tc_status status = list_directory(step, earlier, out, scratch, err);
    release_listing(earlier);
    return status;
}

static int compare_entries(const void *left, const void *right)
{
    return tc_segment_entry_compare(*(const tc_segment_entry *const *)left,
                                    *(const tc_segment_entry *const *)right);
}

static tc_status decode_added(const tc_segment_set *step, const Tercet__SegmentDelta *delta,
                              tc_entry_pool *pool, const tc_segment_entry **out, tc_error *err)
{
    tc_buffer bytes = {.memory = step->shared->arena.memory};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < delta->n_added; i++) {
        tc_buffer_clear(&bytes);
        tc_segment_entry_put_defaults(&bytes, step->number, (uint32_t)i + 1);
        if (delta->added[i].len > 0)
            tc_buffer_append(&bytes, delta->added[i].data, delta->added[i].len);
        status = tc_buffer_check(&bytes, err);
        if (status == TC_OK)
            status =
                tc_entry_pool_decode(pool, step->shared, bytes.data, bytes.length, &out[i], err);
    }
    tc_buffer_release(&bytes);
    if (status == TC_OK)
        qsort((void *)out, delta->n_added, sizeof(tc_segment_entry *), compare_entries);
    return status;
}

/* Moves the part of `rest` that concerns its lowest partition to *own. */
static tc_partition_id take_lowest(tc_partition_change *rest, tc_partition_change *own)
{
    tc_partition_id id = {.is_null = true};
    if (rest->added_count > 0)
        id = rest->added[0]->place.partitions[0];
    if (rest->removed_count > 0) {
        const tc_partition_id other = tc_partition_id_from_message(rest->removed[0]->partition);
        id = tc_partition_id_compare(other, id) < 0 ? other : id;
    }
    *own = (tc_partition_change){rest->removed, 0, rest->added, 0};
    for (; rest->added_count > 0 &&
           tc_partition_id_compare(rest->added[0]->place.partitions[0], id) == 0;
         rest->added++, rest->added_count--)
        own->added_count++;
    for (; rest->removed_count > 0 &&
           tc_partition_id_compare(tc_partition_id_from_message(rest->removed[0]->partition), id) ==
               0;
         rest->removed++, rest->removed_count--)
        own->removed_count++;
    return id;
}

static tc_status change_partitions(const tc_segment_set *step, tc_partition_change rest,
                                   listing *out, tc_error *err)
{
    while (rest.added_count + rest.removed_count > 0) {
        tc_partition_change own;
        const tc_partition_id id = take_lowest(&rest, &own);
        TC_TRY(reserve(out, 1, err));
        const size_t index = tc_partition_list_find(&out->list, id);
        const tc_table_partition *old = partition_at(out, index, id), *changed;
        TC_TRY(tc_partition_apply(old, step->shared, own, &changed, err));
        splice(out, index, old != NULL, changed);
    }
    return TC_OK;
}

static tc_status apply_delta(const tc_segment_set *step, listing *out, tc_arena *scratch,
                             tc_error *err)
{
    Tercet__SegmentDelta *delta;
    tc_entry_pool *pool;
    TC_TRY(tc_message_unpack(&tercet__segment_delta__descriptor, step->delta, step->length, scratch,
                             (void *)&delta, err));
    const tc_segment_entry **added =
        tc_arena_alloc(scratch, delta->n_added, sizeof(tc_segment_entry *), err);
    if (!added)
        return TC_ERR_MEMORY;
    if (delta->n_removed > 0)
        qsort((void *)delta->removed, delta->n_removed, sizeof(Tercet__Extent *),
              tc_extent_message_compare);
    TC_TRY(tc_entry_pool_create(out->memory, &pool, err));
    const tc_partition_change all = {delta->removed, delta->n_removed, added, delta->n_added};
    tc_status status = decode_added(step, delta, pool, added, err);
    if (status == TC_OK)
        status = change_partitions(step, all, out, err);
    tc_entry_pool_release(pool);
    return status;
}

static tc_status apply_step(const tc_segment_set *step, listing *out, tc_arena *scratch,
                            tc_error *err)
{
    switch (step->kind) {
    case STEP_OPEN:
        return open_manifest(step, out, scratch, err);
    case STEP_CHANGE:
        return apply_delta(step, out, scratch, err);
    case STEP_DROP_RANGE:
        splice(out, 0, tc_partition_list_find(&out->list, (tc_partition_id){step->number, false}),
               NULL);
        break;
    case STEP_REDEFINE:
        for (size_t i = 0; i < out->list.count; i++) {
            const tc_table_partition *redefined;
            TC_TRY(tc_partition_redefine(out->items[i], step->shared, &redefined, err));
            splice(out, i, 1, redefined);
        }
        break;
    }
    return TC_OK;
}

static tc_status apply_steps(const tc_segment_set *const *steps, size_t count, const listing *base,
                             listing *out, tc_error *err)
{
    TC_TRY(reserve(out, base ? base->list.count : 0, err));
    for (size_t i = 0; base && i < base->list.count; i++)
        out->items[out->list.count++] = tc_partition_retain(base->items[i]);
    tc_arena scratch = {.memory = out->memory};
    tc_status status = TC_OK;
    while (status == TC_OK && count > 0) {
        status = apply_step(steps[--count], out, &scratch, err);
        tc_arena_clear(&scratch);
    }
    tc_arena_release(&scratch);
    for (size_t i = 0; i < out->list.count; i++) {
        out->list.rows += out->items[i]->rows;
        out->list.bytes += out->items[i]->bytes;
        out->list.pages += out->items[i]->pages;
        out->list.segments += out->items[i]->count;
    }
    return status;
}

/* Gives TC_ERR_QUERY as tc_partition_apply does. */
static tc_status work_out(const tc_segment_set *set, tc_error *err)
{
    tc_memory *memory = set->shared->arena.memory;
    listing *made = tc_alloc(memory, 1, sizeof *made, err), *none = NULL;
    if (!made)
        return TC_ERR_MEMORY;
    *made = (listing){.references = 1, .memory = memory};
    const tc_segment_set **steps = NULL;
    const listing *base = NULL;
    size_t count = 0, capacity = 0;
    tc_status status = TC_OK;
    for (const tc_segment_set *at = set; status == TC_OK && at && !(base = at->result);
         at = at->before) {
        status =
            tc_grow(memory, (void *)&steps, &capacity, count + 1, sizeof(tc_segment_set *), err);
        if (status == TC_OK)
            steps[count++] = at;
        base = at->base;
    }
    if (status == TC_OK)
        status = apply_steps(steps, count, base, made, err);
    if (status != TC_OK ||
        !atomic_compare_exchange_strong(&((tc_segment_set *)set)->result, &none, made))
        release_listing(made);
    tc_free((void *)steps);
    return status;
}

tc_status tc_segment_set_validate(const tc_segment_set *set, bool *is_possible, tc_error *err)
{
    const tc_status status = set && !set->result ? work_out(set, err) : TC_OK;
    *is_possible = status != TC_ERR_QUERY;
    return *is_possible ? status : TC_OK;
}

tc_status tc_segment_set_partitions(const tc_segment_set *set, const tc_partition_list **out,
                                    tc_error *err)
{
    static const tc_partition_list empty;
    bool is_possible;
    *out = &empty;
    if (!set)
        return TC_OK;
    TC_TRY(tc_segment_set_validate(set, &is_possible, err));
    if (!is_possible)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                          "the log drops a segment that \"%s\" does not have",
                          set->shared->definition.name);
    *out = &atomic_load(&set->result)->list;
    return TC_OK;
}

static Tercet__PartitionBlock *describe(const tc_table_partition *partition, tc_arena *arena,
                                        tc_error *err)
{
    Tercet__PartitionBlock *block = tc_arena_alloc(arena, 1, sizeof *block, err);
    Tercet__Partition *id = block ? tc_arena_alloc(arena, 1, sizeof *id, err) : NULL;
    if (!id)
        return NULL;
    *id = tc_partition_id_to_message(partition->id);
    tercet__partition_block__init(block);
    block->partition = id;
    block->rows = partition->rows;
    block->bytes = partition->bytes;
    block->pages = partition->pages;
    block->segments = partition->count;
    block->most_runs = partition->most_runs;
    block->loads = (uint64_t *)partition->loads;
    block->n_loads = partition->load_count;
    return block;
}

static tc_status write_manifest(const tc_partition_list *list, const tc_context *context,
                                const tc_file *file, tc_arena *arena, tc_buffer *bytes,
                                tc_manifest_name *name, tc_error *err)
{
    Tercet__Manifest directory = TERCET__MANIFEST__INIT;
    uint64_t written = 0;
    if (!(directory.partitions =
              tc_arena_alloc(arena, list->count, sizeof(Tercet__PartitionBlock *), err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < list->count; i++) {
        const size_t start = bytes->length;
        Tercet__PartitionBlock *block = describe(list->partitions[i], arena, err);
        if (!(directory.partitions[directory.n_partitions++] = block))
            return TC_ERR_MEMORY;
        TC_TRY(tc_partition_encode(list->partitions[i], bytes, err));
        block->offset = written + start;
        block->length = bytes->length - start;
        block->checksum = tc_checksum(bytes->data + start, block->length);
        if (bytes->length < WRITE_BYTES && i + 1 < list->count)
            continue;
        TC_TRY(tc_context_check(context, err));
        TC_TRY(tc_file_write(file, (int64_t)written, bytes->data, bytes->length, err));
        written += bytes->length;
        tc_buffer_clear(bytes);
    }
    return tc_manifest_finish(file, written, &directory, context->memory, name, err);
}

tc_status tc_segment_set_write(const tc_segment_set *set, const tc_context *context,
                               const tc_file *file, tc_manifest_name *name, tc_error *err)
{
    const tc_partition_list *list;
    TC_TRY(tc_segment_set_partitions(set, &list, err));
    tc_arena arena = {.memory = context->memory};
    tc_buffer bytes = {.memory = context->memory};
    const tc_status status = write_manifest(list, context, file, &arena, &bytes, name, err);
    tc_buffer_release(&bytes);
    tc_arena_release(&arena);
    return status;
}
