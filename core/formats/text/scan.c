/* A table of text files as a source of batches. A position is a block. */
#include "formats/convert/convert.h"
#include "formats/infer/bad_rows.h"
#include "formats/text/table.h"
#include "objects/location.h"

#define PROBE_BLOCKS 64
#define PROBE_BLOCK_BYTES 4096
#define LEAST_SPLIT_BYTES ((uint64_t)2 << 20)
/* Enough to keep several requests in flight. */
#define LEAST_OBJECT_SPLIT_BYTES ((uint64_t)128 << 20)
/* A staged file that lies across two splits is decompressed or converted for both. */
#define LEAST_STAGED_FILES 8

typedef struct {
    tc_source source;
    tc_context *context;
    const tc_text_table *files;
    bool is_probe, skips_bad_rows;
    tc_text_blocks *blocks;
    /* The wanted columns. When bad rows are skipped, the others in which a cell can be bad follow,
     * so that every query sees the same rows. */
    uint32_t *columns;
    size_t wanted;
    tc_schema converted;
    tc_word_filter filter;
    tc_arena arena;
} scan;

typedef struct {
    tc_cursor cursor;
    scan *scan;
    tc_records records;
    tc_builder rows, good_rows;
    tc_batch result;
    uint8_t *bad_rows;
    uint32_t *picks;
    tc_grid grid; /* of the result */
} cursor;

static tc_conversion conversion_of(cursor *self, const tc_grid *grid, size_t i)
{
    const scan *all = self->scan;
    /* While the types are a guess, a cell that does not fit may be the guess's fault. */
    const bool may_skip =
        all->is_probe || (all->skips_bad_rows && all->files->table.has_final_types);
    return (tc_conversion){.grid = grid,
                           .column = all->columns[i],
                           .converter = &all->files->converters[all->columns[i]],
                           .markers = &all->files->options.na,
                           .zone = all->context->zone,
                           .isa = self->records.isa,
                           .out = &self->rows,
                           .out_column = i,
                           .bad_rows = may_skip ? self->bad_rows : NULL};
}

static void hint_skipping(const tc_text_table *files, tc_error *err)
{
    tc_bad_rows_hint(files->converters, files->profile, files->table.schema.count, err);
}

static tc_status fail_cell(cursor *self, const tc_grid *grid, size_t i, size_t row, tc_error *err)
{
    const tc_conversion job = conversion_of(self, grid, i);
    if (!self->scan->files->table.has_final_types && job.converter->type.id != TC_TYPE_STRING)
        return tc_retry_types(err);
    const char *name = self->scan->converted.fields[i].name;
    bool can_skip;
    const tc_status status = tc_fail_bad_cell(&job, row, name, &can_skip, err);
    if (can_skip)
        hint_skipping(self->scan->files, err);
    const uint32_t before = grid->marks[row * grid->stride + grid->input->cells[job.column]];
    tc_text_block_place(&self->records.block, (size_t)before + 1, name, err);
    return status;
}

/* Of several cells that do not fit, reports the one in the first row. */
static tc_status convert_columns(cursor *self, tc_grid *grid, tc_error *err)
{
    const scan *all = self->scan;
    size_t bad_column = SIZE_MAX;
    for (size_t i = 0; i < all->converted.count; i++) {
        const tc_conversion job = conversion_of(self, grid, i);
        size_t converted;
        TC_TRY(tc_convert(&job, &converted, err));
        if (converted < grid->rows) {
            grid->rows = converted;
            bad_column = i;
        }
        if (all->source.is_provisional && tc_convert_doubts_guess(&job, &all->filter))
            return tc_retry_types(err);
    }
    return bad_column == SIZE_MAX || all->is_probe
               ? TC_OK
               : fail_cell(self, grid, bad_column, grid->rows, err);
}

static tc_status make_batch(cursor *self, tc_grid *grid, tc_error *err)
{
    tc_builder_clear(&self->rows);
    TC_TRY(tc_builder_reserve(&self->rows, grid->rows, err));
    if (self->bad_rows)
        memset(self->bad_rows, 0, grid->rows);
    TC_TRY(convert_columns(self, grid, err));
    self->rows.batch.rows = grid->rows;
    self->result = self->rows.batch;
    if (self->bad_rows && memchr(self->bad_rows, 1, grid->rows)) {
        size_t count = 0;
        for (uint32_t row = 0; row < grid->rows; row++)
            if (!self->bad_rows[row])
                self->picks[count++] = row;
        self->records.rows_skipped += grid->rows - count;
        TC_TRY(tc_builder_select(&self->good_rows, &self->rows.batch, self->picks, count, err));
        self->result = self->good_rows.batch;
    }
    self->result.width = self->scan->wanted;
    return TC_OK;
}

