/* A table of Parquet files as a source of batches. A position is a task: a row group, or part of a
 * large one. A cursor has its own file open, and reads only the wanted columns' chunks, a page at a
 * time and only where the statistics allow a match. So what it holds depends on the size of pages,
 * and not on that of row groups or files. Where even that is much, fewer cursors get work. */
#include "base/parallel.h"
#include "formats/parquet/decode/chunk_reader.h"
#include "formats/parquet/tasks.h"
#include "functions/expr/evaluator.h"
#include "objects/location.h"

/* The cursors together may hold this part of the budget. */
#define MEMORY_SHARE 3
#define FILE_STEP_BYTES ((size_t)32 << 10)
#define MOST_OBJECT_STEP_BYTES ((size_t)8 << 20)
#define MOST_REQUESTS 8

typedef struct {
    tc_source source;
    tc_context *context;
    const tc_parquet_table *table;
    tc_scan_request request;
    tc_parquet_task_list tasks;
    atomic_size_t next_task;
    atomic_size_t working; /* cursors that have asked for work, and still live */
    size_t most_working;
    size_t batch_rows;
} scan;

typedef struct {
    tc_parquet_chunk_reader reader;
    tc_input_reader object; /* its own, so that columns download at the same time */
    bool gives_nulls;       /* it is absent, or a probe cannot read it */
    /* Where the file's type is not the table's. */
    tc_program program;
    tc_evaluator *cast;
    tc_builder made;
} column_scan;

typedef struct {
    tc_cursor cursor;
    scan *scan;
    bool has_asked, may_work;
    tc_parquet_decompressor decompressor;
    tc_parquet_file file;
    const tc_parquet_task *task;
    tc_parquet_row_list ranges; /* of the task; reading moves their starts */
    size_t range;
    bool is_in_range; /* the readers have reached it */
    size_t batch_rows;
    tc_batch batch;
    column_scan columns[];
} cursor;

static const tc_parquet_column *column_of(const cursor *self, size_t i)
{
    return &self->file.columns[self->scan->request.columns[i]];
}

static tc_status place(const cursor *self, size_t i, tc_status status, tc_error *err)
{
    if (status != TC_OK && status != TC_ERR_CANCELLED)
        tc_error_place(err, "%s, row group %zu, column %s", self->file.input->path,
                       self->task->group + 1, column_of(self, i)->name);
    return status;
}

static void close_file(cursor *self)
{
    for (column_scan *at = self->columns; at < self->columns + self->batch.width; at++) {
        tc_input_reader_close(&at->object);
        tc_evaluator_destroy(at->cast);
        at->cast = NULL;
    }
    tc_parquet_file_close(&self->file);
}

static tc_status prepare_column(cursor *self, size_t i, tc_error *err)
{
    const scan *all = self->scan;
    const tc_parquet_column *column = column_of(self, i);
    const tc_type wanted = all->source.schema->fields[i].type;
    column_scan *own = &self->columns[i];
    const bool is_object = tc_location_is_object(self->file.input->path);
    const size_t affordable = tc_context_work_bytes(all->context) / self->batch.width;
    own->reader.pages.file = is_object ? &own->object : &self->file.reader;
    own->reader.pages.step = TC_MIN(
        affordable, is_object && !all->request.is_probe ? MOST_OBJECT_STEP_BYTES : FILE_STEP_BYTES);
    if (column->unreadable && !column->is_absent && !all->request.is_probe) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "column \"%s\" of %s is %s, which cannot be read", column->name,
                        self->file.input->path, column->unreadable);
        tc_error_hint(err, "leave it out with SELECT * EXCLUDE, or list the others with --columns");
        return TC_ERR_DATA;
    }
    if (column->unreadable || tc_type_equal(column->type, wanted))
        return TC_OK;
    const tc_expr_maker maker = {all->context, &self->file.arena, err, 0};
    const tc_expr *cast = tc_expr_cast(maker, tc_expr_column(maker, 0, column->type), wanted);
    if (!cast)
        return err->status;
    TC_TRY(tc_program_compile(&cast, 1, &self->file.arena, &own->program, err));
    return tc_evaluator_create(all->context, &own->program, all->batch_rows, &own->cast, err);
}

