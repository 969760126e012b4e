#include "api/arrow/table.h"

#include <inttypes.h>

#include "api/arrow/column.h"
#include "base/text/utf8.h"

typedef struct {
    tc_table base;
    tc_arena arena;
    const tc_arrow_column **columns;
    struct ArrowArray *batches; /* owned; none is empty */
    size_t batch_count, batch_capacity;
} arrow_table;

/* Rows of one record batch that are handed out at once. Its number is its position. */
typedef struct {
    const struct ArrowArray *batch;
    int64_t first;
    uint64_t table_row;
} slice;

typedef struct {
    tc_source base;
    const arrow_table *table;
    tc_context *context;
    const uint32_t *columns;
    size_t slice_rows;
    _Atomic uint64_t next;
    slice slices[];
} arrow_scan;

typedef struct {
    tc_cursor base;
    arrow_scan *scan;
    tc_arena converted;
    tc_batch rows;
    tc_vector vectors[];
} arrow_cursor;

static tc_status next_rows(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    arrow_cursor *cursor = (arrow_cursor *)base;
    arrow_scan *scan = cursor->scan;
    const uint64_t position = scan->next++;
    *rows = NULL;
    if (position >= scan->base.position_limit)
        return TC_OK;
    base->position = position;
    const slice *at = &scan->slices[position];
    cursor->rows.rows = TC_MIN((size_t)(at->batch->length - at->first), scan->slice_rows);
    tc_arena_clear(&cursor->converted);
    for (size_t i = 0; i < cursor->rows.width; i++) {
        const uint32_t column = scan->columns[i];
        size_t done;
        const tc_status status =
            tc_arrow_column_read(scan->table->columns[column], at->batch->children[column],
                                 at->batch->offset + at->first, cursor->rows.rows,
                                 &cursor->converted, &cursor->vectors[i], &done, err);
        if (status != TC_OK) {
            tc_error_place(err, "%s, row %" PRIu64 ", column %s", scan->table->base.name,
                           at->table_row + done + 1, scan->base.schema->fields[i].name);
            return status;
        }
    }
    scan->context->counters.rows_scanned += cursor->rows.rows;
    *rows = &cursor->rows;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_arena_release(&((arrow_cursor *)cursor)->converted);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    arrow_scan *scan = (arrow_scan *)source;
    const size_t width = source->schema->count;
    arrow_cursor *cursor =
        tc_alloc(scan->context->memory, 1, sizeof *cursor + width * sizeof(tc_vector), err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (arrow_cursor){.base = {.next = next_rows, .destroy = destroy_cursor},
                             .scan = scan,
                             .converted.memory = scan->context->memory,
                             .rows = {0, width, cursor->vectors}};
    *out = &cursor->base;
    return TC_OK;
}

static void destroy_scan(tc_source *source)
{
    tc_free(source);
}

/* A private table is never shared out, nor probed. */
static tc_status scan_table(const tc_table *base, tc_context *context,
                            const tc_scan_request *request, tc_source **out, tc_error *err)
{
    const arrow_table *table = (const arrow_table *)base;
    const size_t step = tc_schema_batch_rows(request->schema, context);
    size_t count = 0;
    for (size_t i = 0; i < table->batch_count; i++)
        count += ((size_t)table->batches[i].length + step - 1) / step;
    arrow_scan *scan = tc_alloc(context->memory, 1, sizeof *scan + count * sizeof(slice), err);
    if (!scan)
        return TC_ERR_MEMORY;
    *scan = (arrow_scan){{open_cursor, destroy_scan, request->schema, .position_limit = count},
                         table,
                         context,
                         request->columns,
                         .slice_rows = step};
    slice *next = scan->slices;
    uint64_t rows_before = 0;
    for (size_t i = 0; i < table->batch_count; i++) {
        const struct ArrowArray *batch = &table->batches[i];
        for (int64_t first = 0; first < batch->length; first += (int64_t)step)
            *next++ = (slice){batch, first, rows_before + (uint64_t)first};
        rows_before += (uint64_t)batch->length;
    }
    *out = &scan->base;
    return TC_OK;
}

static void destroy_table(tc_table *base)
{
    arrow_table *table = (arrow_table *)base;
    for (size_t i = 0; i < table->batch_count; i++)
        table->batches[i].release(&table->batches[i]);
    tc_free(table->batches);
    tc_arena_release(&table->arena);
    tc_free(table);
}

static tc_status copy_name(arrow_table *table, const char *name, const char **out, tc_error *err)
{
    const size_t length = strlen(name);
    if (!tc_utf8_is_valid(name, length))
        return tc_fail(err, TC_ERR_DATA, "a name is not UTF-8");
    return (*out = tc_arena_string(&table->arena, name, length, err)) ? TC_OK : TC_ERR_MEMORY;
}

static tc_status adopt_schema(arrow_table *table, const struct ArrowSchema *schema, tc_error *err)
{
    if (!schema->format || strcmp(schema->format, "+s") != 0) {
        tc_error_set(err, TC_ERR_DATA, "the stream holds a single column, not record batches");
        tc_error_hint(err, "put the column into a table or a data frame");
        return TC_ERR_DATA;
    }
    if (schema->n_children < 1 || schema->n_children > TC_MAX_COLUMNS || !schema->children)
        return tc_fail(err, TC_ERR_LIMIT, "a table has 1 to %d columns, not %" PRId64,
                       TC_MAX_COLUMNS, schema->n_children);
    const size_t count = (size_t)schema->n_children;
    tc_field *fields = tc_arena_alloc(&table->arena, count, sizeof *fields, err);
    table->columns = tc_arena_alloc(&table->arena, count, sizeof *table->columns, err);
    if (!fields || !table->columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const struct ArrowSchema *child = schema->children[i];
        TC_TRY(copy_name(table, child && child->name ? child->name : "", &fields[i].name, err));
        if (tc_arrow_column_create(child, &table->arena, &table->columns[i], err) != TC_OK) {
            tc_error_place(err, "%s, column %s", table->base.name, fields[i].name);
            return err->status;
        }
        fields[i].type = tc_arrow_column_type(table->columns[i]);
    }
    table->base.schema = (tc_schema){count, fields};
    return TC_OK;
}

static tc_status check_batch(const arrow_table *table, const struct ArrowArray *batch,
                             tc_error *err)
{
    const tc_schema *schema = &table->base.schema;
    int64_t end;
    if (batch->n_children != (int64_t)schema->count || !batch->children || batch->length < 0 ||
        batch->offset < 0 || __builtin_add_overflow(batch->offset, batch->length, &end))
        return tc_fail(err, TC_ERR_DATA, "a record batch does not match the stream's schema");
    if (batch->n_buffers > 0 && batch->buffers &&
        tc_arrow_has_nulls(batch, 0, (size_t)batch->length))
        return tc_fail(err, TC_ERR_DATA, "a record batch has a row that is NULL as a whole");
    for (size_t i = 0; i < schema->count; i++) {
        if (!tc_arrow_column_fits(table->columns[i], batch->children[i], end)) {
            tc_error_set(err, TC_ERR_DATA, "an Arrow array does not match the stream's schema");
            tc_error_place(err, "%s, column %s", table->base.name, schema->fields[i].name);
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

static tc_status fail_stream(struct ArrowArrayStream *stream, int code, tc_error *err)
{
    const char *reason = stream->get_last_error(stream);
    return tc_fail(err, TC_ERR_IO, "the Arrow stream failed: %s", reason ? reason : strerror(code));
}

static tc_status read_schema(arrow_table *table, struct ArrowArrayStream *stream, tc_error *err)
{
    struct ArrowSchema schema = {0};
    const int code = stream->get_schema(stream, &schema);
    if (code != 0)
        return fail_stream(stream, code, err);
    const tc_status status = adopt_schema(table, &schema, err);
    if (schema.release)
        schema.release(&schema);
    return status;
}

static tc_status read_batches(arrow_table *table, struct ArrowArrayStream *stream, tc_error *err)
{
    const size_t row_bytes = tc_schema_row_bytes(&table->base.schema);
    for (;;) {
        TC_TRY(tc_grow(table->arena.memory, &table->batches, &table->batch_capacity,
                       table->batch_count + 1, sizeof *table->batches, err));
        struct ArrowArray *batch = &table->batches[table->batch_count];
        *batch = (struct ArrowArray){0};
        const int code = stream->get_next(stream, batch);
        if (code != 0)
            return fail_stream(stream, code, err);
        if (!batch->release)
            return TC_OK;
        if (batch->length == 0) {
            batch->release(batch);
            continue;
        }
        table->batch_count++;
        TC_TRY(check_batch(table, batch, err));
        table->base.bytes += (uint64_t)batch->length * row_bytes;
    }
}

tc_status tc_arrow_table_open(tc_memory *memory, const char *name, struct ArrowArrayStream *stream,
                              tc_table **out, tc_error *err)
{
    static const tc_table_methods methods = {.scan = scan_table, .destroy = destroy_table};
    *out = NULL;
    if (!stream->release)
        return tc_fail(err, TC_ERR_USAGE, "the Arrow stream has been released");
    arrow_table *table = tc_alloc(memory, 1, sizeof *table, err);
    if (!table)
        return TC_ERR_MEMORY;
    *table =
        (arrow_table){{.methods = &methods, .reach = TC_REACH_PRIVATE, .has_final_types = true},
                      .arena.memory = memory};
    tc_status status = copy_name(table, name, &table->base.name, err);
    if (status == TC_OK)
        status = read_schema(table, stream, err);
    if (status == TC_OK)
        status = read_batches(table, stream, err);
    if (status == TC_OK)
        *out = &table->base;
    else
        destroy_table(&table->base);
    return status;
}
