/* Parquet stores only the values that are not NULL. Beside them a page has a definition level for
 * each cell, which says whether it is NULL, or in a list whether the list is NULL or empty. A list
 * also has repetition levels, of which 0 starts a row. So values are decoded side by side, and then
 * spread out over their cells.
 *
 * A chunk's dictionary is converted and checked once, and its rows then only copy an entry. Long
 * strings borrow from the dictionary or the page, and are copied only when a vector outlives the
 * page. Everything grows with what has been decoded, and never with a count that a header claims.
 */
#include "formats/parquet/decode/chunk_reader.h"

#include "base/vectorized.h"
#include "data/types/array.h"
#include "formats/parquet/decode/conversion.h"

static tc_memory *memory_of(const tc_parquet_chunk_reader *self)
{
    return self->strings.memory;
}

static size_t value_width(const tc_parquet_chunk_reader *self)
{
    return tc_type_of(self->column->value_type)->width;
}

static tc_status fail_levels(tc_error *err)
{
    return tc_parquet_fail_damaged("the levels of a page are malformed, or too few", err);
}

static void clear_cells(tc_parquet_cells *cells)
{
    cells->count = cells->kept = 0;
    cells->has_nulls = false;
}

static tc_status reserve_cells(tc_memory *memory, tc_parquet_cells *cells, size_t more,
                               size_t width, tc_error *err)
{
    const size_t count = TC_MAX(cells->count + more, 1);
    TC_TRY(tc_grow(memory, &cells->values, &cells->value_bytes, count * width, 1, err));
    return tc_grow(memory, &cells->nulls, &cells->null_bytes, count, 1, err);
}

/* The flags of the cells that come next. */
static uint8_t *start_nulls(tc_parquet_cells *cells)
{
    if (!cells->has_nulls)
        memset(cells->nulls, 0, cells->count);
    cells->has_nulls = true;
    return cells->nulls + cells->count;
}

void tc_parquet_chunk_reader_init(tc_parquet_chunk_reader *reader, tc_parquet_pages pages)
{
    tc_memory *memory = pages.decompressor->memory;
    *reader = (tc_parquet_chunk_reader){.pages = pages,
                                        .chunk_arena.memory = memory,
                                        .values.previous.memory = memory,
                                        .strings.memory = memory};
}

void tc_parquet_chunk_reader_release(tc_parquet_chunk_reader *reader)
{
    const tc_parquet_cells *all[] = {&reader->dictionary, &reader->cells, &reader->elements};
    for (size_t i = 0; i < TC_COUNT(all); i++) {
        tc_free(all[i]->values);
        tc_free(all[i]->nulls);
    }
    tc_parquet_pages_release(&reader->pages);
    tc_arena_release(&reader->chunk_arena);
    tc_arena_release(&reader->strings);
    tc_buffer_release(&reader->values.previous);
    tc_free(reader->levels);
}

static void drop_page(tc_parquet_chunk_reader *self)
{
    self->page_left = self->level_at = self->level_count = 0;
}

void tc_parquet_chunk_reader_start(tc_parquet_chunk_reader *reader, const tc_input *input,
                                   const tc_parquet_column *column, const tc_parquet_chunk *chunk,
                                   uint64_t rows)
{
    tc_parquet_pages_start(&reader->pages, input, chunk);
    tc_arena_clear(&reader->chunk_arena);
    clear_cells(&reader->dictionary);
    drop_page(reader);
    reader->column = column;
    reader->chunk = chunk;
    reader->row = 0;
    reader->rows = rows;
    reader->has_dictionary = reader->has_locations = false;
}

TC_VECTORIZED(find_greatest, (const uint32_t *numbers, size_t count, uint32_t *out),
              (numbers, count, out))
{
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++)
        greatest = TC_MAX(greatest, numbers[i]);
    *out = greatest;
}

