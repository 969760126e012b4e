/* The merge of an as-of join. Both sides are read once, in time order, a block at a time, so memory
 * does not depend on their sizes. For each left row, a place among the right rows moves past those
 * that lie before it. Looking back, the partner is the last row that was passed. Looking ahead, it
 * is the row at the place, or the last that ties with that one.
 *
 * Either may be the last row of a block while the next block could hold a better one. So the
 * candidates are always one row from before, followed by a new block.
 *
 * Left rows without a partner lie at the ends of their partition. The output is therefore made of
 * runs in which all rows have one, or none has. */
#include "exec/join/asof_merge.h"

#include "exec/partition/partition_reader.h"
#include "functions/expr/evaluator.h"
#include "functions/scalar/compare.h"

#define BLOCK_ROWS 2048

typedef struct {
    tc_asof_columns columns;
    tc_partition_reader reader;
    uint64_t row, end; /* yet to be read */
    tc_evaluator *filter;
    tc_vector *vectors; /* of the block that was read last */
} side_reader;

struct tc_asof_merge {
    const tc_context *context;
    tc_asof_join join;
    bool has_integer_times; /* of 64 bits */
    side_reader left, right;

    tc_builder passed; /* the left rows that passed a filter */
    tc_batch block;    /* of left rows; those before `timed` have a time */
    size_t done, timed;

    tc_builder candidates, spare;
    size_t place;
    uint32_t picks[BLOCK_ROWS];
    tc_vector vectors[];
};

/* The rows before the first NULL. */
static size_t count_timed(const tc_batch *rows)
{
    const uint8_t *nulls = rows->columns[0].nulls;
    const uint8_t *first = nulls && rows->rows > 0 ? memchr(nulls, 1, rows->rows) : NULL;
    return first ? (size_t)(first - nulls) : rows->rows;
}

/* *count is the number of rows that pass. If that is not all of them, they are in the picks. */
static tc_status read_block(tc_asof_merge *self, side_reader *side, tc_batch *out, size_t *count,
                            tc_error *err)
{
    const tc_series_span *span = &side->reader.series.span;
    TC_TRY(tc_context_check(self->context, err));
    TC_TRY(tc_series_seek(&side->reader.series, side->row, err));
    *count = TC_MIN(TC_MIN(span->end, side->end) - side->row, BLOCK_ROWS);
    *out = (tc_batch){*count, side->columns.width - side->columns.first, side->vectors};
    for (uint32_t i = 0; i < out->width; i++) {
        const tc_vector all = tc_partition_reader_column(&side->reader, side->columns.first + i);
        out->columns[i] = tc_vector_from(&all, side->row - span->first);
    }
    side->row += out->rows;
    if (side->filter)
        TC_TRY(tc_evaluator_select(side->filter, out, self->picks, count, err));
    out->width = side->columns.count;
    return TC_OK;
}

static tc_status read_left(tc_asof_merge *self, tc_error *err)
{
    size_t count;
    TC_TRY(read_block(self, &self->left, &self->block, &count, err));
    if (count < self->block.rows) {
        TC_TRY(tc_builder_select(&self->passed, &self->block, self->picks, count, err));
        self->block = self->passed.batch;
    }
    self->done = 0;
    self->timed = count_timed(&self->block);
    return TC_OK;
}

/* Of a stored table's rows before the next left one, only the last can matter. Statistics find it
 * without reading the others. */
static tc_status skip_right(tc_asof_merge *self, tc_error *err)
{
    side_reader *right = &self->right;
    if (!right->reader.partition->chunks || right->filter)
        return TC_OK;
    uint64_t reaching;
    TC_TRY(tc_series_find_time(&right->reader.series, right->row, right->end,
                               tc_integer_at(self->block.columns, self->done), 0, &reaching, err));
    right->row = reaching > right->row ? reaching - 1 : right->row;
    return TC_OK;
}

static tc_status read_right(tc_asof_merge *self, tc_error *err)
{
    tc_batch block;
    size_t count;
    TC_TRY(skip_right(self, err));
    TC_TRY(read_block(self, &self->right, &block, &count, err));
    const tc_builder old = self->candidates;
    self->candidates = self->spare;
    self->spare = old;
    tc_builder *rows = &self->candidates;
    tc_builder_clear(rows);
    if (old.batch.rows > 0)
        TC_TRY(tc_builder_append(rows, &old.batch, old.batch.rows - 1, 1, err));
    TC_TRY(count < block.rows ? tc_builder_append_picked(rows, &block, self->picks, count, err)
                              : tc_builder_append(rows, &block, 0, count, err));
    const size_t timed = count_timed(&rows->batch);
    if (timed < rows->batch.rows)
        self->right.row = self->right.end;
    rows->batch.rows = timed;
    self->place = 0;
    return TC_OK;
}

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Whether a[i] < b[j], or with `or_equal` a[i] <= b[j]. */
ALWAYS_INLINE bool is_before(tc_vector a, size_t i, tc_vector b, size_t j, bool or_equal,
                             bool are_integers)
{
    if (!are_integers)
        return tc_compare_values(a.type, tc_vector_at(&a, i), tc_vector_at(&b, j)) < or_equal;
    const int64_t x = ((const int64_t *)a.values)[i], y = ((const int64_t *)b.values)[j];
    return or_equal ? x <= y : x < y;
}

