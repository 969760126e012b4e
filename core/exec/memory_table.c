#include "exec/memory_table.h"

typedef struct {
    tc_table table;
    tc_spool *spool;
    const tc_batch *batch;
} rows_table;

typedef struct {
    tc_source base;
    tc_memory *memory;
    const uint32_t *columns; /* NULL for all */
    tc_source *spooled;      /* NULL if the rows are those of the batch */
    const tc_batch *batch;
    _Atomic uint64_t claimed;
} rows_source;

typedef struct {
    tc_cursor base;
    rows_source *source;
    tc_cursor *spooled;
    tc_batch rows;
    tc_vector vectors[];
} rows_cursor;

static tc_status next(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    rows_cursor *self = (rows_cursor *)cursor;
    rows_source *source = self->source;
    const tc_batch *whole = source->batch;
    size_t first = 0;
    *rows = NULL;
    if (self->spooled) {
        TC_TRY(self->spooled->next(self->spooled, &whole, err));
        cursor->position = self->spooled->position;
        self->rows.rows = whole ? whole->rows : 0;
    } else {
        cursor->position = source->claimed++;
        first = TC_MIN(cursor->position * TC_BATCH_ROWS, whole->rows);
        self->rows.rows = TC_MIN(whole->rows - first, TC_BATCH_ROWS);
    }
    if (!whole || self->rows.rows == 0)
        return TC_OK;
    for (size_t i = 0; i < self->rows.width; i++)
        self->vectors[i] =
            tc_vector_from(&whole->columns[source->columns ? source->columns[i] : i], first);
    *rows = &self->rows;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    tc_cursor_destroy(((rows_cursor *)cursor)->spooled);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    rows_source *source = (rows_source *)base;
    const size_t width = base->schema->count;
    tc_cursor *spooled = NULL;
    *out = NULL;
    if (source->spooled)
        TC_TRY(source->spooled->open_cursor(source->spooled, &spooled, err));
    rows_cursor *self = tc_alloc(source->memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    if (!self) {
        tc_cursor_destroy(spooled);
        return TC_ERR_MEMORY;
    }
    *self = (rows_cursor){{next, destroy_cursor, 0}, source, spooled, {0, width, self->vectors}};
    *out = &self->base;
    return TC_OK;
}

static void destroy_source(tc_source *base)
{
    tc_source_destroy(((rows_source *)base)->spooled);
    tc_free(base);
}

static tc_status scan(const tc_table *base, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    const rows_table *table = (const rows_table *)base;
    tc_source *spooled = NULL;
    *out = NULL;
    if (!table->spool && !table->batch)
        return tc_fail(err, TC_ERR_QUERY, "a subquery in an expression cannot read \"%s\"",
                       base->name);
    if (table->spool)
        TC_TRY(tc_spool_open(table->spool, 0, tc_spool_rows(table->spool), false, &spooled, err));
    rows_source *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self) {
        tc_source_destroy(spooled);
        return TC_ERR_MEMORY;
    }
    const uint64_t positions =
        spooled ? spooled->position_limit : table->batch->rows / TC_BATCH_ROWS + 1;
    *self = (rows_source){{open_cursor, destroy_source, request->schema, positions, false},
                          context->memory,
                          request->columns,
                          spooled,
                          .batch = table->batch};
    *out = &self->base;
    return TC_OK;
}

static tc_status encode(const tc_table *table, tc_buffer *out, tc_error *err)
{
    (void)out;
    return tc_fail(err, TC_ERR_QUERY, "workers cannot read \"%s\"", table->name);
}

static const tc_plan *scan_rows(tc_expr_maker maker, const char *name, tc_schema schema,
                                uint64_t bytes, tc_spool *spool, const tc_batch *batch)
{
    static const tc_table_methods methods = {.scan = scan, .encode = encode};
    rows_table *table = tc_arena_alloc(maker.arena, 1, sizeof *table, maker.err);
    if (!table)
        return NULL;
    *table = (rows_table){{&methods, .name = name, .schema = schema, .reach = TC_REACH_PRIVATE,
                           .has_final_types = true, .bytes = bytes},
                          spool,
                          batch};
    return tc_plan_scan_all(maker, &table->table);
}

const tc_plan *tc_plan_scan_spool(tc_expr_maker maker, const char *name, tc_spool *spool)
{
    const tc_schema *schema = tc_spool_schema(spool);
    return scan_rows(maker, name, *schema, tc_spool_rows(spool) * tc_schema_row_bytes(schema),
                     spool, NULL);
}

const tc_plan *tc_plan_scan_stream(tc_expr_maker maker, const char *name, tc_schema schema,
                                   tc_spool *spool)
{
    return scan_rows(maker, name, schema, TC_ENDLESS_BYTES, spool, NULL);
}

const tc_plan *tc_plan_scan_batch(tc_expr_maker maker, const char *name, tc_schema schema,
                                  const tc_batch *batch)
{
    return scan_rows(maker, name, schema, batch->rows * tc_schema_row_bytes(&schema), NULL, batch);
}
