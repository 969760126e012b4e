/* Binds what may stand in FROM. */
#include <strings.h>

#include "base/text/names.h"
#include "formats/file_formats.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "plan/hidden_columns.h"

#define MAX_QUERY_DEPTH 200

tc_status tc_bind_count_columns(tc_binder *binder, const tc_syntax *at, size_t count)
{
    binder->columns_made += count;
    if (binder->columns_made <= TC_MAX_PLAN_WEIGHT)
        return TC_OK;
    tc_error_set(binder->err, TC_ERR_LIMIT, "the query's steps have more than %d columns in all",
                 TC_MAX_PLAN_WEIGHT);
    tc_bind_failed(binder, at);
    return TC_ERR_LIMIT;
}

const tc_plan *tc_bind_scan(tc_binder *binder, const tc_syntax *at, const tc_table *table)
{
    return tc_bind_count_columns(binder, at, table->schema.count) == TC_OK
               ? tc_plan_scan_all(tc_maker_at(binder, at), table)
               : NULL;
}

static void offer(void *suggestion, const char *name)
{
    tc_suggestion_offer(suggestion, name);
}

tc_status tc_bind_refuse_table(tc_binder *binder, const tc_syntax *name)
{
    const tc_status status = tc_refuse_status_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                                 "unknown table \"%s\"", name->text);
    tc_suggestion suggestion = {.wanted = name->text};
    for (const tc_cte *at = binder->ctes; at; at = at->earlier)
        tc_suggestion_offer(&suggestion, at->name);
    binder->catalog->list_tables(binder->catalog->self, offer, &suggestion);
    if (!tc_suggestion_hint(&suggestion, binder->err))
        tc_error_hint(binder->err, "a file's path goes in single quotes; --table NAME=GLOB or "
                                   "CREATE EXTERNAL TABLE gives files a name");
    return status;
}

/* Also true, with NULL, on failure. */
static bool is_in_catalog(tc_binder *binder, const tc_syntax *relation, const tc_plan **out)
{
    const tc_catalog *catalog = binder->catalog;
    *out = NULL;
    if (catalog->bind_relation(catalog->self, binder, relation, out) == TC_OK)
        return *out != NULL;
    *out = tc_bind_failed(binder, relation);
    return true;
}

static const tc_plan *bind_from_catalog(tc_binder *binder, const tc_syntax *name)
{
    const tc_plan *plan;
    if (is_in_catalog(binder, name, &plan))
        return plan;
    if (name->qualifier)
        return tc_refuse(binder, name, "a file's path goes in single quotes: '%s.%s'",
                         name->qualifier, name->text);
    return tc_bind_refuse_table(binder, name) == TC_OK ? NULL : tc_bind_failed(binder, name);
}

static const tc_plan *bind_name(tc_binder *binder, const tc_syntax *name)
{
    for (tc_cte *at = binder->ctes; at && !name->qualifier; at = at->earlier) {
        if (!tc_names_match(at->name, name->text))
            continue;
        at->is_used = true;
        if (!at->plan) {
            (void)tc_refuse_as(binder, name, TC_SQLSTATE_INVALID_RECURSION,
                               "the recursive query \"%s\" cannot be read here", at->name);
            tc_error_hint(binder->err, "it can be read after its definition, and within it only in "
                                       "the last part of a UNION that has no other clauses");
        }
        return at->plan;
    }
    /* PostgreSQL's tools write the one schema that there is. */
    if (name->qualifier && tc_names_match(name->qualifier, "public")) {
        tc_syntax *plain = tc_bind_array(binder, 1, tc_syntax);
        if (!plain)
            return NULL;
        *plain = *name;
        plain->qualifier = NULL;
        name = plain;
    }
    const tc_declaration *view;
    const Tercet__Binding *binding =
        name->qualifier ? NULL : tc_bind_find_binding(binder, name->text, &view);
    if (!binding)
        return bind_from_catalog(binder, name);
    const tc_table_definition *table =
        binder->catalog->find_definition(binder->catalog->self, binding->table);
    if (!table)
        return tc_refuse_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                            "its table \"%s\" was dropped", name->text);
    const tc_syntax present = {TC_SYNTAX_NAME, name->position, .text = table->name};
    return tc_bind_as_bound(binder, name, view, binding, table,
                            bind_from_catalog(binder, &present));
}

