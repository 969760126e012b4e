#include "formats/parquet/pruning.h"

#include <math.h>

#include "formats/parquet/decode/chunk_reader.h"
#include "formats/parquet/decode/conversion.h"

/* A column that the condition tests. */
typedef struct tested tested;
struct tested {
    tested *next;
    const tc_parquet_column *column; /* NULL if its statistics say nothing of the table's values */
    tc_value min, max;
    tc_zone_map map; /* of the chunk, and then of the current page */
    bool has_pages;
    tc_parquet_page_walk pages;
    tc_parquet_statistics_walk statistics;
};

typedef struct {
    tc_parquet_file *file;
    const tc_schema *table;
    uint64_t rows; /* of the row group */
    tc_arena arena;
    tested *first, **by_column;
} pruner;

static bool has_bounds(const tc_parquet_column *column, const tc_parquet_statistics *statistics)
{
    const tc_parquet_conversion conversion = column->conversion;
    if (!statistics->min.at || !statistics->max.at || conversion == TC_PARQUET_FROM_INT96 ||
        conversion == TC_PARQUET_FROM_INTERVAL || conversion == TC_PARQUET_FROM_JSON ||
        conversion == TC_PARQUET_FROM_WKB)
        return false;
    const bool is_signed =
        !tc_parquet_is_bytes(column->physical) && !column->annotation.is_unsigned;
    return is_signed || (column->has_order && !statistics->is_signed_order);
}

static bool read_bound(const tc_parquet_column *column, tc_byte_range bytes, tc_value *out)
{
    const size_t length = tc_range_length(bytes);
    tc_value physical = {.type = column->type};
    tc_error ignored;
    *out = physical;
    if (tc_parquet_is_bytes(column->physical)) {
        physical.as.string = tc_string_borrow((const char *)bytes.at, length);
        /* A bound that was cut short need not be UTF-8, and is a bound all the same. */
        if (tc_parquet_converts_in_place(column)) {
            *out = physical;
            return true;
        }
        if (column->length > 0 && length != column->length)
            return false;
    } else if (length == tc_parquet_physical_width(column->physical)) {
        memcpy(&physical.as, bytes.at, length);
    } else {
        return false;
    }
    return tc_parquet_convert(column, &physical.as, 1, NULL, &out->as, &ignored) == TC_OK;
}

static bool is_nan(const tc_value *value)
{
    return (value->type.id == TC_TYPE_DOUBLE && isnan(value->as.float64)) ||
           (value->type.id == TC_TYPE_REAL && isnan(value->as.real));
}

static void set_map(tested *self, const tc_parquet_statistics *statistics, uint64_t rows)
{
    const tc_parquet_column *column = self->column;
    const bool is_required = column->value_level == 0;
    self->map = (tc_zone_map){0, &self->min.as, &self->max.as};
    if (!is_required && statistics->null_count != 0)
        self->map.flags |= TC_ZONE_HAS_NULL;
    if (is_required || statistics->null_count != (int64_t)rows)
        self->map.flags |= TC_ZONE_HAS_NOT_NULL;
    if (!has_bounds(column, statistics) || !read_bound(column, statistics->min, &self->min) ||
        !read_bound(column, statistics->max, &self->max) || is_nan(&self->min) ||
        is_nan(&self->max))
        self->map.flags |= TC_ZONE_PASS_ALL;
    /* Parquet's bounds leave NaN out, and in SQL it is above every number. */
    if (statistics->nan_count != 0 && column->type.id == TC_TYPE_DOUBLE)
        self->max.as.float64 = NAN;
    if (statistics->nan_count != 0 && column->type.id == TC_TYPE_REAL)
        self->max.as.real = NAN;
}

