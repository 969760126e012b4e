/* DELETE and UPDATE are copy-on-write. A change marks rows in a bitmap for each segment that it
 * touches. Writing it drops those segments, and writes what is left of each as a new one, in the
 * old one's place in the order. A segment without survivors is not read. So no segment ever holds a
 * dead row, and no statistic can count one.
 *
 * Rows have no ids. If a marked segment has gone by the time of the commit, its marked rows are
 * looked for by value: all columns, bit for bit, counting duplicates. They can be only in segments
 * of the same place that are new since. Flushes and compaction keep every value, and so do changes
 * of other rows. A row that is missing was therefore changed or removed by another writer, and that
 * is the conflict. */
#include "store/change/row_change.h"

#include <stdlib.h>

#include "data/batch/key_table.h"
#include "data/batch/schema_copy.h"
#include "store/catalog/partition.h"
#include "store/scan/scan.h"

/* The share of the memory budget for the rows that a rebase looks for in one pass. */
#define SOUGHT_SHARE 8

typedef struct {
    const tc_segment_entry *segment;
    uint8_t *bits; /* NULL if all its rows are marked */
    uint32_t count;
} marks;

struct tc_row_change {
    tc_context *context;
    tc_snapshot *snapshot;
    tc_stored_table *table;
    marks *segments; /* by place, then in the order of a scan */
    size_t count, capacity, last_used;
    uint64_t rows;
};

tc_status tc_row_change_create(tc_context *context, const tc_snapshot *snapshot, uint64_t table,
                               tc_row_change **out, tc_error *err)
{
    tc_row_change *change = *out = tc_alloc_zeroed(context->memory, 1, sizeof *change, err);
    if (!change)
        return TC_ERR_MEMORY;
    change->context = context;
    tc_status status = tc_snapshot_share(snapshot, &change->snapshot, err);
    if (status == TC_OK)
        status = tc_snapshot_table_by_id(change->snapshot, table, &change->table, err);
    if (status != TC_OK) {
        tc_row_change_destroy(change);
        *out = NULL;
    }
    return status;
}

void tc_row_change_destroy(tc_row_change *change)
{
    if (!change)
        return;
    for (size_t i = 0; i < change->count; i++)
        tc_free(change->segments[i].bits);
    tc_free(change->segments);
    tc_snapshot_release(change->snapshot);
    tc_free(change);
}

const tc_stored_table *tc_row_change_table(const tc_row_change *change)
{
    return change->table;
}

uint64_t tc_row_change_rows(const tc_row_change *change)
{
    return change->rows;
}

bool tc_row_change_marks_memtable(const tc_row_change *change)
{
    for (size_t i = 0; i < change->count; i++)
        if (change->segments[i].segment->data)
            return true;
    return false;
}

static bool precedes(const tc_segment_entry *a, const tc_segment_entry *b)
{
    const int order = tc_segment_entry_compare(a, b);
    return order != 0 ? order < 0 : (uintptr_t)a < (uintptr_t)b;
}

/* Adds them if they are new. */
static tc_status find_marks(tc_row_change *change, const tc_segment_entry *segment, marks **out,
                            tc_error *err)
{
    size_t low = change->last_used;
    if (low == change->count || change->segments[low].segment != segment) {
        low = 0;
        for (size_t high = change->count; low < high;) {
            const size_t middle = low + (high - low) / 2;
            if (precedes(change->segments[middle].segment, segment))
                low = middle + 1;
            else
                high = middle;
        }
    }
    if (low == change->count || change->segments[low].segment != segment) {
        TC_TRY(tc_grow(change->context->memory, &change->segments, &change->capacity,
                       change->count + 1, sizeof(marks), err));
        memmove(change->segments + low + 1, change->segments + low,
                (change->count++ - low) * sizeof(marks));
        change->segments[low] = (marks){.segment = segment};
    }
    *out = &change->segments[change->last_used = low];
    return TC_OK;
}

static bool is_marked(const marks *own, uint32_t row)
{
    return own->bits ? own->bits[row / 8] >> row % 8 & 1 : own->count > 0;
}

static size_t bitmap_bytes(const tc_segment_entry *segment)
{
    return segment->rows / 8 + 1;
}

