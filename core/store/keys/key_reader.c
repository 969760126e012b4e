#include "store/keys/key_reader.h"

#include "store/scan/pruning.h"

#define JUDGED_PAGES 256
#define COMPARED_PAGES 16

tc_status tc_key_reader_init(tc_key_reader *reader, tc_context *context,
                             const tc_stored_table *table, const tc_unique_key *key,
                             const tc_schema *columns, tc_error *err)
{
    *reader = (tc_key_reader){.key = key, .reader = tc_segment_reader_of(context, table)};
    TC_TRY(tc_builder_init(&reader->keys, context->memory, columns, err));
    TC_TRY(tc_builder_init(&reader->page, context->memory, columns, err));
    return tc_builder_init(&reader->whole, context->memory, &table->table.schema, err);
}

void tc_key_reader_release(tc_key_reader *reader)
{
    tc_segment_close(reader->segment);
    tc_segment_reader_release(&reader->reader);
    tc_builder_release(&reader->keys);
    tc_builder_release(&reader->page);
    tc_builder_release(&reader->whole);
}

static tc_status open_segment(tc_key_reader *reader, const tc_segment_entry *entry, tc_error *err)
{
    tc_segment_close(reader->segment);
    reader->segment = NULL;
    reader->entry = entry;
    return tc_segment_open(&reader->reader, entry, &reader->segment, err);
}

/* Makes room for some pages from reader->first_row on. */
static tc_status begin_pages(tc_key_reader *reader, size_t count, tc_builder *out, tc_error *err)
{
    const size_t rows = TC_MIN(count * TC_PAGE_ROWS, reader->entry->rows - reader->first_row);
    TC_TRY(tc_context_check(reader->reader.context, err));
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    out->batch.rows = rows;
    return TC_OK;
}

static tc_status read_key_column(tc_key_reader *reader, size_t index, tc_error *err)
{
    return tc_segment_read_pages(&reader->reader, reader->segment, reader->key->columns[index],
                                 reader->first_row / TC_PAGE_ROWS,
                                 tc_pages_for(reader->page.batch.rows), &reader->page, index, 0,
                                 err);
}

static bool sifts(const tc_key_range *range, size_t index)
{
    const tc_key_bounds *own = range ? &range->columns[index] : NULL;
    return own && !own->is_unbounded && tc_type_holds_int64(own->min.type);
}

/* Times are read first. Comparing them is far cheaper than hashing, and often leaves no row. */
static tc_status read_page(tc_key_reader *reader, const tc_key_range *range, tc_error *err)
{
    TC_TRY(begin_pages(reader, 1, &reader->page, err));
    size_t count = reader->page.batch.rows;
    for (uint32_t row = 0; row < count; row++)
        reader->picks[row] = row;
    for (size_t i = 0; count > 0 && i < reader->key->count; i++) {
        if (!sifts(range, i))
            continue;
        TC_TRY(read_key_column(reader, i, err));
        const int64_t *values = reader->page.batch.columns[i].values;
        const int64_t min = range->columns[i].min.as.int64, max = range->columns[i].max.as.int64;
        const size_t before = count;
        count = 0;
        for (size_t at = 0; at < before; at++) {
            const uint32_t row = reader->picks[count] = reader->picks[at];
            count += values[row] >= min && values[row] <= max;
        }
    }
    tc_builder_clear(&reader->keys);
    if (count == 0)
        return TC_OK;
    for (size_t i = 0; i < reader->key->count; i++)
        if (!sifts(range, i))
            TC_TRY(read_key_column(reader, i, err));
    return tc_builder_select(&reader->keys, &reader->page.batch, reader->picks, count, err);
}