/* Runs of one index are filled in, without a list of indexes, until packed ones come. */
static tc_status look_up(tc_parquet_chunk_reader *self, size_t count, char *out, tc_error *err)
{
    const size_t width = value_width(self);
    const char *entries = self->dictionary.values;
    uint32_t indexes[TC_PARQUET_STEP], greatest;
    for (size_t step; count > 0; count -= step, out += step * width) {
        const size_t run = tc_rle_take_run(&self->values.runs, count, &greatest);
        step = run > 0 ? run : count;
        if (run == 0 && !tc_rle_read(&self->values.runs, count, indexes))
            return tc_parquet_fail_values(err);
        if (run == 0)
            find_greatest(indexes, count, &greatest);
        if (greatest >= self->dictionary.count)
            return tc_parquet_fail_damaged("an index lies outside its dictionary", err);
        if (run > 0)
            tc_values_fill(entries + greatest * width, width, run, out);
        else
            tc_values_pick(entries, width, indexes, count, out);
    }
    return TC_OK;
}

/* At most TC_PARQUET_STEP. */
static tc_status read_values(tc_parquet_chunk_reader *self, size_t count, tc_arena *arena,
                             void *out, tc_error *err)
{
    tc_string physical[TC_PARQUET_STEP];
    if (count == 0)
        return TC_OK;
    if (tc_parquet_values_are_indexes(&self->values))
        return look_up(self, count, out, err);
    void *from = tc_parquet_converts_in_place(self->column) ? out : physical;
    TC_TRY(tc_parquet_values_read(&self->values, count, arena, from, err));
    return tc_parquet_convert(self->column, from, count, arena, out, err);
}

/* Before the page goes. */
static tc_status keep_strings(tc_parquet_chunk_reader *self, tc_parquet_cells *cells,
                              tc_arena *arena, tc_error *err)
{
    const size_t first = cells->kept;
    cells->kept = cells->count;
    if (first == cells->count || !tc_type_is_variable(self->column->value_type) ||
        tc_parquet_values_are_indexes(&self->values))
        return TC_OK;
    return tc_strings_keep((tc_string *)cells->values + first, cells->count - first, arena, err);
}

static tc_status load_dictionary(tc_parquet_chunk_reader *self,
                                 const tc_parquet_page_header *header, tc_error *err)
{
    tc_parquet_cells *entries = &self->dictionary;
    const size_t width = value_width(self);
    tc_byte_range levels, body;
    if (self->has_dictionary ||
        (header->encoding != TC_PARQUET_PLAIN && header->encoding != TC_PARQUET_PLAIN_DICTIONARY))
        return tc_parquet_fail_damaged("a dictionary is malformed", err);
    self->has_dictionary = true;
    TC_TRY(tc_parquet_pages_load(&self->pages, header, &levels, &body, err));
    TC_TRY(tc_parquet_values_open(&self->values, self->column, TC_PARQUET_PLAIN, body, err));
    while (entries->count < header->values) {
        const size_t step = TC_MIN(header->values - entries->count, TC_PARQUET_STEP);
        TC_TRY(reserve_cells(memory_of(self), entries, step, width, err));
        TC_TRY(read_values(self, step, &self->chunk_arena, entries->values + entries->count * width,
                           err));
        entries->count += step;
    }
    return keep_strings(self, entries, &self->chunk_arena, err);
}

/* Takes one kind of levels off the start of a page of version 1. */
static bool take_levels(tc_byte_range *body, int64_t encoding, unsigned width, uint64_t count,
                        tc_rle_decoder *out)
{
    tc_byte_range bytes;
    if (width == 0)
        return true;
    if (encoding == TC_PARQUET_RLE && tc_range_take_counted(body, &bytes))
        *out = tc_rle_open(bytes, width);
    else if (encoding == TC_PARQUET_BIT_PACKED &&
             tc_range_take(body, (count * width + 7) / 8, &bytes))
        *out = tc_rle_open_packed(bytes, width, true);
    else
        return false;
    return true;
}

