#include "formats/source/records.h"

#include "formats/csv/index.h"
#include "formats/json/objects.h"

void tc_records_init(tc_records *records, tc_context *context, tc_text_blocks *blocks,
                     const tc_read_options *options, size_t most_rows)
{
    *records =
        (tc_records){.context = context,
                     .blocks = blocks,
                     .isa = tc_isa_active(),
                     .most_rows = most_rows,
                     .pads_rows = options->pad_rows,
                     .keeps_empty_rows = options->keep_empty_rows,
                     .bad_rows = options->skip_bad_rows ? TC_BAD_ROWS_SKIP : TC_BAD_ROWS_FAIL};
    tc_text_block_init(&records->block, context);
}

void tc_records_release(tc_records *records)
{
    tc_text_block_release(&records->block);
    tc_free(records->marks);
    tc_free(records->regrouped);
    tc_json_objects_destroy(records->json);
    records->marks = records->regrouped = NULL;
    records->json = NULL;
}

/* Whether the cells between two marks are all empty. Those beyond the columns may be `""`. */
static bool is_empty(const tc_text_block *block, size_t after, size_t end, bool may_be_quoted)
{
    const char separator = block->input->layout.dialect.separator;
    for (size_t at = after + 1; at < end; at++) {
        const char *byte = block->text + at;
        if (may_be_quoted && byte[0] == '"' && byte[1] == '"' && byte[2] != '"')
            at++;
        else if (*byte != separator && !tc_csv_is_blank(*byte))
            return false;
    }
    return true;
}

/* The usual case: all rows have the same cells, so the marks are a grid as they stand. */
static size_t count_regular_rows(const tc_records *records, const tc_csv_index *index)
{
    const tc_text_block *block = &records->block;
    const tc_file_layout *layout = &block->input->layout;
    const char *text = block->text;
    const char newline = layout->dialect.newline, separator = layout->dialect.separator;
    const size_t stride = layout->stride, width = layout->width;
    const size_t rows = TC_MIN(index->count / stride, records->most_rows);
    const uint32_t *marks = records->marks, *last = marks + rows * stride;

    size_t newlines = index->newlines;
    for (const uint32_t *mark = last + 1; mark <= marks + index->count; mark++)
        newlines -= text[*mark] == newline;
    if (rows == 0 || newlines != rows || *last > index->flaw ||
        *last - marks[0] > TC_MAX_RECORD_BYTES)
        return 0;
    for (; marks < last; marks += stride) {
        const char *start = text + marks[0];
        if (start[0] != newline)
            return 0;
        if (((unsigned char)start[1] <= ' ' || start[1] == separator) &&
            is_empty(block, marks[0], marks[stride], false))
            return 0;
        if (stride > width && !is_empty(block, marks[width], marks[stride], true))
            return 0;
    }
    return text[*last] == newline ? rows : 0;
}

/* Whether the record between two marks is neither a row nor a mistake. */
static bool is_ignored(const tc_records *records, const uint32_t *row, const uint32_t *end)
{
    const tc_input *input = records->block.input;
    if (records->block.offset + *row >= input->size) /* after the last line's end */
        return true;
    return !(records->keeps_empty_rows && end - row >= input->layout.width) &&
           is_empty(&records->block, *row, *end, false);
}

/* Copies the marks of the good rows to a grid of their own, up to a row that must be reported. */
static void regroup(tc_records *records, const tc_csv_index *index, tc_grid *grid)
{
    tc_text_block *block = &records->block;
    const size_t width = block->input->layout.width;
    const size_t most_rows = TC_MIN(records->most_rows, records->regrouped_capacity / (width + 1));
    const uint32_t *row = records->marks;
    grid->marks = records->regrouped;
    grid->stride = width + 1;
    for (const uint32_t *end = row + 1;
         end <= records->marks + index->count && grid->rows < most_rows; end++) {
        if (block->text[*end] != block->input->layout.dialect.newline)
            continue;
        const size_t cells = (size_t)(end - row);
        if (*end > index->flaw || *end - *row - 1 > TC_MAX_RECORD_BYTES || cells > TC_MAX_ROW_CELLS)
            break;
        if (!is_ignored(records, row, end)) {
            if (cells < width ? records->pads_rows : is_empty(block, row[width], *end, true)) {
                uint32_t *out = records->regrouped + grid->rows++ * grid->stride;
                for (size_t i = 0; i <= width; i++)
                    out[i] = row[TC_MIN(i, cells)];
            } else if (records->bad_rows != TC_BAD_ROWS_FAIL) {
                records->rows_skipped++;
            } else {
                break;
            }
        }
        row = end;
    }
    block->begin = *row + 1;
}