static void set_count(tc_row_change *change, marks *own, uint32_t count)
{
    change->rows += count - own->count;
    if ((own->count = count) == own->segment->rows) {
        tc_free(own->bits);
        own->bits = NULL;
    }
}

tc_status tc_row_change_mark(tc_row_change *change, const tc_segment_entry *segment, uint32_t row,
                             bool *is_new, tc_error *err)
{
    marks *own;
    TC_TRY(find_marks(change, segment, &own, err));
    if (!(*is_new = !is_marked(own, row)))
        return TC_OK;
    if (!own->bits &&
        !(own->bits = tc_alloc_zeroed(change->context->memory, bitmap_bytes(segment), 1, err)))
        return TC_ERR_MEMORY;
    own->bits[row / 8] |= (uint8_t)(1 << row % 8);
    set_count(change, own, own->count + 1);
    return TC_OK;
}

tc_status tc_row_change_mark_all(tc_row_change *change, const tc_segment_entry *segment,
                                 tc_error *err)
{
    marks *own;
    TC_TRY(find_marks(change, segment, &own, err));
    set_count(change, own, segment->rows);
    return TC_OK;
}

/* Every column of the segments, and then the position. The source borrows from `arena`. */
static tc_status open_with_positions(const tc_row_change *change, tc_segment_list segments,
                                     tc_arena *arena, tc_source **out, tc_error *err)
{
    const tc_field position = {"", TC_TYPE(INT64)};
    const tc_scan_request request = {
        .schema = tc_schema_copy_with(&change->table->table.schema, &position, arena, err)};
    return request.schema ? tc_stored_scan_positions(change->table, change->context, &request,
                                                     segments, out, err)
                          : TC_ERR_MEMORY;
}

static const int64_t *positions_of(const tc_batch *rows)
{
    return rows->columns[rows->width - 1].values;
}

/* The rows of some segments that are marked, or those that are not. */
typedef struct {
    tc_source source;
    tc_arena arena;
    tc_source *scan;
    const marks *segments;
    bool gives_marked;
} sieve;

typedef struct {
    tc_cursor cursor;
    const sieve *from;
    tc_cursor *scan;
    tc_builder rows;
    uint32_t picks[TC_BATCH_ROWS];
} sieve_cursor;

static tc_status next_sieved(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    sieve_cursor *cursor = (sieve_cursor *)base;
    for (;;) {
        const tc_status status = cursor->scan->next(cursor->scan, out, err);
        base->position = cursor->scan->position;
        if (status != TC_OK || !*out)
            return status;
        const tc_batch columns = {(*out)->rows, (*out)->width - 1, (*out)->columns};
        const int64_t *positions = positions_of(*out);
        const marks *own = &cursor->from->segments[tc_position_segment(positions[0])];
        size_t count = 0;
        for (uint32_t i = 0; i < columns.rows; i++) {
            cursor->picks[count] = i;
            count += is_marked(own, tc_position_row(positions[i])) == cursor->from->gives_marked;
        }
        *out = &cursor->rows.batch;
        if (count > 0)
            return tc_builder_select(&cursor->rows, &columns, cursor->picks, count, err);
    }
}

static void destroy_sieve_cursor(tc_cursor *base)
{
    sieve_cursor *cursor = (sieve_cursor *)base;
    tc_cursor_destroy(cursor->scan);
    tc_builder_release(&cursor->rows);
    tc_free(cursor);
}

static tc_status open_sieve_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    const sieve *self = (sieve *)source;
    sieve_cursor *cursor = tc_alloc_zeroed(self->arena.memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    cursor->cursor = (tc_cursor){.next = next_sieved, .destroy = destroy_sieve_cursor};
    cursor->from = self;
    tc_status status = tc_builder_init(&cursor->rows, self->arena.memory, source->schema, err);
    if (status == TC_OK)
        status = self->scan->open_cursor(self->scan, &cursor->scan, err);
    if (status == TC_OK)
        *out = &cursor->cursor;
    else
        destroy_sieve_cursor(&cursor->cursor);
    return status;
}