/* Whether the place moves past a right row that has the left row's time. */
static inline bool passes_equal(tc_asof_direction direction)
{
    return direction == TC_ASOF_AT_OR_BEFORE || direction == TC_ASOF_AFTER;
}

ALWAYS_INLINE size_t match_as(tc_asof_merge *self, size_t count, tc_asof_direction direction,
                              bool are_integers)
{
    const tc_vector left = tc_vector_from(self->block.columns, self->done);
    const tc_vector right = self->candidates.batch.columns[0];
    const size_t held = self->candidates.batch.rows, has_more = self->right.row < self->right.end;
    size_t place = self->place, row = 0;
    for (; row < count; row++) {
        while (place < held &&
               is_before(right, place, left, row, passes_equal(direction), are_integers))
            place++;
        if (direction & TC_ASOF_LATER) {
            while (place + 1 < held &&
                   is_before(right, place + 1, right, place, true, are_integers))
                place++;
            if (place + has_more >= held)
                break;
            self->picks[row] = (uint32_t)place;
        } else {
            if (place == 0 || place + has_more > held)
                break;
            self->picks[row] = (uint32_t)place - 1;
        }
    }
    self->place = place;
    return row;
}

/* Picks the partners of up to `count` left rows, for as long as they are certain. Returns how many.
 */
static size_t match(tc_asof_merge *self, size_t count)
{
    if (!self->has_integer_times)
        return match_as(self, count, self->join.direction, false);
    switch (self->join.direction) {
    case TC_ASOF_AT_OR_BEFORE:
        return match_as(self, count, TC_ASOF_AT_OR_BEFORE, true);
    case TC_ASOF_BEFORE:
        return match_as(self, count, TC_ASOF_BEFORE, true);
    case TC_ASOF_AT_OR_AFTER:
        return match_as(self, count, TC_ASOF_AT_OR_AFTER, true);
    default:
        return match_as(self, count, TC_ASOF_AFTER, true);
    }
}

/* How many of the next `count` left rows have no partner, given that the first has none. */
static size_t count_unmatched(const tc_asof_merge *self, size_t count)
{
    const tc_asof_direction direction = self->join.direction;
    if ((direction & TC_ASOF_LATER) || self->candidates.batch.rows == 0)
        return count;
    size_t unmatched = 1;
    while (unmatched < count &&
           !is_before(self->candidates.batch.columns[0], 0, self->block.columns[0],
                      self->done + unmatched, passes_equal(direction), self->has_integer_times))
        unmatched++;
    return unmatched;
}

static tc_status put_run(tc_asof_merge *self, size_t count, bool has_partners, tc_builder *out,
                         tc_error *err)
{
    const tc_partition *partition = self->left.reader.partition;
    const size_t at = out->batch.rows, first = self->done;
    self->done += count;
    if (!has_partners && !self->join.keeps_left)
        return TC_OK;
    TC_TRY(tc_builder_reserve(out, at + count, err));
    size_t column = 0;
    for (; column < self->join.key_count; column++)
        TC_TRY(tc_builder_fill(out, column, at, &partition->keys->columns[column],
                               partition->key_row, count, err));
    for (size_t i = 0; i < self->block.width; i++) {
        const tc_vector from = tc_vector_from(&self->block.columns[i], first);
        TC_TRY(tc_builder_put(out, column++, at, &from, NULL, count, err));
    }
    for (size_t i = 0; i < self->candidates.batch.width; i++, column++) {
        if (has_partners)
            TC_TRY(tc_builder_put(out, column, at, &self->candidates.batch.columns[i], self->picks,
                                  count, err));
        for (size_t row = 0; !has_partners && row < count; row++)
            tc_builder_put_null(out, column, at + row);
    }
    out->batch.rows += count;
    return TC_OK;
}