static void count_progress(cursor *self)
{
    tc_counters *counters = &self->scan->context->counters;
    if (!self->scan->is_probe) {
        counters->rows_scanned += self->result.rows;
        counters->rows_skipped += self->records.rows_skipped;
        counters->bytes_read += self->records.bytes_read;
    }
    self->records.rows_skipped = self->records.bytes_read = 0;
}

static tc_status next(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    cursor *self = (cursor *)base;
    *rows = NULL;
    for (self->result.rows = 0; self->result.rows == 0;) {
        const tc_status status = tc_records_next(&self->records, &self->grid, err);
        base->position = self->records.block.position;
        if (status != TC_OK && self->records.can_skip_failure)
            hint_skipping(self->scan->files, err);
        TC_TRY(status);
        if (self->grid.rows == 0)
            break;
        TC_TRY(make_batch(self, &self->grid, err));
    }
    count_progress(self);
    if (self->result.rows > 0)
        *rows = &self->result;
    return TC_OK;
}

void tc_text_table_place_row(tc_cursor *base, size_t row, tc_error *err)
{
    cursor *self = (cursor *)base;
    const tc_grid *grid = &self->grid;
    if (self->result.rows < grid->rows)
        row = self->picks[row];
    /* In JSON only the values that an object has are marked, so the last one stands for it. */
    const uint32_t *marks = grid->marks + row * grid->stride;
    size_t at = (size_t)marks[0] + 1;
    for (size_t i = 0; !tc_input_is_delimited(grid->input) && i < grid->stride; i++)
        at = TC_MAX(at, marks[i]);
    tc_text_block_place(&self->records.block, at, NULL, err);
}

const char *tc_text_table_path_of_batch(const tc_cursor *base)
{
    return ((const cursor *)base)->grid.input->path;
}

static void destroy_cursor(tc_cursor *base)
{
    cursor *self = (cursor *)base;
    tc_records_release(&self->records);
    tc_builder_release(&self->rows);
    tc_builder_release(&self->good_rows);
    tc_free(self->bad_rows);
    tc_free(self->picks);
    tc_free(self);
}

