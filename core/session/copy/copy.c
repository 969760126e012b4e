/* COPY FROM and COPY TO. */
#include <strings.h>

#include "data/ordered_source.h"
#include "exec/execute.h"
#include "objects/location.h"
#include "output/file_name.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/optimize/pushdown.h"
#include "plan/select.h"
#include "session/copy/copy_reader.h"
#include "session/copy/standard_input.h"
#include "session/ingest/ingest.h"

static tc_status refuse_option(const tc_option *option, const char *why, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE, "%s %s", option->name,
                    why);
    err->sql_position = option->sql_position;
    return TC_ERR_QUERY;
}

static tc_status refuse_client_options(tc_statement_attempt *run, tc_error *err)
{
    for (const tc_syntax *option = run->statement->files.first; option; option = option->next) {
        const tc_syntax *value = option->operands.first;
        if (option->kind != TC_SYNTAX_ARGUMENT)
            continue;
        const bool is_match = value->kind == TC_SYNTAX_STRING &&
                              strcasecmp(option->text, "header") == 0 &&
                              strcasecmp(value->text, "match") == 0;
        if (is_match || strncasecmp(option->text, "force_", strlen("force_")) == 0) {
            (void)tc_refuse_as(&run->binder, option, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                               "%s%s is not supported in a COPY of a file", option->text,
                               is_match ? " match" : "");
            tc_error_hint(err, "COPY FROM STDIN and psql's \\copy take FORCE_NULL, FORCE_NOT_NULL "
                               "and HEADER match");
            return TC_ERR_QUERY;
        }
    }
    return TC_OK;
}

/* Takes FORMAT out of the options, and gives PostgreSQL's DELIMITER the reader's name for it.
 * *format is NULL if none is given. */
static tc_status bind_files(tc_statement_attempt *run, tc_file_spec *spec,
                            const tc_output_format **format, tc_error *err)
{
    const tc_syntax_list files = run->statement->files;
    TC_TRY(refuse_client_options(run, err));
    TC_TRY(tc_bind_files(&run->binder, files.first, files.count, spec));
    tc_option *options = (tc_option *)spec->options;
    const size_t count = spec->option_count;
    *format = NULL;
    spec->option_count = 0;
    for (tc_option *option = options; option < options + count; option++) {
        char name[8] = "";
        if (run->statement->kind == TC_STATEMENT_COPY_FROM &&
            strcasecmp(option->name, "delimiter") == 0)
            option->name = "separator";
        if (strcasecmp(option->name, "format") != 0) {
            options[spec->option_count++] = *option;
            continue;
        }
        const tc_string *given = &option->value.as.string;
        if (option->value.type.id == TC_TYPE_STRING && tc_string_length(given) < sizeof name)
            memcpy(name, tc_string_bytes(given), tc_string_length(given));
        *format = tc_output_format_named(name);
        if (!*format || *format == &tc_format_table)
            return refuse_option(option, "must be csv, json, jsonl or parquet", err);
    }
    return TC_OK;
}

static tc_status take_on_conflict(tc_statement_attempt *run, tc_file_spec *spec,
                                  tc_on_conflict *out)
{
    tc_option *options = (tc_option *)spec->options;
    const size_t count = spec->option_count;
    spec->option_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(options[i].name, "on_conflict") == 0)
            TC_TRY(tc_copy_on_conflict(&run->binder, &options[i], out));
        else
            options[spec->option_count++] = options[i];
    }
    return TC_OK;
}

/* The statement's columns of the schema, or all. */
static tc_status find_columns(tc_statement_attempt *run, const tc_schema *schema,
                              uint32_t **columns, tc_schema *picked, tc_error *err)
{
    const tc_syntax_list names = run->statement->columns;
    *columns = NULL;
    *picked = *schema;
    if (names.count == 0)
        return TC_OK;
    TC_TRY(tc_bind_column_list(&run->binder, schema, names, columns));
    return tc_schema_pick(schema, *columns, names.count, run->binder.arena, picked, err);
}