/* Deals with up to `count` left rows, or reads the right rows that the next one needs. */
static tc_status step(tc_asof_merge *self, size_t count, tc_builder *out, tc_error *err)
{
    if (self->done >= self->timed)
        return put_run(self, count, false, out, err);
    count = TC_MIN(count, self->timed - self->done);
    const size_t matched = match(self, count);
    if (matched > 0)
        return put_run(self, matched, true, out, err);
    const bool is_later = self->join.direction & TC_ASOF_LATER;
    if (self->right.row < self->right.end && self->place + is_later >= self->candidates.batch.rows)
        return read_right(self, err);
    return put_run(self, count_unmatched(self, count), false, out, err);
}

tc_status tc_asof_merge_fill(tc_asof_merge *merge, tc_builder *out, size_t max_rows, bool *done,
                             tc_error *err)
{
    *done = false;
    while (!*done && out->batch.rows < max_rows) {
        const size_t waiting = merge->block.rows - merge->done;
        if (waiting > 0)
            TC_TRY(step(merge, TC_MIN(waiting, max_rows - out->batch.rows), out, err));
        else if (merge->left.row < merge->left.end)
            TC_TRY(read_left(merge, err));
        else
            *done = true;
    }
    if (*done) {
        tc_partition_reader_close(&merge->left.reader);
        tc_partition_reader_close(&merge->right.reader);
    }
    return TC_OK;
}

static void turn(const tc_asof_merge *self, side_reader *side, tc_asof_rows rows)
{
    side->row = rows.first;
    side->end = rows.end;
    if (!rows.partition)
        return;
    tc_partition_reader_open(&side->reader, self->context, rows.partition);
    tc_partition_reader_focus(&side->reader, side->columns.width > 1, side->columns.width);
}

void tc_asof_merge_start(tc_asof_merge *merge, tc_asof_rows left, tc_asof_rows right)
{
    for (size_t i = 0; i < merge->join.key_count; i++)
        if (tc_vector_is_null(&left.partition->keys->columns[i], left.partition->key_row))
            right = (tc_asof_rows){0};
    if (right.first == right.end && !merge->join.keeps_left)
        left = (tc_asof_rows){0};
    turn(merge, &merge->left, left);
    turn(merge, &merge->right, right);
    tc_builder_clear(&merge->candidates);
    merge->block.rows = merge->done = merge->place = 0;
}

static tc_status prepare(tc_asof_merge *self, const tc_schema *schema, tc_error *err)
{
    tc_memory *memory = self->context->memory;
    const tc_schema left = {self->left.columns.count, schema->fields + self->join.key_count};
    const tc_schema right = {self->right.columns.count, left.fields + left.count};
    const tc_type_info *time = tc_type_of(left.fields[0].type);
    self->has_integer_times = time->width == sizeof(int64_t) &&
                              (time->family == TC_FAMILY_TIME || time->family == TC_FAMILY_INTEGER);
    TC_TRY(tc_builder_init(&self->passed, memory, &left, err));
    TC_TRY(tc_builder_init(&self->candidates, memory, &right, err));
    TC_TRY(tc_builder_init(&self->spare, memory, &right, err));
    side_reader *sides[] = {&self->left, &self->right};
    for (size_t i = 0; i < TC_COUNT(sides); i++)
        if (sides[i]->columns.filter)
            TC_TRY(tc_evaluator_create(self->context, sides[i]->columns.filter, BLOCK_ROWS,
                                       &sides[i]->filter, err));
    return TC_OK;
}

tc_status tc_asof_merge_create(const tc_context *context, tc_asof_join join,
                               const tc_schema *schema, const tc_asof_columns *sides,
                               tc_asof_merge **out, tc_error *err)
{
    const size_t vectors = (size_t)sides[0].width + sides[1].width;
    tc_asof_merge *self = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *self + vectors * sizeof(tc_vector), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->context = context;
    self->join = join;
    self->left = (side_reader){.columns = sides[0], .vectors = self->vectors};
    self->right = (side_reader){.columns = sides[1], .vectors = self->vectors + sides[0].width};
    const tc_status status = prepare(self, schema, err);
    if (status != TC_OK) {
        tc_asof_merge_destroy(self);
        *out = NULL;
    }
    return status;
}

void tc_asof_merge_destroy(tc_asof_merge *merge)
{
    if (!merge)
        return;
    tc_partition_reader_close(&merge->left.reader);
    tc_partition_reader_close(&merge->right.reader);
    tc_evaluator_destroy(merge->left.filter);
    tc_evaluator_destroy(merge->right.filter);
    tc_builder_release(&merge->passed);
    tc_builder_release(&merge->candidates);
    tc_builder_release(&merge->spare);
    tc_free(merge);
}
