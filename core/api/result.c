#include "api/result.h"

#include <errno.h>

#include "api/arrow/export.h"
#include "api/call.h"
#include "data/batch/schema_copy.h"
#include "exec/spill/spool_move.h"

/* Held by its streams, and by the arrays that point into it. */
typedef struct {
    tc_refcount refcount;
    tc_api_budgets *budgets;
    tc_context context;
    tc_arena arena;
    tc_schema schema;
    tc_spool *rows; /* may be NULL */
    tc_interval_layout *interval_layouts;
} kept_result;

typedef struct {
    kept_result *result;
    tc_spool_reader *reader; /* made on first use */
    uint64_t next_row;
    int failure; /* sticks, so that what was read before cannot pass for the whole */
    tercet_error error;
} result_stream;

static void destroy_result(tc_refcount *refcount)
{
    kept_result *result = (kept_result *)refcount;
    tc_api_budgets *budgets = result->budgets;
    tc_spool_destroy(result->rows);
    tc_arena_release(&result->arena);
    tc_free(result);
    tc_refcount_drop(&budgets->refcount);
}

static tc_status choose_duration(kept_result *kept, uint32_t column, tc_error *err)
{
    tc_interval_layout *layout = &kept->interval_layouts[column];
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(kept->rows, &column, 1, &reader, err));
    *layout = TC_INTERVALS_MICROSECONDS;
    tc_status status = TC_OK;
    const tc_batch *rows;
    for (uint64_t row = 0; row < tc_spool_rows(kept->rows); row += rows->rows) {
        if ((status = tc_spool_read(reader, row, &rows, &row, err)) != TC_OK)
            break;
        *layout = tc_interval_layout_for(rows->columns, rows->rows, *layout);
    }
    tc_spool_reader_destroy(reader);
    return status;
}

static tc_status choose_interval_layouts(kept_result *kept, bool prefers_durations, tc_error *err)
{
    kept->interval_layouts =
        tc_arena_alloc(&kept->arena, kept->schema.count, sizeof *kept->interval_layouts, err);
    if (!kept->interval_layouts)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < kept->schema.count; i++) {
        kept->interval_layouts[i] = TC_INTERVALS_MONTH_DAY_NANO;
        if (prefers_durations && tc_type_holds_intervals(kept->schema.fields[i].type))
            TC_TRY(choose_duration(kept, i, err));
    }
    return TC_OK;
}

static tc_status take_rows(kept_result *kept, const tc_result *result, tc_error *err)
{
    const tc_schema *schema = tc_schema_copy(tc_spool_schema(result->rows), &kept->arena, err);
    if (!schema)
        return TC_ERR_MEMORY;
    kept->schema = *schema;
    kept->context.zone = result->context->zone;
    return tc_spool_move(result->rows, &kept->context, &kept->schema, &kept->rows, err);
}

static int conclude(result_stream *stream, tc_api_call *call, tc_status status)
{
    if (tc_api_end(call, status, &stream->error) != TERCET_OK)
        stream->failure = status == TC_ERR_MEMORY ? ENOMEM : status == TC_ERR_IO ? EIO : EINVAL;
    return stream->failure;
}

static tc_export export_of(kept_result *result, tc_refcount *lender)
{
    return (tc_export){result->budgets, &result->schema, result->context.zone,
                       result->interval_layouts, lender};
}

static int get_schema(struct ArrowArrayStream *base, struct ArrowSchema *out)
{
    result_stream *stream = base->private_data;
    *out = (struct ArrowSchema){0};
    if (stream->failure)
        return stream->failure;
    tc_api_call call;
    tc_api_begin(&call);
    return conclude(stream, &call,
                    tc_export_schema(export_of(stream->result, NULL), out, &call.err));
}

static tc_status export_next(result_stream *stream, struct ArrowArray *out, tc_error *err)
{
    kept_result *result = stream->result;
    if (!result->rows || stream->next_row == tc_spool_rows(result->rows))
        return TC_OK;
    if (!stream->reader)
        TC_TRY(tc_spool_reader_create(result->rows, NULL, 0, &stream->reader, err));
    const tc_batch *rows;
    uint64_t first;
    TC_TRY(tc_spool_read(stream->reader, stream->next_row, &rows, &first, err));
    stream->next_row = first + rows->rows;
    tc_refcount *lender = tc_spool_lends_in_place(stream->reader) ? &result->refcount : NULL;
    return tc_export_batch(export_of(result, lender), rows, out, err);
}

static int get_next(struct ArrowArrayStream *base, struct ArrowArray *out)
{
    result_stream *stream = base->private_data;
    *out = (struct ArrowArray){0};
    if (stream->failure)
        return stream->failure;
    tc_api_call call;
    tc_api_begin(&call);
    return conclude(stream, &call, export_next(stream, out, &call.err));
}

static const char *get_last_error(struct ArrowArrayStream *base)
{
    const result_stream *stream = base->private_data;
    return stream->failure ? stream->error.message : NULL;
}

static void release_stream(struct ArrowArrayStream *base)
{
    result_stream *stream = base->private_data;
    kept_result *result = stream->result;
    tc_spool_reader_destroy(stream->reader);
    tc_free(stream);
    tc_refcount_drop(&result->refcount);
    base->release = NULL;
}

static tc_status open_stream(kept_result *result, struct ArrowArrayStream *out, tc_error *err)
{
    result_stream *stream = tc_alloc_zeroed(result->budgets->handed_out, 1, sizeof *stream, err);
    if (!stream)
        return TC_ERR_MEMORY;
    stream->result = tc_refcount_hold(&result->refcount);
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, stream};
    return TC_OK;
}

tc_status tc_result_stream_open(tc_api_budgets *budgets, const tc_result *result,
                                bool prefers_durations, struct ArrowArrayStream *out, tc_error *err)
{
    kept_result *kept = tc_alloc(budgets->handed_out, 1, sizeof *kept, err);
    if (!kept)
        return TC_ERR_MEMORY;
    *kept = (kept_result){
        .refcount = {1, destroy_result},
        .budgets = tc_refcount_hold(&budgets->refcount),
        .context = {.memory = budgets->handed_out, .fs = &budgets->fs, .threads = 1},
        .arena.memory = budgets->handed_out,
    };
    tc_status status = result ? take_rows(kept, result, err) : TC_OK;
    if (status == TC_OK)
        status = choose_interval_layouts(kept, prefers_durations, err);
    if (status == TC_OK)
        status = open_stream(kept, out, err);
    tc_refcount_drop(&kept->refcount);
    return status;
}

static tc_status reread(const struct ArrowArrayStream *result, struct ArrowArrayStream *out,
                        tc_error *err)
{
    TC_NEEDS(out, err);
    if (out == result)
        return tc_fail(err, TC_ERR_USAGE, "`out` must not be `result` itself");
    *out = (struct ArrowArrayStream){0};
    if (!result || result->release != release_stream)
        return tc_fail(err, TC_ERR_USAGE, "the stream is released, or is no result of a query");
    return open_stream(((const result_stream *)result->private_data)->result, out, err);
}

tercet_status tercet_reread(const struct ArrowArrayStream *result, struct ArrowArrayStream *out,
                            tercet_error *error)
{
    tc_error err;
    return tc_api_report(reread(result, out, &err), &err, error);
}