/* What COPY TO wrote must come back whole, with its rows of NULLs. */
static tc_status keep_empty_rows_by_default(tc_statement_attempt *run, tc_file_spec *spec)
{
    const tc_option keep = {"keep_empty_rows", .value = {TC_TYPE(BOOLEAN), .as.boolean = true}};
    tc_option *options = tc_bind_array(&run->binder, spec->option_count + 1, tc_option);
    if (!options)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < spec->option_count; i++) {
        if (strcasecmp(spec->options[i].name, keep.name) == 0)
            return TC_OK;
        options[i] = spec->options[i];
    }
    options[spec->option_count++] = keep;
    spec->options = options;
    return TC_OK;
}

static tc_status append_files(tc_statement_attempt *run, const tc_file_spec *spec,
                              tc_appender *appender, tc_error *err)
{
    const tc_catalog *catalog = run->binder.catalog;
    const tc_table *files;
    if (appender->route == TC_APPEND_PIECEWISE && !run->context->fs->confined &&
        spec->pattern_count == 1 && strcmp(spec->patterns[0], "-") == 0)
        return tc_copy_standard_input(run, spec, appender, err);
    TC_TRY(catalog->open_files(catalog->self, spec, &files, err));
    return tc_copy_files(run, files, appender, err);
}

tc_status tc_run_copy_from(tc_statement_attempt *run, tc_error *err)
{
    const tc_output_format *format;
    tc_file_spec spec;
    tc_appender appender;
    TC_TRY(bind_files(run, &spec, &format, err));
    tc_append_options options = {.commits_piecewise = true};
    TC_TRY(take_on_conflict(run, &spec, &options.on_conflict));
    TC_TRY(keep_empty_rows_by_default(run, &spec));
    TC_TRY(tc_appender_open(run, options, &appender, err));
    spec.declared = &appender.columns;
    spec.format = !format                        ? TC_FILES_BY_NAME
                  : format == &tc_format_csv     ? TC_FILES_CSV
                  : format == &tc_format_parquet ? TC_FILES_PARQUET
                                                 : TC_FILES_JSON;
    return tc_appender_close(&appender, append_files(run, &spec, &appender, err), err);
}

tc_status tc_run_copy_in(tc_statement_attempt *run, tc_error *err)
{
    tc_copy_data data = {"the COPY data", .input = run->feed};
    tc_appender appender;
    if (!data.input) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "COPY FROM STDIN is for PostgreSQL clients of `tercet serve`");
        tc_error_hint(err, "on the command line, COPY FROM '-' reads standard input");
        return TC_ERR_QUERY;
    }
    if (data.input->ingestion)
        return tc_run_ingest(run, data.input->ingestion, err);
    TC_TRY(tc_copy_format_bind(&run->binder, run->statement->files,
                               data.input->is_like_file ? TC_COPY_READS_LIKE_FILE : TC_COPY_READS,
                               &data.format, &data.spec));
    if (data.format.kind == TC_COPY_BINARY && !data.input->decode)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "FORMAT binary is not supported here");
    const tc_append_options options = {.commits_piecewise = true,
                                       .on_conflict = data.format.on_conflict};
    TC_TRY(tc_appender_open(run, options, &appender, err));
    return tc_appender_close(&appender, tc_copy_read(run, &data, &appender, err), err);
}

static tc_status plan_export(tc_statement_attempt *run, const tc_plan **out, tc_error *err)
{
    const tc_expr_maker maker = tc_maker_at(&run->binder, run->statement->subject);
    const tc_plan *plan;
    tc_schema picked;
    uint32_t *columns;
    TC_TRY(tc_statement_attempt_bind(run, run->statement->subject, &plan, err));
    TC_TRY(find_columns(run, &plan->schema, &columns, &picked, err));
    if (columns) {
        const tc_expr **values = tc_bind_array(&run->binder, picked.count, const tc_expr *);
        for (size_t i = 0; i < picked.count; i++)
            if (!values || !(values[i] = tc_expr_column(maker, columns[i], picked.fields[i].type)))
                return TC_ERR_MEMORY;
        plan = tc_plan_select(maker, plan, picked.fields, values, picked.count);
    }
    *out = plan ? tc_plan_push_down(maker, plan) : NULL;
    return *out ? TC_OK : err->status;
}

