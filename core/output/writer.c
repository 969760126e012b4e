#include "output/writer.h"

#include <strings.h>

#include "base/parallel.h"
#include "output/turns.h"

const tc_output_format *const tc_output_formats[] = {
    &tc_format_table, &tc_format_csv, &tc_format_json, &tc_format_jsonl, &tc_format_parquet, NULL,
};

const tc_output_format *tc_output_format_named(const char *name)
{
    const tc_output_format *const *format = tc_output_formats;
    while (*format && strcasecmp((*format)->name, name) != 0)
        format++;
    return *format;
}

/* Each lane formats a batch, then waits until all earlier ones are written. */
typedef struct {
    tc_context *context;
    const tc_output_format *format;
    const tc_printer *printer;
    tc_source *source;
    const tc_file *file;
    _Atomic uint64_t row_count;
    tc_turns turns; /* by position */
} relay;

static tc_status flush(const relay *job, tc_buffer *text, tc_error *err)
{
    TC_TRY(tc_buffer_check(text, err));
    TC_TRY(tc_compressor_write(job->printer->options.compressor, job->file, text->data,
                               text->length, err));
    tc_buffer_clear(text);
    return TC_OK;
}

/* A batch whose text outgrows the buffer is written in pieces, all within its one turn. */
static tc_status write_batch(relay *job, const tc_batch *batch, uint64_t position, tc_buffer *text,
                             bool *abandoned, tc_error *err)
{
    for (size_t row = 0; row < batch->rows;) {
        row = job->format->write(job->printer, batch, row, position == 0, text);
        *abandoned = !tc_turn_await(&job->turns, position);
        if (*abandoned)
            return TC_OK;
        TC_TRY(tc_context_check(job->context, err));
        TC_TRY(flush(job, text, err));
    }
    job->row_count += batch->rows;
    tc_turn_end(&job->turns, false);
    return TC_OK;
}

static tc_status run_lane(void *self, unsigned lane, tc_error *err)
{
    (void)lane;
    relay *job = self;
    tc_buffer text = {.memory = job->context->memory};
    tc_cursor *cursor = NULL;
    tc_status status = job->source->open_cursor(job->source, &cursor, err);
    for (bool abandoned = false; status == TC_OK && !abandoned;) {
        const tc_batch *batch = NULL;
        status = cursor->next(cursor, &batch, err);
        if (status != TC_OK || !batch)
            break;
        status = write_batch(job, batch, cursor->position, &text, &abandoned, err);
    }
    if (status != TC_OK)
        tc_turn_end(&job->turns, true);
    tc_cursor_destroy(cursor);
    tc_buffer_release(&text);
    return status;
}

tc_status tc_write_rows(tc_context *context, const tc_rows *rows, const tc_output_format *format,
                        tc_write_options options, const tc_file *file, tc_error *err)
{
    if (format->write_file)
        return format->write_file(context, rows, file, &(uint64_t){0}, err);
    tc_printer printer = {rows->schema,
                          context->zone,
                          options,
                          {.memory = context->memory},
                          .flush_bytes = tc_context_work_bytes(context)};
    tc_buffer text = {.memory = context->memory};
    relay job = {.context = context,
                 .format = format,
                 .printer = &printer,
                 .file = file,
                 .turns = TC_TURNS_START};

    tc_status status = format->begin ? format->begin(&printer, context, rows, &text, err) : TC_OK;
    if (status == TC_OK)
        status = rows->open(rows->self, &job.source, err);
    if (status == TC_OK)
        status = flush(&job, &text, err);
    if (status == TC_OK) {
        const uint64_t lanes = TC_MIN(context->threads, job.source->position_limit);
        status = tc_parallel(context->memory, (unsigned)TC_MAX(lanes, 1), run_lane, &job, err);
    }
    if (status == TC_OK && format->end) {
        format->end(&printer, job.row_count, &text);
        status = flush(&job, &text, err);
    }
    tc_source_destroy(job.source);
    tc_buffer_release(&text);
    tc_arena_release(&printer.arena);
    return status;
}
