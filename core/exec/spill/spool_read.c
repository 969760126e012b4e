#include <assert.h>

#include "data/batch/batch_codec.h"
#include "exec/spill/spool_state.h"

/* Beyond this, reading all the offsets for a few columns costs more than another read. */
#define NARROW_COLUMNS 256

struct tc_spool_reader {
    const tc_spool *spool;
    tc_arena arena;
    uint32_t *columns;
    tc_schema schema;
    const tc_spool_batch *loaded; /* may be NULL */
    tc_batch rows;

    /* For spilled batches; made on first use. */
    tc_builder decoded;
    uint32_t *ends;
    tc_buffer bytes;
};

static tc_status choose_columns(tc_spool_reader *reader, const uint32_t *columns, size_t count,
                                tc_error *err)
{
    reader->columns = tc_arena_alloc(&reader->arena, count, sizeof *reader->columns, err);
    reader->rows.columns = tc_arena_alloc(&reader->arena, count, sizeof(tc_vector), err);
    if (!reader->columns || !reader->rows.columns)
        return TC_ERR_MEMORY;
    reader->rows.width = count;
    for (uint32_t i = 0; i < count; i++)
        reader->columns[i] = columns ? columns[i] : i;
    return tc_schema_pick(reader->spool->schema, reader->columns, count, &reader->arena,
                          &reader->schema, err);
}

tc_status tc_spool_reader_create(const tc_spool *spool, const uint32_t *columns, size_t count,
                                 tc_spool_reader **out, tc_error *err)
{
    tc_memory *memory = spool->context->memory;
    tc_spool_reader *reader = *out = tc_alloc(memory, 1, sizeof *reader, err);
    if (!reader)
        return TC_ERR_MEMORY;
    *reader = (tc_spool_reader){.spool = spool, .arena.memory = memory, .bytes.memory = memory};
    const tc_status status =
        choose_columns(reader, columns, columns ? count : spool->schema->count, err);
    if (status != TC_OK) {
        tc_spool_reader_destroy(reader);
        *out = NULL;
    }
    return status;
}

void tc_spool_reader_destroy(tc_spool_reader *reader)
{
    if (!reader)
        return;
    tc_builder_release(&reader->decoded);
    tc_buffer_release(&reader->bytes);
    tc_arena_release(&reader->arena);
    tc_free(reader);
}

static size_t column_start(const tc_spool_reader *reader, uint32_t column)
{
    return column > 0 ? reader->ends[column - 1] : reader->spool->schema->count * sizeof(uint32_t);
}

static tc_status fetch_ends(tc_spool_reader *reader, const tc_spool_batch *batch, size_t first,
                            size_t end, tc_error *err)
{
    return tc_file_read(&reader->spool->file, batch->offset + first * sizeof(uint32_t),
                        reader->ends + first, (end - first) * sizeof(uint32_t), err);
}

/* Fetches the wanted columns one after another, with one read for each run of adjacent ones. */
static tc_status fetch(tc_spool_reader *reader, const tc_spool_batch *batch, tc_error *err)
{
    const tc_file *file = &reader->spool->file;
    const uint32_t *columns = reader->columns;
    const size_t width = reader->spool->schema->count;
    if (width <= NARROW_COLUMNS)
        TC_TRY(fetch_ends(reader, batch, 0, width, err));
    tc_buffer_clear(&reader->bytes);
    for (size_t first = 0, last = 0; first < reader->rows.width; first = ++last) {
        while (last + 1 < reader->rows.width && columns[last + 1] == columns[last] + 1)
            last++;
        if (width > NARROW_COLUMNS)
            TC_TRY(
                fetch_ends(reader, batch, TC_MAX(columns[first], 1) - 1, columns[last] + 1, err));
        const size_t start = column_start(reader, columns[first]);
        const size_t length = reader->ends[columns[last]] - start;
        char *room = tc_buffer_reserve(&reader->bytes, length);
        TC_TRY(tc_buffer_check(&reader->bytes, err));
        TC_TRY(tc_file_read(file, batch->offset + start, room, length, err));
        tc_buffer_commit(&reader->bytes, length);
    }
    return TC_OK;
}

static tc_status load_spilled(tc_spool_reader *reader, const tc_spool_batch *batch, tc_error *err)
{
    if (!reader->ends) {
        TC_TRY(tc_builder_init(&reader->decoded, reader->arena.memory, &reader->schema, err));
        reader->ends =
            tc_arena_alloc(&reader->arena, reader->spool->schema->count, sizeof(uint32_t), err);
        if (!reader->ends)
            return TC_ERR_MEMORY;
    }
    TC_TRY(fetch(reader, batch, err));
    TC_TRY(tc_builder_reserve(&reader->decoded, batch->rows, err));
    for (size_t i = 0, at = 0, used; i < reader->rows.width; i++, at += used) {
        TC_TRY(tc_vector_decode(reader->bytes.data + at, reader->bytes.length - at, batch->rows,
                                &reader->decoded, i, &used, err));
        reader->rows.columns[i] = reader->decoded.batch.columns[i];
    }
    return TC_OK;
}

static const tc_spool_batch *find_batch(const tc_spool *spool, uint64_t row)
{
    assert(row < spool->rows);
    size_t low = 0, high = spool->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (spool->batches[middle].first <= row)
            low = middle;
        else
            high = middle;
    }
    return &spool->batches[low];
}