static tc_status check_export_options(const tc_file_spec *spec, tc_error *err)
{
    for (const tc_option *option = spec->options; option < spec->options + spec->option_count;
         option++)
        if (strcasecmp(option->name, "header") != 0 || option->value.type.id != TC_TYPE_BOOLEAN ||
            !option->value.as.boolean)
            return refuse_option(
                option, "does not fit COPY TO, which takes only FORMAT and HEADER true", err);
    return TC_OK;
}

static tc_status export_result(tc_statement_attempt *run, const tc_plan *plan,
                               const tc_output_format *format, tc_compression compression,
                               const tc_file *pending, tc_error *err)
{
    tc_spool *spool;
    TC_TRY(tc_statement_attempt_execute(run, plan, &spool, err));
    const tc_rows rows = tc_spool_as_rows(spool);
    tc_write_options options = {0};
    tc_status status =
        tc_compressor_create(run->context->memory, compression, &options.compressor, err);
    if (status == TC_OK)
        status = tc_write_rows(run->context, &rows, format, options, pending, err);
    if (status == TC_OK)
        status = tc_compressor_finish(options.compressor, pending, err);
    tc_compressor_destroy(options.compressor);
    run->row_count = tc_spool_rows(spool);
    tc_spool_destroy(spool);
    return status;
}

typedef struct {
    tc_context *context;
    const tc_plan *plan;
} export_query;

static tc_status start_query(void *self, tc_source **out, tc_error *err)
{
    const export_query *query = self;
    tc_source *rows;
    TC_TRY(tc_execute_open(query->context, query->plan, NULL, &rows, err));
    return tc_ordered_source_open(query->context, rows, out, err);
}

/* Writes the rows as the query gives them. If it fails or must run again, the file is dropped
 * unpublished, so this is not for a pipe. */
static tc_status export_running(tc_statement_attempt *run, const tc_plan *plan,
                                const tc_output_format *format, const tc_file *pending,
                                tc_error *err)
{
    const tc_rows rows = {&plan->schema, start_query, &(export_query){run->context, plan}};
    const tc_status status = format->write_file(run->context, &rows, pending, &run->row_count, err);
    return tc_statement_attempt_note(run, status, err);
}

tc_status tc_run_copy_to(tc_statement_attempt *run, tc_error *err)
{
    const tc_output_format *format;
    const tc_plan *plan;
    tc_file_spec spec;
    tc_compression compression;
    tc_file pending;
    TC_TRY(bind_files(run, &spec, &format, err));
    TC_TRY(check_export_options(&spec, err));
    TC_TRY(plan_export(run, &plan, err));
    const char *path = strcmp(spec.patterns[0], "-") == 0 ? "/dev/stdout" : spec.patterns[0];
    TC_TRY(tc_output_name_parse(path, TC_ERR_QUERY, &format, &compression, err));
    TC_TRY(tc_location_open_atomic(run->context, path, &pending, err));
    const bool is_local = !run->engine || run->binder.stays_local;
    tc_status status = format->write_file && pending.is_regular && is_local
                           ? export_running(run, plan, format, &pending, err)
                           : export_result(run, plan, format, compression, &pending, err);
    if (status == TC_OK)
        status = tc_file_publish(&pending, err);
    tc_file_close(&pending);
    return status;
}

tc_status tc_run_copy_out(tc_statement_attempt *run, tc_error *err)
{
    tc_copy_format format;
    tc_result result = {.context = run->context, .copy = &format};
    TC_TRY(tc_copy_format_bind(&run->binder, run->statement->files, TC_COPY_WRITES, &format, NULL));
    TC_TRY(plan_export(run, &result.plan, err));
    TC_TRY(tc_statement_attempt_execute(run, result.plan, &result.rows, err));
    run->row_count = tc_spool_rows(result.rows);
    const tc_status status = run->handler(run->handler_self, &result, err);
    tc_spool_destroy(result.rows);
    return status;
}
