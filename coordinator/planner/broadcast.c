#include "coordinator/planner/broadcast.h"

#include "data/batch/batch_codec.h"
#include "exec/join/build_side.h"

/* Stops once *out is longer than `limit`. */
static tc_status encode(const tc_spool *spool, size_t limit, tc_buffer *out, tc_error *err)
{
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(spool, NULL, 0, &reader, err));
    tc_status status = TC_OK;
    for (uint64_t row = 0, first; row < tc_spool_rows(spool) && out->length <= limit;) {
        const tc_batch *rows;
        if ((status = tc_spool_read(reader, row, &rows, &first, err)) != TC_OK)
            break;
        tc_batch_encode(rows, out);
        row += rows->rows;
    }
    tc_spool_reader_destroy(reader);
    return status == TC_OK ? tc_buffer_check(out, err) : status;
}

static tc_status compute(tc_context *context, const tc_plan *join, const tc_execution *how,
                         tc_buffer *out, bool *fits, tc_error *err)
{
    tc_source *source;
    tc_build_rows rows;
    TC_TRY(tc_execute_open(context, join->inputs[1], how, &source, err));
    tc_status status = tc_build_side_collect(context, join->join, source, &rows, err);
    tc_source_destroy(source);
    *fits = status == TC_OK && tc_spool_rows(rows.spool) <= tc_most_sent_rows(join->inputs[1]);
    if (*fits)
        status = encode(rows.spool, out->length + TC_MAX_SENT_BYTES, out, err);
    tc_spool_destroy(rows.spool);
    return status;
}

tc_status tc_build_sides_compute(tc_context *context, const tc_stage *stage,
                                 const tc_execution *how, tc_buffer *bytes,
                                 const tc_join **too_large, tc_error *err)
{
    size_t total = 0;
    *too_large = NULL;
    for (tc_sent_rows *sent = stage->build_sides; sent && !*too_large; sent = sent->next) {
        const size_t start = bytes->length;
        bool fits;
        TC_TRY(compute(context, sent->join, how, bytes, &fits, err));
        sent->rows.rows.length = bytes->length - start;
        total += sent->rows.rows.length * sent->uses;
        if (!fits || total > TC_MAX_SENT_BYTES)
            *too_large = sent->join->join;
    }
    size_t at = 0;
    for (tc_sent_rows *sent = stage->build_sides; sent && bytes->data; sent = sent->next) {
        sent->rows.rows.bytes = bytes->data + at;
        at += sent->rows.rows.length;
    }
    return TC_OK;
}
