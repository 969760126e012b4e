/* A result as a Parquet file. Each thread in turn copies the next rows into a row group of its own,
 * encodes it while the others do likewise, and writes it when those before it are written. */
#include <unistd.h>

#include "base/parallel.h"
#include "formats/name_list.h"
#include "output/parquet/footer_writer.h"
#include "output/turns.h"
#include "output/writer.h"

#define GROUP_ROWS ((size_t)1 << 18)
/* The size of a row group is checked after so many rows, as its strings may be long. */
#define STEP_ROWS 1024

typedef struct {
    tc_context *context;
    const tc_schema *schema;
    const tc_file *file;
    size_t group_rows, group_bytes;
    tc_turns turns;
    tc_footer_writer footer; /* for the lane whose turn it is */

    pthread_mutex_t lock; /* of the rest */
    tc_cursor *cursor;
    const tc_batch *batch;
    size_t taken; /* of its rows */
    bool has_ended;
    uint64_t group_count, row_count;
} writing;

typedef struct {
    tc_builder rows;
    tc_leaf_writer *writer;
    tc_buffer pages;
    tc_leaf_summary *summaries; /* by column */
} lane_state;

static tc_status take_rows(writing *job, tc_builder *rows, tc_error *err)
{
    tc_builder_clear(rows);
    while (!job->has_ended && rows->batch.rows < job->group_rows &&
           (rows->batch.rows == 0 || tc_builder_bytes(rows) < job->group_bytes)) {
        if (!job->batch || job->taken == job->batch->rows) {
            TC_TRY(job->cursor->next(job->cursor, &job->batch, err));
            job->has_ended = !job->batch;
            job->taken = 0;
            continue;
        }
        const size_t count =
            TC_MIN(TC_MIN(job->batch->rows - job->taken, job->group_rows - rows->batch.rows),
                   STEP_ROWS - rows->batch.rows % STEP_ROWS);
        TC_TRY(tc_builder_append(rows, job->batch, job->taken, count, err));
        job->taken += count;
        job->row_count += count;
    }
    return TC_OK;
}

static tc_status write_groups(writing *job, lane_state *own, tc_error *err)
{
    const tc_batch *rows = &own->rows.batch;
    for (;;) {
        pthread_mutex_lock(&job->lock);
        const uint64_t turn = job->group_count++;
        const tc_status status = take_rows(job, &own->rows, err);
        job->has_ended |= status != TC_OK;
        pthread_mutex_unlock(&job->lock);
        if (status != TC_OK || rows->rows == 0)
            return status;
        tc_buffer_clear(&own->pages);
        for (size_t i = 0; i < rows->width; i++) {
            TC_TRY(tc_context_check(job->context, err));
            TC_TRY(tc_leaf_writer_write(own->writer, &job->footer.columns[i], &rows->columns[i],
                                        rows->rows, &own->pages, &own->summaries[i], err));
        }
        if (!tc_turn_await(&job->turns, turn))
            return TC_OK;
        TC_TRY(tc_file_write(job->file, -1, own->pages.data, own->pages.length, err));
        TC_TRY(tc_footer_writer_add(&job->footer, rows->rows, own->summaries, err));
        tc_turn_end(&job->turns, false);
    }
}

static tc_status run_lane(void *self, unsigned lane, tc_error *err)
{
    (void)lane;
    writing *job = self;
    tc_memory *memory = job->context->memory;
    const size_t width = job->schema->count;
    lane_state own = {.pages.memory = memory,
                      .summaries = tc_alloc(memory, width, sizeof *own.summaries, err)};
    for (size_t i = 0; own.summaries && i < width; i++)
        own.summaries[i] =
            (tc_leaf_summary){.statistics.memory = memory, .column_index.memory = memory};
    tc_status status =
        own.summaries ? tc_builder_init(&own.rows, memory, job->schema, err) : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = tc_leaf_writer_create(memory, &own.writer, err);
    if (status == TC_OK)
        status = write_groups(job, &own, err);
    if (status != TC_OK)
        tc_turn_end(&job->turns, true);
    for (size_t i = 0; own.summaries && i < width; i++)
        tc_leaf_summary_release(&own.summaries[i]);
    tc_free(own.summaries);
    tc_buffer_release(&own.pages);
    tc_leaf_writer_destroy(own.writer);
    tc_builder_release(&own.rows);
    return status;
}

/* Readers refuse a file in which a name repeats. */
static tc_status describe_columns(const tc_schema *schema, tc_arena *arena,
                                  const tc_leaf_type **out, tc_error *err)
{
    const char **names = tc_arena_alloc(arena, schema->count, sizeof *names, err);
    tc_leaf_type *columns = tc_arena_alloc(arena, schema->count, sizeof *columns, err);
    if (!names || !(*out = columns))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++)
        names[i] = schema->fields[i].name;
    TC_TRY(tc_names_make_distinct(names, schema->count, arena, err));
    for (size_t i = 0; i < schema->count; i++)
        columns[i] = tc_leaf_type_of(names[i], schema->fields[i].type);
    return TC_OK;
}

static tc_status write_source(tc_context *context, tc_source *source, const tc_leaf_type *columns,
                              const tc_file *file, uint64_t *row_count, tc_error *err)
{
    const size_t width = source->schema->count, bytes = tc_context_work_bytes(context);
    const size_t affordable = TC_MAX(bytes / (tc_schema_row_bytes(source->schema) + width), 1);
    writing job = {context, source->schema, file,
                   /* A power of two, since the room for rows doubles. */
                   .group_rows =
                       TC_MIN(GROUP_ROWS, (size_t)1 << (63 - __builtin_clzll(affordable))),
                   .group_bytes = bytes, .turns = TC_TURNS_START,
                   .footer = tc_footer_writer_start(context->memory, columns, width),
                   .lock = PTHREAD_MUTEX_INITIALIZER};
    const uint64_t lanes = TC_MAX(TC_MIN(context->threads, source->position_limit), 1);
    tc_status status = source->open_cursor(source, &job.cursor, err);
    if (status == TC_OK)
        status = tc_file_write(file, -1, TC_PARQUET_MAGIC, TC_PARQUET_MAGIC_BYTES, err);
    if (status == TC_OK)
        status = tc_parallel(context->memory, (unsigned)lanes, run_lane, &job, err);
    tc_cursor_destroy(job.cursor);
    if (status == TC_OK)
        status = tc_footer_writer_finish(&job.footer, file, err);
    tc_footer_writer_release(&job.footer);
    *row_count = job.row_count;
    return status;
}

static tc_status write_file(tc_context *context, const tc_rows *rows, const tc_file *file,
                            uint64_t *row_count, tc_error *err)
{
    if (isatty(file->fd)) {
        tc_error_set(err, TC_ERR_USAGE, "Parquet is not written to a terminal");
        tc_error_hint(err, "name a file, as in -o out.parquet");
        return TC_ERR_USAGE;
    }
    if (rows->schema->count == 0)
        return tc_fail(err, TC_ERR_QUERY, "a Parquet file needs at least one column");
    tc_arena arena = {.memory = context->memory};
    const tc_leaf_type *columns = NULL;
    tc_source *source = NULL;
    tc_status status = describe_columns(rows->schema, &arena, &columns, err);
    if (status == TC_OK)
        status = rows->open(rows->self, &source, err);
    if (status == TC_OK)
        status = write_source(context, source, columns, file, row_count, err);
    tc_source_destroy(source);
    tc_arena_release(&arena);
    return status;
}

const tc_output_format tc_format_parquet = {
    "parquet", {"parquet", "parq", "pq"}, .write_file = write_file};