static tc_status load_page(tc_parquet_chunk_reader *self, const tc_parquet_page_header *header,
                           tc_error *err)
{
    const tc_parquet_column *column = self->column;
    const unsigned width = TC_MIN(column->value_level, 2); /* the bits of a level up to 3 */
    tc_byte_range levels, body;
    TC_TRY(tc_parquet_pages_load(&self->pages, header, &levels, &body, err));
    if (header->type == TC_PARQUET_DATA_PAGE_V2) {
        const uint8_t *middle = levels.at + header->repetition_bytes;
        self->repetitions = tc_rle_open((tc_byte_range){levels.at, middle}, column->is_list);
        self->definitions = tc_rle_open((tc_byte_range){middle, levels.end}, width);
    } else if (!take_levels(&body, header->repetition_encoding, column->is_list, header->values,
                            &self->repetitions) ||
               !take_levels(&body, header->definition_encoding, width, header->values,
                            &self->definitions)) {
        return fail_levels(err);
    }
    self->page_left = header->values;
    return tc_parquet_values_open(&self->values, column, header->encoding, body, err);
}

/* Goes on by one page of any kind. A flat page that ends by row `first` is not loaded. */
static tc_status turn_page(tc_parquet_chunk_reader *self, uint64_t first, tc_error *err)
{
    tc_parquet_page_header header;
    TC_TRY(tc_context_check(self->pages.file->context, err));
    TC_TRY(tc_parquet_pages_next(&self->pages, &header, err));
    if (header.type == TC_PARQUET_DICTIONARY_PAGE)
        return load_dictionary(self, &header, err);
    if (header.type != TC_PARQUET_DATA_PAGE && header.type != TC_PARQUET_DATA_PAGE_V2)
        return TC_OK;
    if (self->column->is_list)
        return load_page(self, &header, err);
    if (header.values > self->rows - self->row)
        return tc_parquet_fail_damaged("a page has more rows than its row group", err);
    if (self->row + header.values > first)
        return load_page(self, &header, err);
    self->row += header.values;
    return TC_OK;
}

/* Moves `present` values to the cells that are not NULL, from the last on. */
static inline void spread(char *values, size_t width, const uint8_t *nulls, size_t count,
                          size_t present)
{
    while (count > present) {
        if (nulls[--count])
            memset(values + count * width, 0, width);
        else
            memcpy(values + count * width, values + --present * width, width);
    }
}

/* Appends up to TC_PARQUET_STEP cells. Without `levels` none is NULL. */
static tc_status add_cells(tc_parquet_chunk_reader *self, const uint32_t *levels, size_t count,
                           tc_parquet_cells *cells, tc_error *err)
{
    const size_t width = value_width(self);
    const uint32_t value_level = self->column->value_level;
    char *values = cells->values + cells->count * width;
    size_t present = levels ? 0 : count;
    uint32_t greatest = 0;
    for (size_t i = 0; levels && i < count; i++) {
        present += levels[i] == value_level;
        greatest = TC_MAX(greatest, levels[i]);
    }
    if (greatest > value_level)
        return fail_levels(err);
    TC_TRY(read_values(self, present, &self->strings, values, err));
    if (levels && present < count) {
        uint8_t *nulls = start_nulls(cells);
        for (size_t i = 0; i < count; i++)
            nulls[i] = levels[i] != value_level;
        TC_BY_WIDTH(width, spread(values, WIDTH, nulls, count, present));
    } else if (cells->has_nulls) {
        memset(cells->nulls + cells->count, 0, count);
    }
    cells->count += count;
    return TC_OK;
}