static void destroy_sieve(tc_source *source)
{
    sieve *self = (sieve *)source;
    tc_source_destroy(self->scan);
    tc_arena_release(&self->arena);
    tc_free(self);
}

static tc_status open_sieve(const tc_row_change *change, const marks *segments, size_t count,
                            bool gives_marked, tc_source **out, tc_error *err)
{
    sieve *self = tc_alloc(change->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (sieve){{open_sieve_cursor, destroy_sieve, .schema = &change->table->table.schema},
                    .arena.memory = change->context->memory,
                    .segments = segments,
                    .gives_marked = gives_marked};
    const tc_segment_entry **items =
        tc_arena_alloc(&self->arena, count, sizeof(tc_segment_entry *), err);
    for (size_t i = 0; items && i < count; i++)
        items[i] = segments[i].segment;
    const tc_status status = items ? open_with_positions(change, (tc_segment_list){items, count},
                                                         &self->arena, &self->scan, err)
                                   : TC_ERR_MEMORY;
    if (status != TC_OK) {
        destroy_sieve(&self->source);
        return status;
    }
    self->source.position_limit = self->scan->position_limit;
    *out = &self->source;
    return TC_OK;
}

static tc_status write_survivors(const tc_row_change *change, const marks *own, int64_t committed,
                                 tc_write_txn *txn, tc_error *err)
{
    const tc_segment_entry *old = own->segment;
    const tc_load_options options = {.rank = old->rank <= committed ? old->rank : 0,
                                     .run = old->run,
                                     .written = old->written,
                                     .moves_rows = true,
                                     .is_rewrite = true,
                                     .sequence = old->sequence};
    tc_source *rows;
    TC_TRY(open_sieve(change, own, 1, false, &rows, err));
    const tc_status status =
        tc_write_txn_load(txn, change->table->id, &change->table->definition, rows, &options, err);
    tc_source_destroy(rows);
    return status;
}

tc_status tc_row_change_write(const tc_row_change *change, int64_t committed, tc_write_txn *txn,
                              tc_error *err)
{
    for (size_t i = 0; i < change->count; i++)
        TC_TRY(tc_write_txn_drop_segment(txn, change->table->id, change->segments[i].segment, err));
    for (size_t i = 0; i < change->count; i++)
        if (change->segments[i].bits)
            TC_TRY(write_survivors(change, &change->segments[i], committed, txn, err));
    return TC_OK;
}

/* The work of a rebase in one place. */
typedef struct {
    const tc_row_change *old;
    tc_row_change *new;
    tc_arena arena;             /* for the place */
    tc_segment_list candidates; /* the place's segments that the old snapshot lacks */
    tc_key_table *sought;       /* of rows, each as one string of bytes */
    uint64_t *wanted;           /* how many more of each */
    size_t wanted_capacity;
    uint64_t missing; /* their sum */

    tc_buffer bytes;
    size_t ends[TC_BATCH_ROWS];
    tc_string keys[TC_BATCH_ROWS];
    uint32_t ids[TC_BATCH_ROWS];
} rebase;

/* Sets self->keys. A key table would take 0 and -0 for one value, if it were given the columns. */
static tc_status spell_rows(rebase *self, const tc_batch *rows, size_t width, tc_error *err)
{
    tc_buffer_clear(&self->bytes);
    for (size_t row = 0; row < rows->rows; row++) {
        for (const tc_vector *column = rows->columns; column < rows->columns + width; column++) {
            const void *value = tc_vector_at(column, row);
            const bool is_variable = tc_type_is_variable(column->type);
            const size_t length =
                is_variable ? tc_string_length(value) : tc_type_of(column->type)->width;
            const uint32_t head = tc_vector_is_null(column, row) ? 0 : (uint32_t)length + 1;
            tc_buffer_append(&self->bytes, &head, is_variable ? sizeof head : 1);
            if (head > 1)
                tc_buffer_append(&self->bytes, is_variable ? tc_string_bytes(value) : value,
                                 length);
        }
        self->ends[row] = self->bytes.length;
    }
    TC_TRY(tc_buffer_check(&self->bytes, err));
    for (size_t row = 0, start = 0; row < rows->rows; start = self->ends[row++])
        self->keys[row] = tc_string_borrow(self->bytes.data + start, self->ends[row] - start);
    return TC_OK;
}

typedef tc_status (*batch_visitor)(rebase *self, const tc_batch *rows, tc_error *err);

/* Takes the source. */
static tc_status visit_rows(rebase *self, tc_source *source, batch_visitor visit, tc_error *err)
{
    const tc_batch *rows;
    tc_cursor *cursor = NULL;
    tc_status status = source->open_cursor(source, &cursor, err);
    while (status == TC_OK && (status = cursor->next(cursor, &rows, err)) == TC_OK && rows)
        status = visit(self, rows, err);
    tc_cursor_destroy(cursor);
    tc_source_destroy(source);
    return status;
}

static tc_status mark_sought(rebase *self, const tc_batch *rows, tc_error *err)
{
    tc_vector keys = {TC_TYPE(STRING), self->keys, NULL};
    const int64_t *positions = positions_of(rows);
    if (self->missing == 0)
        return TC_OK;
    TC_TRY(spell_rows(self, rows, rows->width - 1, err));
    tc_key_table_find(self->sought, &(tc_batch){rows->rows, 1, &keys}, self->ids);
    for (size_t i = 0; i < rows->rows; i++) {
        bool is_new;
        if (self->ids[i] == TC_NO_KEY || self->wanted[self->ids[i]] == 0)
            continue;
        TC_TRY(tc_row_change_mark(self->new,
                                  self->candidates.items[tc_position_segment(positions[i])],
                                  tc_position_row(positions[i]), &is_new, err));
        self->wanted[self->ids[i]] -= is_new;
        self->missing -= is_new;
    }
    return TC_OK;
}

static tc_status find_sought(rebase *self, tc_error *err)
{
    tc_source *rows;
    if (self->missing == 0)
        return TC_OK;
    TC_TRY(open_with_positions(self->new, self->candidates, &self->arena, &rows, err));
    TC_TRY(visit_rows(self, rows, mark_sought, err));
    tc_key_table_clear(self->sought);
    if (self->missing == 0)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                    "another transaction changed the same rows of \"%s\" meanwhile",
                    self->new->table->table.name);
    tc_error_hint(err, "roll back, and run the transaction again");
    return TC_ERR_QUERY;
}