static tc_status bind_path(tc_binder *binder, const tc_syntax *node, const char **out)
{
    tc_value path;
    if (tc_syntax_is_operator(node, "="))
        return tc_refuse_status(binder, node, "an option is given with =>, as in header => true");
    TC_TRY(tc_bind_constant(binder, node, "a file's path", &path));
    if (path.is_null || path.type.id != TC_TYPE_STRING || tc_string_length(&path.as.string) == 0)
        return tc_refuse_status(binder, node, "expected a file's path in single quotes");
    *out = tc_arena_string(binder->arena, tc_string_bytes(&path.as.string),
                           tc_string_length(&path.as.string), binder->err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_bind_files(tc_binder *binder, const tc_syntax *first, size_t count, tc_file_spec *out)
{
    const char **patterns = tc_bind_array(binder, count, const char *);
    tc_option *options = patterns ? tc_bind_array(binder, count, tc_option) : NULL;
    if (!options)
        return TC_ERR_MEMORY;
    *out = (tc_file_spec){.patterns = patterns, .options = options};
    for (const tc_syntax *node = first; count-- > 0; node = node->next) {
        if (node->kind != TC_SYNTAX_ARGUMENT) {
            TC_TRY(bind_path(binder, node, &patterns[out->pattern_count++]));
            continue;
        }
        if (node->argument.partition_by || node->argument.order_by)
            return tc_refuse_status(binder, node, "PARTITION BY and ORDER BY do not belong here");
        tc_option *option = &options[out->option_count++];
        *option = (tc_option){.name = node->text, .sql_position = node->position};
        TC_TRY(tc_bind_constant(binder, node->operands.first, node->text, &option->value));
    }
    return TC_OK;
}

tc_status tc_bind_declared(tc_binder *binder, tc_syntax_list columns, tc_schema *out)
{
    if (columns.count > TC_MAX_COLUMNS)
        return tc_fail_as(binder->err, TC_ERR_LIMIT, TC_SQLSTATE_TOO_MANY_COLUMNS,
                          "a table has more than %d columns", TC_MAX_COLUMNS);
    tc_field *fields = tc_bind_array(binder, columns.count, tc_field);
    if (!fields)
        return TC_ERR_MEMORY;
    *out = (tc_schema){0, fields};
    for (const tc_syntax *column = columns.first; column; column = column->next) {
        for (size_t i = 0; i < out->count; i++)
            if (tc_names_match(fields[i].name, column->text))
                return tc_refuse_status_as(binder, column, TC_SQLSTATE_DUPLICATE_COLUMN,
                                           "column \"%s\" is declared twice", column->text);
        const tc_syntax *type = column->operands.first;
        fields[out->count].name = column->text;
        if (tc_type_find(type->text, &fields[out->count++].type, binder->err) != TC_OK) {
            tc_bind_failed(binder, type);
            return TC_ERR_QUERY;
        }
    }
    return TC_OK;
}

static const tc_plan *bind_files(tc_binder *binder, const tc_syntax *node, tc_file_format format)
{
    const bool is_call = node->kind == TC_SYNTAX_CALL;
    tc_file_spec spec;
    if (tc_bind_files(binder, is_call ? node->operands.first : node,
                      is_call ? node->operands.count : 1, &spec) != TC_OK)
        return NULL;
    if (spec.pattern_count == 0)
        return tc_refuse(binder, node, "%s needs a file's path", node->text);
    spec.format = format;
    const tc_table *table;
    if (binder->catalog->open_files(binder->catalog->self, &spec, &table, binder->err) != TC_OK)
        return tc_bind_failed(binder, node);
    return tc_bind_scan(binder, node, table);
}

static const tc_plan *bind_zone_maps(tc_binder *binder, const tc_syntax *call)
{
    const tc_syntax *name = call->operands.first;
    const tc_table *table;
    if (call->operands.count != 1 ||
        (name->kind != TC_SYNTAX_STRING && name->kind != TC_SYNTAX_NAME))
        return tc_refuse(binder, call, "zone_maps takes the name of a stored table");
    if (binder->catalog->list_zone_maps(binder->catalog->self, name->text, &table, binder->err) !=
        TC_OK)
        return tc_bind_failed(binder, name);
    return table ? tc_bind_scan(binder, call, table)
                 : tc_refuse_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                "there is no stored table \"%s\"", name->text);
}

static bool gives_one_value(const tc_binder *binder, const tc_syntax *call)
{
    const tc_function *function;
    tc_error unknown;
    return tc_bind_is_session_function(binder, call->text, true) ||
           tc_bind_find_declared(binder, TC_DECLARED_FUNCTION, call->text) ||
           tc_function_find(call->text, &function, &unknown) == TC_OK;
}

/* A scalar function in FROM is a table of one cell. */
static const tc_plan *bind_one_value(tc_binder *binder, const tc_syntax *call)
{
    const tc_expr_maker maker = tc_maker_at(binder, call);
    const tc_expr **value = tc_bind_array(binder, 1, const tc_expr *);
    const tc_scope scope = {.name = "in FROM, the argument of a scalar function"};
    if (!value || !(*value = tc_bind_expression(binder, &scope, call)))
        return NULL;
    return tc_plan_project(maker, tc_plan_one_row(maker), &(tc_field){.name = call->text}, value,
                           1);
}

static const tc_plan *bind_call(tc_binder *binder, const tc_syntax *call)
{
    const tc_plan *plan;
    if (is_in_catalog(binder, call, &plan))
        return plan;
    const tc_table_function_signature *function =
        tc_table_function_signature_find(binder->catalog->functions, call->text);
    if (function)
        return tc_bind_table_call(binder, function, call);
    if (tc_srf_find(call->text)) {
        const tc_plan *row = tc_plan_one_row(tc_maker_at(binder, call));
        const tc_scope scope = {.name = "with no table before it, an argument"};
        return row ? tc_bind_expansion(binder, row, &scope, call, false) : NULL;
    }
    const tc_file_format named = tc_file_format_of_reader(call->text);
    if (named != TC_FILES_BY_NAME)
        return bind_files(binder, call, named);
    if (strcasecmp(call->text, "zone_maps") == 0)
        return bind_zone_maps(binder, call);
    if (gives_one_value(binder, call))
        return bind_one_value(binder, call);
    tc_suggestion suggestion = {.wanted = call->text};
    tc_suggestion_offer(&suggestion, "zone_maps");
    for (tc_file_format format = TC_FILES_CSV; format < TC_FILES_COUNT; format++)
        tc_suggestion_offer(&suggestion, tc_file_formats[format].reader);
    for (const tc_srf *at = tc_srf_registry; at->name; at++)
        tc_suggestion_offer(&suggestion, at->name);
    for (tc_table_function_signatures at = binder->catalog->functions; *at; at++)
        tc_suggestion_offer(&suggestion, (*at)->name);
    (void)tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                       "unknown table function \"%s\"", call->text);
    tc_suggestion_hint(&suggestion, binder->err);
    return NULL;
}