static tc_status read_flat(tc_parquet_chunk_reader *self, size_t rows, tc_error *err)
{
    tc_parquet_cells *cells = &self->cells;
    uint32_t levels[TC_PARQUET_STEP];
    while (cells->count < rows) {
        if (self->page_left == 0) {
            TC_TRY(keep_strings(self, cells, &self->strings, err));
            TC_TRY(turn_page(self, self->row, err));
            continue;
        }
        const size_t step = TC_MIN(TC_MIN(rows - cells->count, self->page_left), TC_PARQUET_STEP);
        uint32_t level = 1;
        tc_rle_decoder ahead = self->definitions;
        const bool is_full = self->column->value_level == 0 ||
                             (tc_rle_take_run(&ahead, step, &level) == step && level == 1);
        if (is_full)
            self->definitions = ahead;
        else if (!tc_rle_read(&self->definitions, step, levels))
            return fail_levels(err);
        TC_TRY(add_cells(self, is_full ? NULL : levels, step, cells, err));
        self->page_left -= step;
        self->row += step;
    }
    return TC_OK;
}

/* Leaves none only at the end of the chunk. */
static tc_status decode_levels(tc_parquet_chunk_reader *self, tc_error *err)
{
    if (self->level_at < self->level_count)
        return TC_OK;
    while (self->page_left == 0 && self->pages.at < self->pages.end) {
        TC_TRY(keep_strings(self, &self->elements, &self->strings, err));
        TC_TRY(turn_page(self, self->row, err));
    }
    self->level_at = 0;
    self->level_count = TC_MIN(self->page_left, TC_PARQUET_STEP);
    self->page_left -= self->level_count;
    return tc_rle_read(&self->definitions, self->level_count, self->levels) &&
                   tc_rle_read(&self->repetitions, self->level_count,
                               self->levels + TC_PARQUET_STEP)
               ? TC_OK
               : fail_levels(err);
}

/* Takes the decoded levels that belong to the first `rows` rows, and reads their elements. Until
 * the arrays are made, a row's cell counts its elements. */
static tc_status add_elements(tc_parquet_chunk_reader *self, size_t rows, tc_error *err)
{
    tc_parquet_cells *lists = &self->cells;
    tc_string *sizes = (tc_string *)lists->values;
    uint32_t levels[TC_PARQUET_STEP];
    size_t count = 0;
    for (; self->level_at < self->level_count; self->level_at++) {
        const uint32_t level = self->levels[self->level_at];
        if (self->levels[TC_PARQUET_STEP + self->level_at] == 0) {
            if (lists->count == rows)
                break;
            *start_nulls(lists) = level < self->column->list_level;
            sizes[lists->count++] = (tc_string){.words = {0, 0}};
        } else if (lists->count == 0 || sizes[lists->count - 1].words[0] == 0 ||
                   level <= self->column->list_level) {
            return fail_levels(err);
        }
        if (level > self->column->list_level) {
            levels[count++] = level;
            sizes[lists->count - 1].words[0]++;
        }
    }
    if (sizes[lists->count - 1].words[0] * value_width(self) > TC_MAX_VALUE_BYTES)
        return tc_fail_value_size(self->column->type, err);
    TC_TRY(reserve_cells(memory_of(self), &self->elements, count, value_width(self), err));
    return add_cells(self, levels, count, &self->elements, err);
}

static tc_status make_arrays(tc_parquet_chunk_reader *self, tc_error *err)
{
    const tc_parquet_cells *elements = &self->elements;
    tc_vector rest = {self->column->value_type, elements->values,
                      elements->has_nulls ? elements->nulls : NULL};
    for (size_t i = 0; i < self->cells.count; i++) {
        tc_string *cell = (tc_string *)self->cells.values + i;
        const size_t size = cell->words[0];
        if (!self->cells.nulls[i])
            TC_TRY(tc_array_make(&rest, size, &self->strings, cell, err));
        rest = tc_vector_from(&rest, size);
    }
    return TC_OK;
}

static tc_status read_lists(tc_parquet_chunk_reader *self, size_t rows, tc_error *err)
{
    if (!self->levels &&
        !(self->levels = tc_alloc(memory_of(self), TC_PARQUET_STEP, 2 * sizeof *self->levels, err)))
        return TC_ERR_MEMORY;
    clear_cells(&self->elements);
    do {
        TC_TRY(decode_levels(self, err));
        if (self->level_count > 0)
            TC_TRY(add_elements(self, rows, err));
    } while (self->level_count > 0 && self->level_at == self->level_count);
    self->row += rows;
    if (self->cells.count < rows || (self->row == self->rows && self->level_count > 0))
        return tc_parquet_fail_damaged("a column does not have its row group's rows", err);
    return make_arrays(self, err);
}

