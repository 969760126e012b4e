/* Size-tiered compaction. A run is the segments of one place that one flush, load or merge wrote.
 * A merge takes the newest runs of a place, so a table without ORDER BY keeps the order of loading.
 * Two rules choose how many.
 *
 * Tiering, while rows arrive: merge four or more runs if the oldest of them has no more rows than
 * the others together. Its rows then land in a run at least twice as large, so they are rewritten
 * only a logarithmic number of times, and a place has only that many runs. A run of FULL_RUN_ROWS
 * is left alone.
 *
 * Quiet merging, once a place has had no new rows for a while: also take in an older run if that is
 * cheap beside the newer rows, or if they overlap it in time. Samplers must sort overlapping rows,
 * and cannot use their pages' statistics.
 *
 * Each merge lowers the number of runs, so compaction comes to rest. */
#include "store/compaction/picker.h"

#include <stdlib.h>

#include "store/catalog/partition.h"

#define TIER_RUNS 4
#define FULL_RUN_ROWS (UINT64_C(1) << 22)
#define SMALL_RUN_ROWS 8192
/* A quiet merge rewrites at most this many rows for each newer one, until the place is idle. */
#define MOST_AMPLIFICATION 32
#define QUIET_MICROS (INT64_C(15) * 1000000)
#define IDLE_MICROS (INT64_C(600) * 1000000)
/* A merge takes as long as one of this many rows, however few it has. */
#define LEAST_MERGE_COST 1024
#define WHOLE_JOB_ROWS (UINT64_C(1) << 23)

/* The segments of the place that starts at `first`. */
static tc_segment_list place_at(tc_segment_list partition, size_t first)
{
    size_t end = first + 1;
    while (end < partition.count &&
           tc_place_compare(&partition.items[first]->place, &partition.items[end]->place) == 0)
        end++;
    return (tc_segment_list){partition.items + first, end - first};
}

/* The merge with one more of its place's runs. The place must have one. */
static tc_merge widen(tc_segment_list place, tc_merge merge)
{
    size_t first = place.count - merge.segments.count;
    const uint64_t run = place.items[first - 1]->run;
    while (first > 0 && place.items[first - 1]->run == run)
        merge.rows += place.items[--first]->rows;
    return (tc_merge){{place.items + first, place.count - first}, merge.runs + 1, merge.rows};
}

static tc_merge tier(tc_segment_list place, uint64_t most_rows)
{
    tc_merge best = {0};
    for (tc_merge newer = {0}; newer.segments.count < place.count;) {
        const tc_merge wider = widen(place, newer);
        const uint64_t oldest = wider.rows - newer.rows;
        if (oldest >= FULL_RUN_ROWS || wider.rows > most_rows)
            break;
        if (wider.runs >= TIER_RUNS && oldest <= newer.rows)
            best = wider;
        newer = wider;
    }
    return best;
}

/* Whether the oldest run of `wider` has a time after the earliest in `newer`. The time is the last
 * column of the table's order. */
static bool overlaps(const tc_table_definition *definition, tc_merge wider, tc_merge newer)
{
    if (definition->order.count == 0)
        return false;
    const uint32_t column = definition->order.keys[definition->order.count - 1].column;
    const tc_type_info *type = tc_type_of(definition->schema.fields[column].type);
    const size_t older_count = wider.segments.count - newer.segments.count;
    const void *latest = NULL, *earliest = NULL;
    for (size_t i = 0; i < wider.segments.count; i++) {
        const tc_zone_map map = wider.segments.items[i]->columns[column].zone_map;
        if (!tc_zone_map_has_bounds(map))
            continue;
        if (i < older_count && (!latest || type->compare(map.max, latest) > 0))
            latest = map.max;
        if (i >= older_count && (!earliest || type->compare(map.min, earliest) < 0))
            earliest = map.min;
    }
    return latest && earliest && type->compare(earliest, latest) < 0;
}

static tc_merge merge_when_quiet(const tc_table_definition *definition, tc_segment_list place,
                                 int64_t now, uint64_t most_rows)
{
    const int64_t written = place.items[place.count - 1]->written;
    tc_merge best = {0};
    if (written > now - QUIET_MICROS)
        return best;
    for (tc_merge newer = widen(place, best); newer.segments.count < place.count; newer = best) {
        const tc_merge wider = widen(place, newer);
        const uint64_t oldest = wider.rows - newer.rows;
        const bool is_cheap = oldest <= TC_MAX(MOST_AMPLIFICATION * newer.rows, SMALL_RUN_ROWS);
        const bool is_wanted =
            (is_cheap && oldest < FULL_RUN_ROWS) ||
            ((is_cheap || written <= now - IDLE_MICROS) && overlaps(definition, wider, newer));
        if (!is_wanted || wider.rows > most_rows)
            break;
        best = wider;
    }
    return best;
}

static bool has_bounds_in(const tc_schema *schema, tc_segment_list segments,
                          tc_bounds_encoding encoding)
{
    for (size_t i = 0; i < segments.count; i++)
        for (size_t column = 0; column < schema->count; column++)
            if (tc_type_has_binary_bounds(schema->fields[column].type) &&
                !(segments.items[i]->columns[column].zone_map.flags & TC_ZONE_IS_BINARY) ==
                    (encoding == TC_BOUNDS_BINARY))
                return false;
    return true;
}

static uint64_t cost_of(const tc_merge *merge)
{
    return TC_MAX(merge->rows, LEAST_MERGE_COST);
}

static int by_place(const void *left, const void *right)
{
    const tc_merge *a = left, *b = right;
    return tc_place_compare(&a->segments.items[0]->place, &b->segments.items[0]->place);
}

