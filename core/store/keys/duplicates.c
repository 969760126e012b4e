/* The segments are sorted into groups that a key cannot straddle, by the partitions and the shard
 * that its columns decide. Each suspect is compared with the earlier segments of its group, so each
 * pair is compared once, and mostly by zone maps alone. Where those overlap, the suspect's keys in
 * the overlap go into a key set, which then probes the other segments. Within a segment that is
 * sorted by the key, it is enough to compare neighbours.
 *
 * If the key is unrelated to the order of arrival, every segment overlaps all others. So that each
 * does not then cost a scan, a set gathers suspects until the probe is cheap beside them, or until
 * it has used its share of the memory. */
#include "store/keys/duplicates.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "store/keys/key_set.h"
#include "store/scan/pruning.h"

/* The share of the memory budget for the key sets of all threads. Growing takes as much again. */
#define KEY_SHARE 8
/* A probe is cheap if its segments have at most this many rows for each row of the suspects. */
#define CHEAP_PROBE 4
#define ROWS_PER_THREAD 65536

typedef struct {
    const tc_segment_entry *entry;
    tc_place group;
    bool is_suspect;
    size_t number; /* in the order of a scan */
} member;

typedef struct {
    tc_context *context;
    const tc_stored_table *table;
    const tc_unique_key *key;
    bool suspects_agree;
    member *members;
    size_t count, set_bytes;
    _Atomic size_t next;
} search;

typedef struct {
    const tc_segment_entry *entry; /* NULL for a value that equals no other */
    uint32_t row;
} origin;

/* One thread's work. */
typedef struct {
    search *job;
    tc_arena arena;
    tc_key_set *set;
    tc_key_reader reader;
    tc_key_range own, overlap; /* of the suspect at hand, and of the segments that it overlaps */
    origin *origins;           /* of the set's values */
    size_t origin_capacity;
    size_t current;                  /* the suspect at hand, among the members */
    bool checks_itself;              /* its order has not proven it */
    bool *is_wanted;                 /* for each member: the set must probe it */
    size_t *wanted, wanted_count;    /* those members */
    const tc_segment_entry **probed; /* room for their entries */
    uint64_t gathered_rows, wanted_rows;
} lane;

static bool has_column(const tc_unique_key *key, uint32_t column)
{
    for (size_t i = 0; i < key->count; i++)
        if (key->columns[i] == column)
            return true;
    return false;
}

static bool decides(const search *job, uint32_t column)
{
    const tc_type type = job->table->table.schema.fields[column].type;
    return has_column(job->key, column) && tc_type_of(type)->family != TC_FAMILY_FLOAT;
}

static tc_place group_of(const search *job, tc_place place)
{
    const tc_table_definition *definition = &job->table->definition;
    for (size_t i = 0; i < definition->level_count; i++)
        if (!decides(job, definition->levels[i].column))
            place.partitions[i] = (tc_partition_id){0};
    for (size_t i = 0; i < definition->distribution_count; i++)
        if (!decides(job, definition->distribution[i]))
            place.shard = 0;
    return place;
}

static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    const int order = tc_place_compare(&a->group, &b->group);
    if (order != 0)
        return order;
    if (a->is_suspect != b->is_suspect)
        return a->is_suspect ? 1 : -1;
    return TC_THREE_WAY(a->number, b->number);
}

static void want(lane *self, size_t index)
{
    if (self->is_wanted[index])
        return;
    self->is_wanted[index] = true;
    self->wanted[self->wanted_count++] = index;
    self->wanted_rows += self->job->members[index].entry->rows;
}

static tc_status refuse_others(void *state, tc_key_reader *reader, const uint32_t *ids,
                               tc_error *err)
{
    const lane *self = state;
    for (size_t i = 0; i < reader->keys.batch.rows; i++)
        if (ids[i] != TC_NO_KEY &&
            (self->origins[ids[i]].entry != reader->entry ||
             self->origins[ids[i]].row != reader->first_row + reader->picks[i]))
            return tc_key_set_refuse(self->set, ids[i], err);
    return TC_OK;
}

/* Empties the set. */
static tc_status probe_wanted(lane *self, tc_error *err)
{
    for (size_t i = 0; i < self->wanted_count; i++)
        self->probed[i] = self->job->members[self->wanted[i]].entry;
    if (self->wanted_count > 0)
        TC_TRY(tc_key_set_probe(self->set, &(tc_segment_list){self->probed, self->wanted_count},
                                refuse_others, self, err));
    tc_key_table_clear(self->set->values);
    self->gathered_rows = 0;
    return TC_OK;
}

static tc_status gather_keys(void *state, tc_key_reader *reader, tc_error *err)
{
    lane *self = state;
    uint32_t ids[TC_PAGE_ROWS];
    const size_t known = tc_key_set_count(self->set);
    TC_TRY(tc_key_set_add(self->set, &reader->keys.batch, ids, err));
    const size_t count = tc_key_set_count(self->set);
    TC_TRY(tc_grow(self->arena.memory, &self->origins, &self->origin_capacity, count,
                   sizeof(origin), err));
    memset(self->origins + known, 0, (count - known) * sizeof(origin));
    for (size_t i = 0; i < reader->keys.batch.rows; i++) {
        if (ids[i] == TC_NO_KEY)
            continue;
        if (self->origins[ids[i]].entry)
            return tc_key_set_refuse(self->set, ids[i], err);
        self->origins[ids[i]] = (origin){reader->entry, reader->first_row + reader->picks[i]};
    }
    const tc_batch *values = tc_key_table_keys(self->set->values);
    if (tc_key_table_bytes(self->set->values) + values->rows * sizeof(origin) <
        self->job->set_bytes)
        return TC_OK;
    if (self->checks_itself)
        want(self, self->current);
    TC_TRY(probe_wanted(self, err));
    /* A set that is only emptied keeps its room, and would seem full again. */
    tc_key_set_destroy(self->set);
    return tc_key_set_create(self->job->context, self->job->table, self->job->key, &self->set, err);
}