static tc_status add_sought(rebase *self, const tc_batch *rows, tc_error *err)
{
    tc_memory *memory = self->arena.memory;
    tc_vector keys = {TC_TYPE(STRING), self->keys, NULL};
    const size_t known = tc_key_table_keys(self->sought)->rows;
    TC_TRY(spell_rows(self, rows, rows->width, err));
    TC_TRY(tc_key_table_add(self->sought, &(tc_batch){rows->rows, 1, &keys}, self->ids, err));
    const size_t count = tc_key_table_keys(self->sought)->rows;
    TC_TRY(tc_grow(memory, &self->wanted, &self->wanted_capacity, count, sizeof(uint64_t), err));
    memset(self->wanted + known, 0, (count - known) * sizeof(uint64_t));
    for (size_t i = 0; i < rows->rows; i++)
        self->wanted[self->ids[i]]++;
    self->missing += rows->rows;
    return tc_key_table_bytes(self->sought) > tc_memory_limit(memory) / SOUGHT_SHARE
               ? find_sought(self, err)
               : TC_OK;
}

static int compare_extents(const void *left, const void *right)
{
    const tc_segment_entry *a = *(const tc_segment_entry *const *)left,
                           *b = *(const tc_segment_entry *const *)right;
    if (a->id.load != b->id.load)
        return a->id.load < b->id.load ? -1 : 1;
    if (a->id.number != b->id.number)
        return a->id.number < b->id.number ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The place's segments in files, ordered for find_twin. */
static tc_status list_place(const tc_stored_table *table, const tc_place *place, tc_arena *arena,
                            tc_segment_list *out, tc_error *err)
{
    const tc_partition_directory *directory = &table->partitions;
    tc_segment_list partition = {0};
    size_t low = 0;
    for (size_t high = directory->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (tc_partition_id_compare(directory->describe(directory->self, middle).id,
                                    place->partitions[0]) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < directory->count)
        TC_TRY(directory->segments(directory->self, low, &partition, err));
    const tc_segment_entry **items =
        tc_arena_alloc(arena, partition.count, sizeof(tc_segment_entry *), err);
    if (!items)
        return TC_ERR_MEMORY;
    *out = (tc_segment_list){items, 0};
    for (size_t i = 0; i < partition.count; i++)
        if (tc_place_compare(&partition.items[i]->place, place) == 0)
            items[out->count++] = partition.items[i];
    qsort((void *)items, out->count, sizeof(tc_segment_entry *), compare_extents);
    return TC_OK;
}

/* The same segment as another snapshot has it; NULL if that does not. */
static const tc_segment_entry *find_twin(tc_segment_list list, const tc_segment_entry *segment)
{
    const tc_segment_entry *const *found =
        (const tc_segment_entry *const *)bsearch((const void *)&segment, (const void *)list.items,
                                                 list.count, sizeof segment, compare_extents);
    return found ? *found : NULL;
}

static tc_status copy_marks(tc_row_change *change, const tc_segment_entry *segment,
                            const marks *given, tc_error *err)
{
    marks *own;
    TC_TRY(find_marks(change, segment, &own, err));
    if (given->bits) {
        if (!(own->bits = tc_alloc(change->context->memory, bitmap_bytes(segment), 1, err)))
            return TC_ERR_MEMORY;
        memcpy(own->bits, given->bits, bitmap_bytes(segment));
    }
    set_count(change, own, given->count);
    return TC_OK;
}

static tc_status rebase_place(rebase *self, const marks *first, const marks *end, tc_error *err)
{
    const tc_place *place = &first->segment->place;
    tc_segment_list before, after;
    tc_arena_clear(&self->arena);
    TC_TRY(list_place(self->old->table, place, &self->arena, &before, err));
    TC_TRY(list_place(self->new->table, place, &self->arena, &after, err));
    const tc_segment_entry **items =
        tc_arena_alloc(&self->arena, after.count, sizeof(tc_segment_entry *), err);
    if (!items)
        return TC_ERR_MEMORY;
    self->candidates = (tc_segment_list){items, 0};
    for (size_t i = 0; i < after.count; i++)
        if (!find_twin(before, after.items[i]))
            items[self->candidates.count++] = after.items[i];
    for (const marks *own = first; own < end; own++) {
        const tc_segment_entry *twin = find_twin(after, own->segment);
        tc_source *rows;
        if (twin) {
            TC_TRY(copy_marks(self->new, twin, own, err));
        } else {
            TC_TRY(open_sieve(self->old, own, 1, true, &rows, err));
            TC_TRY(visit_rows(self, rows, add_sought, err));
        }
    }
    return find_sought(self, err);
}

static tc_status rebase_places(rebase *self, tc_error *err)
{
    const tc_field key = {"", TC_TYPE(STRING)};
    const marks *segments = self->old->segments;
    TC_TRY(tc_key_table_create(self->arena.memory, &(tc_schema){1, &key}, &self->sought, err));
    for (size_t first = 0, end = 0; first < self->old->count; first = end) {
        while (end < self->old->count && tc_place_compare(&segments[first].segment->place,
                                                          &segments[end].segment->place) == 0)
            end++;
        TC_TRY(rebase_place(self, segments + first, segments + end, err));
    }
    return TC_OK;
}

tc_status tc_row_change_rebase(const tc_row_change *change, const tc_snapshot *snapshot,
                               tc_row_change **out, tc_error *err)
{
    tc_memory *memory = change->context->memory;
    rebase *self = tc_alloc_zeroed(memory, 1, sizeof *self, err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->old = change;
    self->arena.memory = self->bytes.memory = memory;
    tc_status status =
        tc_row_change_create(change->context, snapshot, change->table->id, &self->new, err);
    if (status == TC_OK)
        status = rebase_places(self, err);
    if (status == TC_OK)
        *out = self->new;
    else
        tc_row_change_destroy(self->new);
    tc_key_table_destroy(self->sought);
    tc_free(self->wanted);
    tc_buffer_release(&self->bytes);
    tc_arena_release(&self->arena);
    tc_free(self);
    return status;
}