tc_status tc_parquet_chunk_reader_read(tc_parquet_chunk_reader *reader, size_t rows, tc_vector *out,
                                       tc_error *err)
{
    tc_parquet_cells *cells = &reader->cells;
    const tc_type type = reader->column->type;
    tc_arena_clear(&reader->strings);
    clear_cells(cells);
    TC_TRY(reserve_cells(memory_of(reader), cells, rows, tc_type_of(type)->width, err));
    TC_TRY(reader->column->is_list ? read_lists(reader, rows, err) : read_flat(reader, rows, err));
    *out = (tc_vector){type, cells->values, cells->has_nulls ? cells->nulls : NULL};
    return TC_OK;
}

tc_status tc_parquet_read_extent(tc_input_reader *file, const tc_input *input,
                                 tc_parquet_extent extent, tc_arena *arena, tc_byte_range *out,
                                 tc_error *err)
{
    uint8_t *bytes = tc_arena_take(arena, extent.length, 1, err);
    if (!bytes)
        return TC_ERR_MEMORY;
    *out = (tc_byte_range){bytes, bytes + extent.length};
    return tc_input_read(file, input, extent.offset, (char *)bytes, extent.length, err);
}

static tc_status load_locations(tc_parquet_chunk_reader *self, tc_error *err)
{
    tc_parquet_pages *pages = &self->pages;
    tc_byte_range index;
    TC_TRY(tc_parquet_read_extent(pages->file, pages->input, self->chunk->offset_index,
                                  &self->chunk_arena, &index, err));
    self->has_locations = true;
    return tc_parquet_page_walk_open(&self->locations, index, self->chunk, self->rows)
               ? TC_OK
               : tc_parquet_fail_index(err);
}

/* Goes straight to the page that holds row `first`, unless it has been reached. */
static tc_status jump(tc_parquet_chunk_reader *self, uint64_t first, uint64_t end, tc_error *err)
{
    tc_parquet_pages *pages = &self->pages;
    tc_parquet_page_walk *walk = &self->locations;
    if (!self->has_locations) {
        TC_TRY(load_locations(self, err));
        pages->wanted_end = walk->next_offset;
        if (pages->at < walk->next_offset)
            TC_TRY(turn_page(self, self->row, err)); /* the dictionary */
    }
    while (walk->next_row <= first)
        if (!tc_parquet_page_walk_next(walk))
            return tc_parquet_fail_index(err);
    if (walk->offset >= pages->at && walk->first_row >= self->row) {
        drop_page(self);
        pages->at = walk->offset;
        self->row = walk->first_row;
    }
    tc_parquet_page_walk ahead = *walk;
    while (ahead.next_row < end)
        if (!tc_parquet_page_walk_next(&ahead))
            return tc_parquet_fail_index(err);
    pages->wanted_end = ahead.next_offset;
    return TC_OK;
}

tc_status tc_parquet_chunk_reader_seek(tc_parquet_chunk_reader *reader, uint64_t first,
                                       uint64_t end, tc_error *err)
{
    if (reader->chunk->offset_index.length > 0 && end - first < reader->rows)
        TC_TRY(jump(reader, first, end, err));
    while (reader->row < first) {
        const bool is_flat = !reader->column->is_list;
        tc_vector skipped;
        if (is_flat && reader->page_left <= first - reader->row) {
            reader->row += reader->page_left;
            drop_page(reader);
            TC_TRY(turn_page(reader, first, err));
        } else {
            TC_TRY(tc_context_check(reader->pages.file->context, err));
            TC_TRY(tc_parquet_chunk_reader_read(
                reader, TC_MIN(first - reader->row, TC_PARQUET_STEP), &skipped, err));
        }
    }
    return TC_OK;
}