static tc_status open_file(cursor *self, const tc_parquet_table_file *listed, tc_error *err)
{
    const tc_parquet_footer *footer = &self->file.footer;
    close_file(self);
    TC_TRY(tc_parquet_file_open(&self->file, &listed->input, listed->footer, err));
    bool is_same = footer->group_count == listed->group_count;
    for (size_t i = 0; is_same && i < footer->group_count; i++)
        is_same = footer->groups[i].rows == listed->group_rows[i];
    if (!is_same)
        return tc_input_fail_changed(&listed->input, err);
    /* Whether a column may be absent was decided when the table was opened. */
    TC_TRY(tc_parquet_file_match(&self->file, &self->scan->table->table.schema, true, err));
    for (size_t i = 0; i < self->batch.width; i++)
        TC_TRY(prepare_column(self, i, err));
    return TC_OK;
}

static tc_status start_group(cursor *self, tc_error *err)
{
    const uint64_t rows = self->file.footer.groups[self->task->group].rows;
    uint64_t row_bytes = 1;
    TC_TRY(tc_parquet_file_choose_group(&self->file, self->task->group, err));
    for (size_t i = 0; i < self->batch.width; i++) {
        const tc_parquet_column *column = column_of(self, i);
        self->columns[i].gives_nulls = column->unreadable;
        if (column->unreadable)
            continue;
        const tc_parquet_chunk *chunk = &self->file.chunks[column->leaf];
        tc_parquet_chunk_reader_start(&self->columns[i].reader, self->file.input, column, chunk,
                                      rows);
        row_bytes += TC_MIN(chunk->uncompressed_bytes / rows, UINT32_MAX);
        if (column->is_list)
            row_bytes += TC_MIN(chunk->values / rows, UINT32_MAX) * 2 *
                         tc_type_of(column->value_type)->width;
    }
    const size_t affordable = tc_context_work_bytes(self->scan->context) / row_bytes;
    self->batch_rows = TC_MIN(self->scan->batch_rows, TC_MAX(affordable, 1));
    return TC_OK;
}

static tc_status prefetch_lane(void *argument, unsigned lane, tc_error *err)
{
    cursor *self = argument;
    for (size_t i = lane; i < self->batch.width; i += MOST_REQUESTS)
        if (!self->columns[i].gives_nulls)
            TC_TRY(tc_parquet_pages_prefetch(&self->columns[i].reader.pages, err));
    return TC_OK;
}

static tc_status start_task(cursor *self, const tc_parquet_task *task, tc_error *err)
{
    const scan *all = self->scan;
    const tc_parquet_task *before = self->task;
    self->task = task;
    self->range = 0;
    if (!before || before->file != task->file)
        TC_TRY(open_file(self, task->file, err));
    if (!before || before->file != task->file || before->group != task->group)
        TC_TRY(start_group(self, err));
    const tc_status status =
        tc_parquet_prune(&self->file, task->group, &all->table->table.schema,
                         all->request.condition, task->rows, &self->ranges, err);
    if (status != TC_OK) {
        tc_error_place(err, "%s, row group %zu", task->file->input.path, task->group + 1);
        return status;
    }
    const tc_parquet_rows *first = self->ranges.items;
    if (self->ranges.count == 0 || self->batch.width < 2 ||
        first->end - first->first < task->file->group_rows[task->group] ||
        !tc_location_is_object(task->file->input.path))
        return TC_OK;
    return tc_parallel(all->context->memory, (unsigned)TC_MIN(self->batch.width, MOST_REQUESTS),
                       prefetch_lane, self, err);
}

static tc_status read_values(cursor *self, size_t i, tc_parquet_rows range, tc_error *err)
{
    column_scan *own = &self->columns[i];
    tc_vector *out = &self->batch.columns[i];
    if (!self->is_in_range)
        TC_TRY(tc_parquet_chunk_reader_seek(&own->reader, range.first, range.end, err));
    TC_TRY(tc_parquet_chunk_reader_read(&own->reader, self->batch.rows, out, err));
    if (own->cast) {
        TC_TRY(tc_evaluator_run(own->cast, &(tc_batch){self->batch.rows, 1, out}, &own->made, err));
        *out = own->made.batch.columns[0];
    }
    out->type = self->scan->source.schema->fields[i].type;
    return TC_OK;
}

static tc_status read_column(cursor *self, size_t i, tc_parquet_rows range, tc_error *err)
{
    column_scan *own = &self->columns[i];
    if (!own->gives_nulls) {
        const tc_status status = read_values(self, i, range, err);
        if (status != TC_ERR_DATA || !self->scan->request.is_probe ||
            err->sqlstate == TC_SQLSTATE_DATA_CORRUPTED)
            return status;
        own->gives_nulls = true;
    }
    tc_builder_clear(&own->made);
    TC_TRY(tc_builder_reserve(&own->made, self->batch.rows, err));
    for (size_t row = 0; row < self->batch.rows; row++)
        tc_builder_put_null(&own->made, 0, row);
    self->batch.columns[i] = own->made.batch.columns[0];
    return TC_OK;
}

