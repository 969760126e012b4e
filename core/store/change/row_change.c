/* DELETE and UPDATE are copy-on-write. A change marks rows in a bitmap for each segment that it
 * touches. Writing it drops those segments, and writes what is left of each as a new one, in the
 * old one's place in the order. A segment without survivors is not read. So no segment ever holds a
 * dead row, and no statistic can count one. */
#include "store/change/row_change_state.h"

#include "data/batch/schema_copy.h"
#include "store/catalog/partition.h"
#include "store/scan/scan.h"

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
static tc_status find_marks(tc_row_change *change, const tc_segment_entry *segment,
                            tc_segment_marks **out, tc_error *err)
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
                       change->count + 1, sizeof(tc_segment_marks), err));
        memmove(change->segments + low + 1, change->segments + low,
                (change->count++ - low) * sizeof(tc_segment_marks));
        change->segments[low] = (tc_segment_marks){.segment = segment};
    }
    *out = &change->segments[change->last_used = low];
    return TC_OK;
}

static bool is_marked(const tc_segment_marks *own, uint32_t row)
{
    return own->bits ? own->bits[row / 8] >> row % 8 & 1 : own->count > 0;
}

static size_t bitmap_bytes(const tc_segment_entry *segment)
{
    return segment->rows / 8 + 1;
}

static void set_count(tc_row_change *change, tc_segment_marks *own, uint32_t count)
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
    tc_segment_marks *own;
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
    tc_segment_marks *own;
    TC_TRY(find_marks(change, segment, &own, err));
    set_count(change, own, segment->rows);
    return TC_OK;
}

tc_status tc_row_change_copy_marks(tc_row_change *change, const tc_segment_entry *segment,
                                   const tc_segment_marks *given, tc_error *err)
{
    tc_segment_marks *own;
    TC_TRY(find_marks(change, segment, &own, err));
    if (given->bits) {
        if (!(own->bits = tc_alloc(change->context->memory, bitmap_bytes(segment), 1, err)))
            return TC_ERR_MEMORY;
        memcpy(own->bits, given->bits, bitmap_bytes(segment));
    }
    set_count(change, own, given->count);
    return TC_OK;
}

tc_status tc_row_change_scan(const tc_row_change *change, tc_segment_list segments, tc_arena *arena,
                             tc_source **out, tc_error *err)
{
    const tc_field position = {"", TC_TYPE(INT64)};
    const tc_scan_request request = {
        .schema = tc_schema_copy_with(&change->table->table.schema, &position, arena, err)};
    return request.schema ? tc_stored_scan_positions(change->table, change->context, &request,
                                                     segments, out, err)
                          : TC_ERR_MEMORY;
}

typedef struct {
    tc_source source;
    tc_arena arena;
    tc_source *scan;
    const tc_segment_marks *marks;
    bool gives_marked;
} mark_filter;

typedef struct {
    tc_cursor cursor;
    const mark_filter *from;
    tc_cursor *scan;
    tc_builder rows;
    uint32_t picks[TC_BATCH_ROWS];
} filter_cursor;

static tc_status next_filtered(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    filter_cursor *cursor = (filter_cursor *)base;
    for (;;) {
        const tc_status status = cursor->scan->next(cursor->scan, out, err);
        base->position = cursor->scan->position;
        if (status != TC_OK || !*out)
            return status;
        const tc_batch columns = {(*out)->rows, (*out)->width - 1, (*out)->columns};
        const int64_t *positions = tc_row_change_positions(*out);
        const tc_segment_marks *own = cursor->from->marks;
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

static void destroy_filter_cursor(tc_cursor *base)
{
    filter_cursor *cursor = (filter_cursor *)base;
    tc_cursor_destroy(cursor->scan);
    tc_builder_release(&cursor->rows);
    tc_free(cursor);
}

static tc_status open_filter_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    const mark_filter *self = (mark_filter *)source;
    filter_cursor *cursor = tc_alloc_zeroed(self->arena.memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    cursor->cursor = (tc_cursor){.next = next_filtered, .destroy = destroy_filter_cursor};
    cursor->from = self;
    tc_status status = tc_builder_init(&cursor->rows, self->arena.memory, source->schema, err);
    if (status == TC_OK)
        status = self->scan->open_cursor(self->scan, &cursor->scan, err);
    if (status == TC_OK)
        *out = &cursor->cursor;
    else
        destroy_filter_cursor(&cursor->cursor);
    return status;
}

static void destroy_filter(tc_source *source)
{
    mark_filter *self = (mark_filter *)source;
    tc_source_destroy(self->scan);
    tc_arena_release(&self->arena);
    tc_free(self);
}

tc_status tc_row_change_filter(const tc_row_change *change, const tc_segment_marks *marks,
                               bool gives_marked, tc_source **out, tc_error *err)
{
    mark_filter *self = tc_alloc(change->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self =
        (mark_filter){{open_filter_cursor, destroy_filter, .schema = &change->table->table.schema},
                      .arena.memory = change->context->memory,
                      .marks = marks,
                      .gives_marked = gives_marked};
    const tc_status status = tc_row_change_scan(change, (tc_segment_list){&marks->segment, 1},
                                                &self->arena, &self->scan, err);
    if (status != TC_OK) {
        destroy_filter(&self->source);
        return status;
    }
    self->source.position_limit = self->scan->position_limit;
    *out = &self->source;
    return TC_OK;
}

static tc_status write_survivors(const tc_row_change *change, const tc_segment_marks *own,
                                 int64_t committed, tc_write_txn *txn, tc_error *err)
{
    const tc_segment_entry *old = own->segment;
    const tc_load_options options = {.rank = old->rank <= committed ? old->rank : 0,
                                     .run = old->run,
                                     .written = old->written,
                                     .moves_rows = true,
                                     .is_rewrite = true,
                                     .sequence = old->sequence};
    tc_source *rows;
    TC_TRY(tc_row_change_filter(change, own, false, &rows, err));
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
