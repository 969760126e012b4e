#include "coordinator/server/http/routes/query_body.h"

#include <inttypes.h>

#include "data/time/time_zone.h"
#include "output/json.h"
#include "sql/parse.h"

#define OPENING "{\"results\":["

typedef struct {
    tc_spool *spool;
    uint64_t count;
    bool is_first;
} excerpt;

static tc_status open_excerpt(void *self, tc_source **out, tc_error *err)
{
    const excerpt *rows = self;
    return tc_spool_open(rows->spool, 0, rows->count, false, out, err);
}

static void add_string(const char *before, const char *text, tc_buffer *out)
{
    tc_buffer_add(out, before);
    tc_json_add_string(text, strlen(text), out);
}

static tc_status add_heading(tc_printer *printer, tc_context *context, const tc_rows *rows,
                             tc_buffer *out, tc_error *err)
{
    (void)printer, (void)context;
    const excerpt *part = rows->self;
    tc_buffer_printf(out, "%s\n{\"columns\":[", part->is_first ? OPENING : ",");
    for (size_t i = 0; i < rows->schema->count; i++) {
        add_string(i ? ",{\"name\":" : "{\"name\":", rows->schema->fields[i].name, out);
        add_string(",\"type\":", tc_type_name(rows->schema->fields[i].type), out);
        tc_buffer_add(out, "}");
    }
    tc_buffer_printf(out, "],\"row_count\":%" PRIu64 ",\"rows\":[", tc_spool_rows(part->spool));
    return tc_buffer_check(out, err);
}

static void add_row(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                    tc_buffer *out)
{
    tc_buffer_add(out, is_first ? "\n[" : ",\n[");
    for (size_t i = 0; i < batch->width; i++) {
        if (i > 0)
            tc_buffer_append(out, ",", 1);
        tc_json_add_portable(&batch->columns[i], row, printer->zone, out);
    }
    tc_buffer_append(out, "]", 1);
}

TC_WRITE_BY_ROW(write_rows, add_row)

static void add_ending(const tc_printer *printer, uint64_t row_count, tc_buffer *out)
{
    (void)printer, (void)row_count;
    tc_buffer_add(out, "]}");
}

tc_status tc_answer_add(void *self, const tc_result *result, tc_error *err)
{
    static const tc_output_format json = {
        .begin = add_heading, .write = write_rows, .end = add_ending};
    tc_answer *answer = self;
    excerpt part = {result->rows, TC_MIN(tc_spool_rows(result->rows), answer->max_rows),
                    answer->results++ == 0};
    const tc_rows rows = {tc_spool_schema(result->rows), open_excerpt, &part};
    answer->rows += part.count;
    answer->zone = result->context->zone;
    return tc_write_rows(result->context, &rows, answer->is_csv ? &tc_format_csv : &json,
                         answer->writing, answer->file, err);
}

void tc_answer_add_outcome(tc_answer *answer, const tc_script *script,
                           const tc_statement *statement, const tc_outcome *outcome,
                           bool is_in_transaction)
{
    tc_buffer *out = &answer->outcomes;
    size_t length;
    const char *text = tc_sql_bare_statement(script->sql, statement, &length);
    tc_buffer_add(out, out->length ? ",\n{\"sql\":" : "\n{\"sql\":");
    tc_json_add_string(text, length, out);
    add_string(",\"command\":", outcome->command, out);
    if (outcome->counts_rows)
        tc_buffer_printf(out, ",\"row_count\":%" PRIu64, outcome->rows);
    tc_buffer_printf(out, ",\"is_query\":%s,\"in_transaction\":%s}",
                     statement->kind == TC_STATEMENT_QUERY ? "true" : "false",
                     is_in_transaction ? "true" : "false");
}

void tc_answer_print_outcomes(const tc_answer *answer, tc_buffer *out)
{
    tc_error ignored;
    if (!answer->tells_outcomes || tc_buffer_check(&answer->outcomes, &ignored) != TC_OK)
        return;
    tc_buffer_add(out, ",\"outcomes\":[");
    tc_buffer_append(out, answer->outcomes.data, answer->outcomes.length);
    tc_buffer_add(out, "]");
}

tc_status tc_answer_end(const tc_answer *answer, tc_memory *memory, tc_error *err)
{
    if (answer->is_csv)
        return TC_OK;
    TC_TRY(tc_buffer_check(&answer->outcomes, err));
    tc_buffer text = {.memory = memory};
    tc_buffer_add(&text, answer->results ? "\n" : OPENING);
    add_string("],\"time_zone\":", tc_zone_name(answer->zone), &text);
    tc_answer_print_outcomes(answer, &text);
    tc_buffer_add(&text, "}\n");
    tc_status status = tc_buffer_check(&text, err);
    if (status == TC_OK)
        status = tc_file_write(answer->file, -1, text.data, text.length, err);
    tc_buffer_release(&text);
    return status;
}