/* The new names follow the relation. Without them, the only column of a scalar or set-returning
 * function takes the alias. */
const tc_plan *tc_bind_rename(tc_binder *binder, const tc_plan *input, size_t first,
                              const tc_syntax *alias)
{
    const tc_syntax *relation = alias->operands.first, *name = relation->next;
    const size_t renamed = alias->operands.count - 1, count = input->schema.count;
    if (!name && !(count == first + 1 && relation->kind == TC_SYNTAX_CALL &&
                   (tc_srf_find(relation->text) || gives_one_value(binder, relation))))
        return input;
    if (renamed > count - first)
        return tc_refuse_as(binder, alias, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
                            "\"%s\" is given %zu column names, but has only %zu", alias->text,
                            renamed, count - first);
    tc_field *fields = tc_bind_array(binder, count, tc_field);
    if (!fields || tc_bind_count_columns(binder, alias, count) != TC_OK)
        return NULL;
    memcpy(fields, input->schema.fields, count * sizeof *fields);
    fields[first].name = alias->text;
    for (size_t i = first; name; name = name->next) {
        tc_bind_note_use(binder, &input->schema.fields[i]);
        fields[i++].name = name->text;
    }
    const tc_expr_maker maker = tc_maker_at(binder, alias);
    return tc_plan_project(maker, input, fields, tc_plan_columns(maker, &input->schema), count);
}

static const tc_plan *bind_alias(tc_binder *binder, const tc_syntax *alias)
{
    const tc_plan *input = tc_bind_from_item(binder, alias->operands.first);
    const size_t renamed = alias->operands.count - 1;
    if (input && renamed > 0 && renamed <= input->schema.count &&
        tc_bind_find_hidden(binder, &input->schema.fields[renamed - 1]))
        input = tc_bind_drop_hidden(binder, alias, input);
    return input ? tc_bind_rename(binder, input, 0, alias) : NULL;
}

static const tc_plan *bind_node(tc_binder *binder, const tc_syntax *node)
{
    switch (node->kind) {
    case TC_SYNTAX_NAME:
        return bind_name(binder, node);
    case TC_SYNTAX_STRING:
        return bind_files(binder, node, TC_FILES_BY_NAME);
    case TC_SYNTAX_CALL:
        return bind_call(binder, node);
    case TC_SYNTAX_QUERY:
        return tc_bind_query(binder, node);
    case TC_SYNTAX_TABLE:
        return tc_bind_relation(binder, node->operands.first);
    case TC_SYNTAX_ALIAS:
        return bind_alias(binder, node);
    default:
        return tc_refuse(binder, node, "DATA must be a table, a 'file' or a (query)");
    }
}

const tc_plan *tc_bind_from_item(tc_binder *binder, const tc_syntax *relation)
{
    if (tc_context_check(binder->context, binder->err) != TC_OK)
        return NULL;
    const unsigned step = relation->kind == TC_SYNTAX_QUERY || relation->kind == TC_SYNTAX_CALL;
    if (binder->query_depth + step > MAX_QUERY_DEPTH) {
        tc_error_set_as(binder->err, TC_ERR_LIMIT, TC_SQLSTATE_STATEMENT_TOO_COMPLEX,
                        "queries are nested more than %d deep", MAX_QUERY_DEPTH);
        return tc_bind_failed(binder, relation);
    }
    binder->query_depth += step;
    const tc_plan *plan = bind_node(binder, relation);
    binder->query_depth -= step;
    return plan;
}

const tc_plan *tc_bind_relation(tc_binder *binder, const tc_syntax *relation)
{
    return tc_bind_drop_hidden(binder, relation, tc_bind_from_item(binder, relation));
}