static tc_status find_tested(pruner *self, const tc_condition *condition, tc_error *err)
{
    if (tc_condition_has_parts(condition)) {
        for (size_t i = 0; i < condition->count; i++)
            TC_TRY(find_tested(self, &condition->parts[i], err));
        return TC_OK;
    }
    if (condition->kind == TC_CONDITION_OPAQUE || self->by_column[condition->column])
        return TC_OK;
    const tc_parquet_column *column = &self->file->columns[condition->column];
    tested *added = tc_arena_alloc(&self->arena, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    added->map.flags = TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL | TC_ZONE_PASS_ALL;
    added->next = self->first;
    self->first = self->by_column[condition->column] = added;
    if (!column->unreadable && !column->is_list &&
        tc_type_equal(column->type, self->table->fields[condition->column].type)) {
        added->column = column;
        set_map(added, &self->file->chunks[column->leaf].statistics, self->rows);
    }
    return TC_OK;
}

static tc_zone_map zone_map_of(const void *self, uint32_t column)
{
    return ((const pruner *)self)->by_column[column]->map;
}

static tc_status open_pages(pruner *self, tested *column, tc_error *err)
{
    tc_parquet_file *file = self->file;
    const tc_parquet_chunk *chunk = &file->chunks[column->column->leaf];
    tc_byte_range offsets, statistics;
    column->has_pages = chunk->offset_index.length > 0 && chunk->column_index.length > 0;
    if (!column->has_pages)
        return TC_OK;
    TC_TRY(tc_parquet_read_extent(&file->reader, file->input, chunk->column_index, &self->arena,
                                  &statistics, err));
    TC_TRY(tc_parquet_read_extent(&file->reader, file->input, chunk->offset_index, &self->arena,
                                  &offsets, err));
    return tc_parquet_page_walk_open(&column->pages, offsets, chunk, self->rows) &&
                   tc_parquet_statistics_walk_open(&column->statistics, statistics,
                                                   column->pages.left + 1)
               ? TC_OK
               : tc_parquet_fail_index(err);
}

/* Moves each column to its page that holds `row`, and lowers *end to where the first of them ends.
 */
static tc_status turn_pages(pruner *self, uint64_t row, uint64_t *end, tc_error *err)
{
    for (tested *at = self->first; at; at = at->next) {
        while (at->has_pages && at->pages.next_row <= row) {
            tc_parquet_statistics statistics;
            if (!tc_parquet_page_walk_next(&at->pages) ||
                !tc_parquet_statistics_walk_next(&at->statistics, &statistics))
                return tc_parquet_fail_index(err);
            if (self->file->chunks[at->column->leaf].statistics.nan_count == 0)
                statistics.nan_count = 0;
            set_map(at, &statistics, at->pages.next_row - at->pages.first_row);
        }
        *end = at->has_pages ? TC_MIN(*end, at->pages.next_row) : *end;
    }
    return TC_OK;
}

static tc_status add_rows(tc_memory *memory, tc_parquet_rows rows, tc_parquet_row_list *list,
                          tc_error *err)
{
    if (list->count > 0 && list->items[list->count - 1].end == rows.first) {
        list->items[list->count - 1].end = rows.end;
        return TC_OK;
    }
    TC_TRY(tc_grow(memory, &list->items, &list->capacity, list->count + 1, sizeof rows, err));
    list->items[list->count++] = rows;
    return TC_OK;
}

static tc_status prune(pruner *self, const tc_condition *condition, tc_parquet_rows rows,
                       tc_parquet_row_list *out, tc_error *err)
{
    if (!(self->by_column =
              tc_arena_alloc(&self->arena, self->table->count, sizeof(tested *), err)))
        return TC_ERR_MEMORY;
    TC_TRY(find_tested(self, condition, err));
    const unsigned verdict = tc_condition_verdict(condition, zone_map_of, self);
    const bool is_open = (verdict & TC_MAY_BE_TRUE) && verdict != TC_MAY_BE_TRUE;
    for (tested *at = self->first; is_open && at; at = at->next)
        if (at->column)
            TC_TRY(open_pages(self, at, err));
    for (tc_parquet_rows part = rows; part.first < rows.end;
         part = (tc_parquet_rows){part.end, rows.end}) {
        TC_TRY(turn_pages(self, part.first, &part.end, err));
        if (tc_condition_verdict(condition, zone_map_of, self) & TC_MAY_BE_TRUE)
            TC_TRY(add_rows(self->arena.memory, part, out, err));
    }
    return TC_OK;
}

tc_status tc_parquet_prune(tc_parquet_file *file, size_t group, const tc_schema *table,
                           const tc_condition *condition, tc_parquet_rows rows,
                           tc_parquet_row_list *out, tc_error *err)
{
    pruner self = {file, table, file->footer.groups[group].rows,
                   .arena.memory = file->arena.memory};
    out->count = 0;
    const tc_status status = condition ? prune(&self, condition, rows, out, err)
                                       : add_rows(self.arena.memory, rows, out, err);
    tc_arena_release(&self.arena);
    return status;
}