tc_status tc_spool_read(tc_spool_reader *reader, uint64_t row, const tc_batch **rows,
                        uint64_t *first, tc_error *err)
{
    const tc_spool_batch *batch = reader->loaded;
    if (!batch || row - batch->first >= batch->rows) {
        batch = find_batch(reader->spool, row);
        reader->loaded = NULL;
        if (!batch->columns)
            TC_TRY(load_spilled(reader, batch, err));
        for (size_t i = 0; batch->columns && i < reader->rows.width; i++)
            reader->rows.columns[i] = batch->columns[reader->columns[i]];
        reader->rows.rows = batch->rows;
        reader->loaded = batch;
    }
    *rows = &reader->rows;
    *first = batch->first;
    return TC_OK;
}

bool tc_spool_lends_in_place(const tc_spool_reader *reader)
{
    return reader->loaded && reader->loaded->columns;
}

typedef struct {
    tc_source base;
    tc_spool *spool;
    bool owns;
    uint64_t first, end;
    const tc_spool_batch *batches; /* the one that holds `first`, and those after it */
    _Atomic uint64_t next;
} spool_source;

typedef struct {
    tc_cursor base;
    spool_source *source;
    tc_spool_reader *reader;
    tc_batch rows;
    tc_vector columns[];
} spool_cursor;

static tc_status next_batch(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    spool_cursor *cursor = (spool_cursor *)base;
    spool_source *source = cursor->source;
    const uint64_t position = source->next++;
    *rows = NULL;
    if (position >= source->base.position_limit)
        return TC_OK;
    base->position = position;
    const uint64_t from = TC_MAX(source->batches[position].first, source->first);
    const tc_batch *stored;
    uint64_t first;
    TC_TRY(tc_spool_read(cursor->reader, from, &stored, &first, err));
    const uint64_t end = TC_MIN(first + stored->rows, source->end);
    tc_batch_slice(stored, from - first, end - from, &cursor->rows);
    *rows = &cursor->rows;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    tc_spool_reader_destroy(((spool_cursor *)base)->reader);
    tc_free(base);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    spool_source *source = (spool_source *)base;
    spool_cursor *cursor =
        tc_alloc_zeroed(source->spool->context->memory, 1,
                        sizeof *cursor + base->schema->count * sizeof(tc_vector), err);
    if (!cursor)
        return TC_ERR_MEMORY;
    cursor->base = (tc_cursor){next_batch, destroy_cursor, 0};
    cursor->source = source;
    cursor->rows.columns = cursor->columns;
    const tc_status status = tc_spool_reader_create(source->spool, NULL, 0, &cursor->reader, err);
    if (status == TC_OK)
        *out = &cursor->base;
    else
        tc_free(cursor);
    return status;
}

static void destroy_source(tc_source *base)
{
    spool_source *source = (spool_source *)base;
    if (source->owns)
        tc_spool_destroy(source->spool);
    tc_free(source);
}

tc_status tc_spool_open(tc_spool *spool, uint64_t first, uint64_t count, bool owns, tc_source **out,
                        tc_error *err)
{
    *out = NULL;
    spool_source *source = tc_alloc(spool->context->memory, 1, sizeof *source, err);
    if (!source) {
        tc_spool_destroy(owns ? spool : NULL);
        return TC_ERR_MEMORY;
    }
    *source = (spool_source){.base = {open_cursor, destroy_source, spool->schema, 0, false},
                             .spool = spool,
                             .owns = owns,
                             .first = first,
                             .end = first + count};
    if (count > 0) {
        source->batches = find_batch(spool, first);
        source->base.position_limit =
            (uint64_t)(find_batch(spool, source->end - 1) - source->batches) + 1;
    }
    *out = &source->base;
    return TC_OK;
}

static tc_status open_whole(void *spool, tc_source **out, tc_error *err)
{
    return tc_spool_open(spool, 0, tc_spool_rows(spool), false, out, err);
}

tc_rows tc_spool_as_rows(tc_spool *spool)
{
    return (tc_rows){spool->schema, open_whole, spool};
}

tc_status tc_spool_copy(const tc_spool *spool, tc_builder *out, tc_error *err)
{
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(spool, NULL, 0, &reader, err));
    tc_status status = TC_OK;
    for (uint64_t row = 0, first; status == TC_OK && row < tc_spool_rows(spool);) {
        const tc_batch *rows;
        if ((status = tc_spool_read(reader, row, &rows, &first, err)) != TC_OK)
            break;
        status = tc_builder_append(out, rows, 0, rows->rows, err);
        row += rows->rows;
    }
    tc_spool_reader_destroy(reader);
    return status;
}

tc_status tc_spool_to_batch(const tc_spool *spool, tc_arena *arena, tc_batch *out, tc_error *err)
{
    tc_builder rows;
    tc_status status = tc_builder_init(&rows, spool->context->memory, spool->schema, err);
    if (status == TC_OK)
        status = tc_spool_copy(spool, &rows, err);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, arena, out, err);
    tc_builder_release(&rows);
    return status;
}

tc_status tc_spool_finish(tc_spool *spool, tc_status status, tc_source **out, tc_error *err)
{
    if (status != TC_OK) {
        tc_spool_destroy(spool);
        return status;
    }
    tc_spool_seal(spool);
    return tc_spool_open(spool, 0, tc_spool_rows(spool), true, out, err);
}

tc_status tc_spool_visit(tc_context *context, tc_spool *spool, tc_rows_visitor visit, void *self,
                         tc_error *err)
{
    const tc_rows rows = tc_spool_as_rows(spool);
    return tc_rows_visit(context, &rows, visit, self, err);
}