static void find_overlap(lane *self)
{
    const member *members = self->job->members, *own = &members[self->current];
    tc_key_range_clear(&self->overlap);
    for (size_t i = self->current;
         i-- > 0 && tc_place_compare(&members[i].group, &own->group) == 0;) {
        if ((members[i].is_suspect && self->job->suspects_agree) ||
            !(tc_segment_verdict(members[i].entry, &self->own.condition) & TC_MAY_BE_TRUE))
            continue;
        tc_key_range_add_segment(&self->overlap, members[i].entry);
        want(self, i);
    }
}

static tc_status check_suspect(lane *self, tc_error *err)
{
    const tc_segment_entry *entry = self->job->members[self->current].entry;
    bool is_proven = self->job->suspects_agree;
    tc_key_range_clear(&self->own);
    tc_key_range_add_segment(&self->own, entry);
    if (tc_key_range_is_empty(&self->own))
        return TC_OK;
    if (!is_proven)
        TC_TRY(tc_key_reader_prove_unique(&self->reader, entry, &is_proven, err));
    self->checks_itself = !is_proven;
    find_overlap(self);
    if (!is_proven || !tc_key_range_is_empty(&self->overlap))
        TC_TRY(tc_key_reader_visit(&self->reader, entry, is_proven ? &self->overlap : NULL,
                                   gather_keys, self, err));
    self->gathered_rows += entry->rows;
    if (self->wanted_rows > CHEAP_PROBE * self->gathered_rows)
        return TC_OK;
    TC_TRY(probe_wanted(self, err));
    while (self->wanted_count > 0)
        self->is_wanted[self->wanted[--self->wanted_count]] = false;
    self->wanted_rows = 0;
    return TC_OK;
}

static tc_status check_suspects(lane *self, tc_error *err)
{
    search *job = self->job;
    const tc_schema *all = &job->table->table.schema;
    tc_schema columns;
    self->is_wanted = tc_arena_alloc(&self->arena, job->count, sizeof(bool), err);
    self->wanted = tc_arena_alloc(&self->arena, job->count, sizeof(size_t), err);
    self->probed = tc_arena_alloc(&self->arena, job->count, sizeof(tc_segment_entry *), err);
    if (!self->is_wanted || !self->wanted || !self->probed)
        return TC_ERR_MEMORY;
    TC_TRY(tc_schema_pick(all, job->key->columns, job->key->count, &self->arena, &columns, err));
    TC_TRY(tc_key_reader_init(&self->reader, job->context, job->table, job->key, &columns, err));
    TC_TRY(tc_key_range_init(&self->own, all, job->key, &self->arena, err));
    TC_TRY(tc_key_range_init(&self->overlap, all, job->key, &self->arena, err));
    TC_TRY(tc_key_set_create(job->context, job->table, job->key, &self->set, err));
    while ((self->current = job->next++) < job->count)
        if (job->members[self->current].is_suspect)
            TC_TRY(check_suspect(self, err));
    return probe_wanted(self, err);
}

static tc_status run_lane(void *state, unsigned number, tc_error *err)
{
    (void)number;
    search *job = state;
    lane self = {job, .arena.memory = job->context->memory,
                 .reader.reader = tc_segment_reader_of(job->context, job->table)};
    const tc_status status = check_suspects(&self, err);
    if (status != TC_OK)
        job->next = job->count;
    tc_key_set_destroy(self.set);
    tc_key_reader_release(&self.reader);
    tc_free(self.origins);
    tc_arena_release(&self.arena);
    return status;
}

tc_status tc_refuse_duplicates(tc_context *context, const tc_stored_table *table,
                               const tc_unique_key *key, tc_duplicate_search given, tc_error *err)
{
    search job = {context, table, key, .suspects_agree = given.suspects_agree};
    uint64_t suspect_rows = 0;
    if (!(job.members = tc_alloc(context->memory, given.segments.count, sizeof(member), err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < given.segments.count; i++) {
        const tc_segment_entry *entry = given.segments.items[i];
        const tc_segment_role role = given.role_of(given.self, entry);
        if (role != TC_SEGMENT_IGNORED)
            job.members[job.count++] =
                (member){entry, group_of(&job, entry->place), role == TC_SEGMENT_SUSPECT, i};
        suspect_rows += role == TC_SEGMENT_SUSPECT ? entry->rows : 0;
    }
    qsort(job.members, job.count, sizeof(member), compare_members);
    const unsigned lanes = (unsigned)TC_MIN(context->threads, suspect_rows / ROWS_PER_THREAD + 1);
    job.set_bytes = tc_memory_limit(context->memory) / KEY_SHARE / lanes;
    const tc_status status =
        suspect_rows > 0 ? tc_parallel(context->memory, lanes, run_lane, &job, err) : TC_OK;
    tc_free(job.members);
    return status;
}
