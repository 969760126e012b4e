/* Rebasing a change onto a later snapshot. Rows have no ids. If a marked segment has gone by the
 * time of the commit, its marked rows are looked for by value: all columns, bit for bit, counting
 * duplicates. They can be only in segments of the same place that are new since. Flushes and
 * compaction keep every value, and so do changes of other rows. A row that is missing was therefore
 * changed or removed by another writer, and that is the conflict. */
#include "data/batch/key_table.h"
#include "store/catalog/partition.h"
#include "store/change/row_change_state.h"
#include "store/scan/scan.h"
#include "store/segment/list.h"

/* The share of the memory budget for the rows that a rebase looks for in one pass. */
#define SOUGHT_SHARE 8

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
static tc_status encode_rows(rebase *self, const tc_batch *rows, size_t width, tc_error *err)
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
    const int64_t *positions = tc_row_change_positions(rows);
    if (self->missing == 0)
        return TC_OK;
    TC_TRY(encode_rows(self, rows, rows->width - 1, err));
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
    TC_TRY(tc_row_change_scan(self->new, self->candidates, &self->arena, &rows, err));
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
    TC_TRY(encode_rows(self, rows, rows->width, err));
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

/* The place's segments in files, sorted for tc_segment_list_find. */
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
    return tc_segment_list_sort(*out, arena, out, err);
}

static tc_status rebase_place(rebase *self, const tc_segment_marks *first,
                              const tc_segment_marks *end, tc_error *err)
{
    const tc_place *place = &first->segment->place;
    tc_segment_list before, after;
    tc_arena_clear(&self->arena);
    TC_TRY(list_place(self->old->table, place, &self->arena, &before, err));
    TC_TRY(list_place(self->new->table, place, &self->arena, &after, err));
    TC_TRY(tc_segment_list_subtract(after, before, &self->arena, &self->candidates, err));
    for (const tc_segment_marks *own = first; own < end; own++) {
        const tc_segment_entry *twin = tc_segment_list_find(after, own->segment);
        tc_source *rows;
        if (twin) {
            TC_TRY(tc_row_change_copy_marks(self->new, twin, own, err));
        } else {
            TC_TRY(tc_row_change_filter(self->old, own, true, &rows, err));
            TC_TRY(visit_rows(self, rows, add_sought, err));
        }
    }
    return find_sought(self, err);
}

static tc_status rebase_places(rebase *self, tc_error *err)
{
    const tc_field key = {"", TC_TYPE(STRING)};
    const tc_segment_marks *segments = self->old->segments;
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