static tc_status next(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    cursor *self = (cursor *)base;
    scan *all = self->scan;
    tc_counters *counters = &all->context->counters;
    *rows = NULL;
    if (!self->has_asked)
        self->may_work = all->working++ < all->most_working;
    self->has_asked = true;
    while (self->range == self->ranges.count) {
        const size_t task = self->may_work ? all->next_task++ : SIZE_MAX;
        if (task >= all->tasks.count)
            return TC_OK;
        base->position = task;
        TC_TRY(tc_context_check(all->context, err));
        TC_TRY(start_task(self, &all->tasks.items[task], err));
        counters->bytes_read += all->request.is_probe ? 0 : self->task->bytes;
    }
    tc_parquet_rows *range = &self->ranges.items[self->range];
    self->batch.rows = TC_MIN(range->end - range->first, self->batch_rows);
    for (size_t i = 0; i < self->batch.width; i++)
        TC_TRY(place(self, i, read_column(self, i, *range, err), err));
    range->first += self->batch.rows;
    self->is_in_range = range->first < range->end;
    self->range += !self->is_in_range;
    counters->rows_scanned += all->request.is_probe ? 0 : self->batch.rows;
    *rows = &self->batch;
    return TC_OK;
}

const char *tc_parquet_path_of_batch(const tc_cursor *base)
{
    return ((const cursor *)base)->task->file->input.path;
}

static void destroy_cursor(tc_cursor *base)
{
    cursor *self = (cursor *)base;
    self->scan->working -= self->has_asked;
    close_file(self);
    for (column_scan *at = self->columns; at < self->columns + self->batch.width; at++) {
        tc_parquet_chunk_reader_release(&at->reader);
        tc_builder_release(&at->made);
    }
    tc_parquet_decompressor_release(&self->decompressor);
    tc_free(self->ranges.items);
    tc_free(self->batch.columns);
    tc_free(self);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    scan *all = (scan *)source;
    tc_memory *memory = all->context->memory;
    const size_t width = source->schema->count;
    *out = NULL;
    cursor *self = tc_alloc_zeroed(memory, 1, sizeof *self + width * sizeof(column_scan), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->cursor = (tc_cursor){.next = next, .destroy = destroy_cursor};
    self->scan = all;
    self->decompressor.memory = memory;
    self->file = tc_parquet_file_closed(all->context);
    self->batch.columns = tc_alloc(memory, width, sizeof *self->batch.columns, err);
    tc_status status = self->batch.columns ? TC_OK : TC_ERR_MEMORY;
    for (; status == TC_OK && self->batch.width < width; self->batch.width++) {
        column_scan *own = &self->columns[self->batch.width];
        own->object = self->file.reader;
        tc_parquet_chunk_reader_init(&own->reader,
                                     (tc_parquet_pages){.decompressor = &self->decompressor});
        status = tc_builder_init(&own->made, memory,
                                 &(tc_schema){1, &source->schema->fields[self->batch.width]}, err);
    }
    if (status == TC_OK)
        *out = &self->cursor;
    else
        destroy_cursor(&self->cursor);
    return status;
}

static void destroy_scan(tc_source *source)
{
    tc_free(((scan *)source)->tasks.items);
    tc_free(source);
}

tc_status tc_parquet_table_scan(const tc_table *table, tc_context *context,
                                const tc_scan_request *request, const bool *is_skipped,
                                tc_source **out, tc_error *err)
{
    scan *self = tc_alloc(context->memory, 1, sizeof *self, err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (scan){
        .source = {.open_cursor = open_cursor, .destroy = destroy_scan, .schema = request->schema},
        .context = context,
        .table = (const tc_parquet_table *)table,
        .request = *request,
        .batch_rows = tc_schema_batch_rows(request->schema, context)};
    const tc_status status =
        tc_parquet_tasks_plan(self->table, context, request, is_skipped, &self->tasks, err);
    if (status != TC_OK) {
        destroy_scan(&self->source);
        return status;
    }
    uint64_t cursor_bytes = 1;
    for (size_t i = 0; i < request->column_count; i++)
        cursor_bytes += TC_MIN(self->table->page_bytes[request->columns[i]], UINT32_MAX);
    self->most_working = TC_MAX(tc_memory_limit(context->memory) / MEMORY_SHARE / cursor_bytes, 1);
    self->source.position_limit = self->tasks.count + 1;
    for (size_t i = 0; !request->is_probe && i < self->tasks.count; i++)
        context->counters.bytes_to_read += self->tasks.items[i].bytes;
    *out = &self->source;
    return TC_OK;
}