static int by_urgency(const void *left, const void *right)
{
    const tc_merge *a = left, *b = right;
    return a->runs != b->runs ? TC_THREE_WAY(b->runs, a->runs) : by_place(a, b);
}

/* The merges found so far. */
typedef struct {
    tc_memory *memory;
    tc_merge *items;
    size_t count, capacity;
} merge_list;

static tc_status add_merge(merge_list *list, tc_merge merge, tc_error *err)
{
    TC_TRY(
        tc_grow(list->memory, &list->items, &list->capacity, list->count + 1, sizeof merge, err));
    list->items[list->count++] = merge;
    return TC_OK;
}

/* Frees the list. */
static tc_status make_job(merge_list *list, tc_status status, tc_arena *arena,
                          tc_compaction_job *out, tc_error *err)
{
    tc_merge *merges =
        status == TC_OK ? tc_arena_alloc(arena, list->count, sizeof *merges, err) : NULL;
    out->merges = merges;
    for (out->count = 0; merges && out->count < list->count; out->count++)
        merges[out->count] = list->items[out->count];
    tc_free(list->items);
    return status != TC_OK || merges ? status : TC_ERR_MEMORY;
}

static tc_status find_merges(const tc_stored_table *table, int64_t now, uint64_t most_rows,
                             merge_list *list, tc_error *err)
{
    const tc_partition_directory *directory = &table->partitions;
    for (size_t i = 0; i < directory->count; i++) {
        tc_segment_list partition, place;
        if (directory->describe(directory->self, i).most_runs < 2)
            continue;
        TC_TRY(directory->segments(directory->self, i, &partition, err));
        for (size_t first = 0; first < partition.count; first += place.count) {
            place = place_at(partition, first);
            const tc_merge tiered = tier(place, most_rows);
            const tc_merge quiet = merge_when_quiet(&table->definition, place, now, most_rows);
            if (tiered.runs > 0 || quiet.runs > 0)
                TC_TRY(add_merge(list, tiered.runs > quiet.runs ? tiered : quiet, err));
        }
    }
    return TC_OK;
}

tc_status tc_compaction_pick(const tc_stored_table *table, int64_t now, tc_compaction_limits limits,
                             tc_arena *arena, tc_compaction_job *out, tc_error *err)
{
    merge_list list = {.memory = arena->memory};
    const tc_status status = find_merges(table, now, limits.merge_rows, &list, err);
    if (list.count > 1) {
        qsort(list.items, list.count, sizeof *list.items, by_urgency);
        size_t taken = 1;
        for (uint64_t cost = cost_of(list.items); taken < list.count; taken++)
            if ((cost += cost_of(&list.items[taken])) > limits.job_rows)
                break;
        list.count = taken;
        qsort(list.items, list.count, sizeof *list.items, by_place);
    }
    out->encoding = TC_BOUNDS_TEXT;
    for (size_t i = 0; i < list.count; i++)
        if (!has_bounds_in(&table->definition.schema, list.items[i].segments, TC_BOUNDS_TEXT))
            out->encoding = TC_BOUNDS_BINARY;
    return make_job(&list, status, arena, out, err);
}

static tc_status find_unmerged(const tc_stored_table *table, const tc_place *after,
                               tc_bounds_encoding encoding, merge_list *list, tc_error *err)
{
    const tc_partition_directory *directory = &table->partitions;
    uint64_t cost = 0;
    for (size_t i = 0; i < directory->count && cost < WHOLE_JOB_ROWS; i++) {
        tc_segment_list partition, place;
        if (after && tc_partition_id_compare(directory->describe(directory->self, i).id,
                                             after->partitions[0]) < 0)
            continue;
        TC_TRY(directory->segments(directory->self, i, &partition, err));
        for (size_t first = 0; first < partition.count && cost < WHOLE_JOB_ROWS;
             first += place.count) {
            place = place_at(partition, first);
            tc_merge whole = {0};
            while (whole.segments.count < place.count)
                whole = widen(place, whole);
            const bool is_sorted =
                place.count == 1 || (whole.runs == 1 && place.items[0]->run & TC_RUN_IS_MERGED);
            if ((after && tc_place_compare(&place.items[0]->place, after) <= 0) ||
                (is_sorted && has_bounds_in(&table->definition.schema, place, encoding)))
                continue;
            TC_TRY(add_merge(list, whole, err));
            cost += cost_of(&whole);
        }
    }
    return TC_OK;
}

tc_status tc_compaction_pick_whole(const tc_stored_table *table, const tc_place *after,
                                   tc_bounds_encoding encoding, tc_arena *arena,
                                   tc_compaction_job *out, tc_error *err)
{
    merge_list list = {.memory = arena->memory};
    out->encoding = encoding;
    return make_job(&list, find_unmerged(table, after, encoding, &list, err), arena, out, err);
}

tc_status tc_compaction_backlog(const tc_stored_table *table, size_t least, size_t *out,
                                tc_error *err)
{
    const tc_partition_directory *directory = &table->partitions;
    *out = 0;
    for (size_t i = 0; i < directory->count; i++) {
        tc_segment_list partition, place;
        if (directory->describe(directory->self, i).most_runs < least)
            continue;
        TC_TRY(directory->segments(directory->self, i, &partition, err));
        for (size_t first = 0; first < partition.count; first += place.count) {
            place = place_at(partition, first);
            const size_t runs = tier(place, UINT64_MAX).runs;
            *out = runs >= least ? TC_MAX(*out, runs) : *out;
        }
    }
    return TC_OK;
}