static tc_status fail_cell_count(const tc_text_block *block, size_t length, tc_error *err)
{
    const tc_file_layout *layout = &block->input->layout;
    const char *text = block->text + block->begin;
    size_t cells = 0;
    for (size_t at = 0; at <= length; cells++)
        at += tc_csv_cell_end(layout->dialect, text + at, length - at) + 1;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                    "the row has %zu cell%s, but the %s has %u", cells, cells == 1 ? "" : "s",
                    layout->names ? "header" : "table", layout->width);
    const char *fix = "put quotes around a cell that holds the separator";
    if (cells == 1 && text[0] == '#')
        fix = "comments are passed over only above the rows, so take this one out";
    else if (cells < layout->width)
        fix = "read the missing cells as NULL with pad_rows => true or --pad-rows";
    else if (cells <= layout->width + layout->unused_names)
        fix = "keep the header's last columns with pad_rows => true or --pad-rows";
    else if (layout->width == 1)
        fix = "for one column with decimal commas, give separator => ';' or --separator ';'";
    tc_error_hint(err, "%s", fix);
    return TC_ERR_DATA;
}

static tc_status fail_quotes(const char *message, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT, "%s", message);
    tc_error_hint(err, "a cell that begins with a quote must end with one, and quotes inside it "
                       "are written twice");
    return TC_ERR_DATA;
}

/* Reports or skips the block's first record, which is no row. */
static tc_status reject_record(tc_records *records, size_t flaw, tc_error *err)
{
    tc_text_block *block = &records->block;
    const tc_dialect dialect = block->input->layout.dialect;
    const char *text = block->text + block->begin;
    tc_csv_state state = TC_CSV_START;
    const size_t length = tc_csv_record_end(dialect, text, block->end - block->begin - 1, &state);
    const bool is_flawed = flaw < block->begin + length;
    /* A stray quote may have swallowed good lines, which must not count as one bad row. */
    const tc_cell whole = tc_cell_trim((tc_cell){text, length, false});
    const bool is_one_row =
        length <= TC_MAX_RECORD_BYTES && !((is_flawed || state == TC_CSV_QUOTED) &&
                                           memchr(whole.text, dialect.newline, whole.length));
    if (records->bad_rows >= (is_one_row ? TC_BAD_ROWS_SKIP : TC_BAD_ROWS_IGNORE)) {
        records->rows_skipped++;
        block->begin += length + 1;
        return TC_OK;
    }
    tc_status status;
    const bool has_nul = memchr(text, 0, length) != NULL;
    records->can_skip_failure = is_one_row && !has_nul;
    if (has_nul)
        status = tc_fail_nul_bytes(err);
    else if (length > TC_MAX_RECORD_BYTES)
        status = tc_fail_long_record(err);
    else if (is_flawed)
        status = fail_quotes("a quoted cell goes on after its closing quote", err);
    else if (state == TC_CSV_QUOTED)
        status = fail_quotes("a quote is never closed", err);
    else
        status = fail_cell_count(block, length, err);
    tc_text_block_place(block, block->begin, NULL, err);
    return status;
}

static tc_status take_rows(tc_records *records, tc_grid *grid, tc_error *err)
{
    tc_text_block *block = &records->block;
    tc_memory *memory = records->context->memory;
    const tc_file_layout *layout = &block->input->layout;
    const size_t begin = block->begin;
    /* Always room for the longest row, so that what is a row does not depend on the budget. */
    const size_t wanted = TC_MAX(
        TC_MIN(records->most_rows * layout->stride, tc_text_block_bytes(records->context) / 4),
        TC_MAX_ROW_CELLS);
    TC_TRY(tc_grow(memory, &records->marks, &records->mark_capacity, 1 + wanted + TC_INDEX_SLACK,
                   sizeof(uint32_t), err));
    records->marks[0] = (uint32_t)begin - 1;
    const tc_csv_index index = tc_csv_index_text(records->isa, layout->dialect, block->text, begin,
                                                 block->end, records->marks + 1, wanted);
    *grid = (tc_grid){.input = block->input,
                      .text = block->text,
                      .marks = records->marks,
                      .rows = count_regular_rows(records, &index),
                      .stride = layout->stride,
                      .has_quotes = index.has_quotes,
                      .has_doubled_quotes = index.has_doubled_quotes,
                      .is_ascii = index.is_ascii};
    if (grid->rows > 0) {
        block->begin = grid->marks[grid->rows * grid->stride] + 1;
        return TC_OK;
    }
    TC_TRY(tc_grow(memory, &records->regrouped, &records->regrouped_capacity,
                   wanted + wanted / layout->stride, sizeof(uint32_t), err));
    regroup(records, &index, grid);
    return block->begin > begin ? TC_OK : reject_record(records, index.flaw, err);
}

tc_status tc_records_next(tc_records *records, tc_grid *grid, tc_error *err)
{
    tc_text_block *block = &records->block;
    for (grid->rows = 0; grid->rows == 0;) {
        if (block->begin < block->end) {
            TC_TRY(tc_input_is_delimited(block->input) ? take_rows(records, grid, err)
                                                       : tc_json_objects_take(records, grid, err));
            continue;
        }
        TC_TRY(tc_context_check(records->context, err));
        TC_TRY(tc_text_blocks_next(records->blocks, block, err));
        records->bytes_read += block->claimed;
        if (!block->input)
            break;
    }
    return TC_OK;
}