tc_status tc_key_reader_visit(tc_key_reader *reader, const tc_segment_entry *entry,
                              const tc_key_range *range, tc_key_visitor visit, void *self,
                              tc_error *err)
{
    const size_t pages = tc_pages_for(entry->rows);
    uint8_t verdicts[JUDGED_PAGES] = {0};
    TC_TRY(open_segment(reader, entry, err));
    for (size_t page = 0; page < pages; page++) {
        if (range && page % JUDGED_PAGES == 0)
            TC_TRY(tc_page_verdicts(&reader->reader, reader->segment, &range->condition, page,
                                    TC_MIN(JUDGED_PAGES, pages - page), verdicts, err));
        if (range && !(verdicts[page % JUDGED_PAGES] & TC_MAY_BE_TRUE))
            continue;
        reader->first_row = (uint32_t)(page * TC_PAGE_ROWS);
        TC_TRY(read_page(reader, range, err));
        if (reader->keys.batch.rows > 0)
            TC_TRY(visit(self, reader, err));
    }
    return TC_OK;
}

tc_status tc_key_reader_rows(tc_key_reader *reader, const tc_batch **out, tc_error *err)
{
    *out = &reader->whole.batch;
    TC_TRY(begin_pages(reader, 1, &reader->whole, err));
    for (uint32_t column = 0; column < reader->whole.batch.width; column++)
        TC_TRY(tc_segment_read_pages(&reader->reader, reader->segment, column,
                                     reader->first_row / TC_PAGE_ROWS, 1, &reader->whole, column, 0,
                                     err));
    return TC_OK;
}

/* If equal keys must be neighbours, the key's column that the order has last; else key->count. The
 * order tells the two zeros of a float apart, which a key does not. */
static size_t find_last_column(const tc_key_reader *reader)
{
    const tc_ordering order = tc_segment_order(reader->segment);
    const tc_unique_key *key = reader->key;
    size_t last = key->count;
    for (size_t i = 0; i < key->count; i++) {
        size_t at = 0;
        while (at < order.count && order.keys[at].column != key->columns[i])
            at++;
        if (at >= TC_MIN(order.count, key->count) ||
            tc_type_of(reader->page.batch.columns[i].type)->family == TC_FAMILY_FLOAT)
            return key->count;
        if (at == key->count - 1)
            last = i;
    }
    return last;
}

/* The first row from `row` on that equals the one before it; else `rows`. */
static size_t find_repeat(const tc_vector *column, size_t row, size_t rows)
{
    const int64_t *values = column->values;
    if (tc_type_holds_int64(column->type))
        while (row < rows && values[row] != values[row - 1])
            row++;
    else
        while (row < rows && tc_vector_compare(column, row - 1, column, row) != 0)
            row++;
    return row;
}

static tc_status compare_neighbours(tc_key_reader *reader, size_t last, bool *all_differ,
                                    tc_error *err)
{
    const tc_batch *keys = &reader->page.batch;
    TC_TRY(read_key_column(reader, last, err));
    size_t row = find_repeat(&keys->columns[last], 1, keys->rows);
    for (size_t i = 0; row < keys->rows && i < keys->width; i++)
        if (i != last)
            TC_TRY(read_key_column(reader, i, err));
    for (; *all_differ && row < keys->rows;
         row = find_repeat(&keys->columns[last], row + 1, keys->rows)) {
        *all_differ = false;
        for (const tc_vector *column = keys->columns; column < keys->columns + keys->width;
             column++)
            *all_differ |= tc_vector_compare(column, row - 1, column, row) != 0;
    }
    return TC_OK;
}

tc_status tc_key_reader_prove_unique(tc_key_reader *reader, const tc_segment_entry *entry,
                                     bool *is_proven, tc_error *err)
{
    TC_TRY(open_segment(reader, entry, err));
    const size_t last = find_last_column(reader);
    const size_t step = TC_MAX(
        TC_MIN(tc_schema_batch_rows(&reader->reader.table->table.schema, reader->reader.context) /
                   TC_PAGE_ROWS,
               COMPARED_PAGES),
        1);
    *is_proven = last < reader->key->count;
    /* Each step also takes the first page of the next, for the neighbours across their border. */
    for (size_t row = 0; *is_proven && row < entry->rows; row += step * TC_PAGE_ROWS) {
        reader->first_row = (uint32_t)row;
        TC_TRY(begin_pages(reader, step + 1, &reader->page, err));
        TC_TRY(compare_neighbours(reader, last, is_proven, err));
    }
    return TC_OK;
}