static tc_status init_cursor(cursor *self, scan *all, tc_error *err)
{
    tc_memory *memory = all->context->memory;
    const size_t most_rows = tc_schema_batch_rows(&all->converted, all->context);
    self->cursor = (tc_cursor){.next = next, .destroy = destroy_cursor};
    self->scan = all;
    tc_records_init(&self->records, all->context, all->blocks, &all->files->options, most_rows);
    TC_TRY(tc_builder_init(&self->rows, memory, &all->converted, err));
    if (all->is_probe)
        self->records.bad_rows = TC_BAD_ROWS_IGNORE;
    else if (!all->skips_bad_rows)
        return TC_OK;
    TC_TRY(tc_builder_init(&self->good_rows, memory, &all->converted, err));
    self->bad_rows = tc_alloc(memory, most_rows, sizeof *self->bad_rows, err);
    self->picks = tc_alloc(memory, most_rows, sizeof *self->picks, err);
    return self->bad_rows && self->picks ? TC_OK : TC_ERR_MEMORY;
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    scan *all = (scan *)source;
    *out = NULL;
    cursor *self = tc_alloc_zeroed(all->context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    const tc_status status = init_cursor(self, all, err);
    if (status == TC_OK)
        *out = &self->cursor;
    else
        destroy_cursor(&self->cursor);
    return status;
}

static void destroy_scan(tc_source *source)
{
    scan *self = (scan *)source;
    tc_text_blocks_destroy(self->blocks);
    tc_arena_release(&self->arena);
    tc_free(self);
}

static tc_status choose_columns(scan *self, const tc_scan_request *request, tc_error *err)
{
    const tc_table *table = &self->files->table;
    bool *is_wanted = tc_arena_alloc(&self->arena, table->schema.count, sizeof *is_wanted, err);
    self->columns = tc_arena_alloc(&self->arena, table->schema.count, sizeof *self->columns, err);
    if (!is_wanted || !self->columns)
        return TC_ERR_MEMORY;
    size_t count = 0;
    for (; count < request->column_count; count++) {
        self->columns[count] = request->columns[count];
        is_wanted[request->columns[count]] = true;
    }
    for (uint32_t i = 0; self->skips_bad_rows && i < table->schema.count; i++)
        if (!is_wanted[i] && table->schema.fields[i].type.id != TC_TYPE_STRING)
            self->columns[count++] = i;
    return tc_schema_pick(&table->schema, self->columns, count, &self->arena, &self->converted,
                          err);
}

/* A copy of the inputs, in which those that are skipped have no rows. NULL on failure. */
static const tc_input *empty_skipped(scan *self, const bool *is_skipped, tc_error *err)
{
    tc_input *inputs = tc_arena_alloc(&self->arena, self->files->input_count, sizeof *inputs, err);
    for (size_t i = 0; inputs && i < self->files->input_count; i++) {
        inputs[i] = self->files->inputs[i];
        if (is_skipped[i])
            inputs[i].layout.start = inputs[i].size;
    }
    return inputs;
}

static tc_status open_blocks(scan *self, tc_split split, const bool *is_skipped, tc_error *err)
{
    const tc_text_table *files = self->files;
    tc_file_range range;
    TC_TRY(tc_shards_select(&files->table, files->shards, files->input_count, split, &range, err));
    tc_text_block_plan plan = {.inputs = files->inputs,
                               .input_count = range.end - range.first,
                               .options = &files->options,
                               .split = range.split,
                               .block_bytes = self->is_probe ? PROBE_BLOCK_BYTES
                                                             : tc_text_block_bytes(self->context),
                               .sample_blocks = self->is_probe ? PROBE_BLOCKS : 0,
                               .is_rough = self->is_probe};
    if (is_skipped && !(plan.inputs = empty_skipped(self, is_skipped, err)))
        return TC_ERR_MEMORY;
    plan.inputs += range.first;
    return tc_text_blocks_open(self->context, &plan, &self->blocks, err);
}

/* Beside numbers such as 1,5 the list '-99,9' may mean one marker, and would make every 9 NULL. */
static tc_status check_markers(const tc_text_table *files, tc_error *err)
{
    for (size_t i = 0; files->options.na.has_comma_between_digits && i < files->table.schema.count;
         i++) {
        if (files->converters[i].decimal == ',' && tc_type_is_number(files->converters[i].type)) {
            tc_error_set_as(
                err, TC_ERR_QUERY, TC_SQLSTATE_AMBIGUOUS_COLUMN,
                "%s has decimal commas, so a comma between digits in option na is ambiguous",
                files->table.name);
            tc_error_hint(
                err, "write a fraction with a point, '-99.9', and a list with spaces, '-99, 9'");
            return TC_ERR_QUERY;
        }
    }
    return TC_OK;
}

uint64_t tc_text_table_least_split_bytes(const tc_table *table)
{
    const tc_text_table *files = (const tc_text_table *)table;
    uint64_t least = LEAST_SPLIT_BYTES;
    for (size_t i = 0; i < files->input_count; i++) {
        const tc_input *input = &files->inputs[i];
        if (input->is_staged)
            least = TC_MAX(least, LEAST_STAGED_FILES * input->size);
        else if (tc_location_is_object(input->path))
            least = TC_MAX(least, LEAST_OBJECT_SPLIT_BYTES);
    }
    return least;
}

tc_status tc_text_table_scan(const tc_table *table, tc_context *context,
                             const tc_scan_request *request, const bool *is_skipped,
                             tc_source **out, tc_error *err)
{
    const tc_text_table *files = (const tc_text_table *)table;
    *out = NULL;
    TC_TRY(check_markers(files, err));
    scan *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (scan){
        .source = {.open_cursor = open_cursor, .destroy = destroy_scan, .schema = request->schema},
        .context = context,
        .files = files,
        .is_probe = request->is_probe,
        .skips_bad_rows = files->options.skip_bad_rows && !request->is_probe,
        .wanted = request->column_count,
        .arena.memory = context->memory};
    tc_status status = choose_columns(self, request, err);
    if (status == TC_OK)
        status = open_blocks(self, request->split, is_skipped, err);
    if (status != TC_OK) {
        destroy_scan(&self->source);
        return status;
    }
    tc_word_filter_init(&self->filter, &files->options.na);
    self->source.position_limit = tc_text_blocks_count(self->blocks) + 1;
    self->source.is_provisional = !table->has_final_types && !self->is_probe;
    if (!self->is_probe)
        context->counters.bytes_to_read += tc_text_blocks_bytes(self->blocks);
    for (size_t i = 0; !self->is_probe && request->split.index == 0 && i < self->wanted; i++) {
        const uint32_t column = self->columns[i];
        tc_converter_announce(&files->converters[column], &files->profile[column],
                              files->fields[column].name, &files->table.schema, context);
    }
    *out = &self->source;
    return TC_OK;
}
