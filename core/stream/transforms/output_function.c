/* A user's function runs on all the rows at once: each INSERT takes those that would reach it. */
#include "stream/transforms/output_function.h"

#include "base/text/names.h"
#include "exec/memory_table.h"
#include "plan/bind/ddl/column_value.h"
#include "plan/bind/ddl/create_table.h"
#include "plan/select.h"

typedef struct {
    tc_bind_context *binding;
    tc_binder binder;
    tc_expr_maker maker;
    const tc_plan *rows;
    const tc_output_insert **last;
    tc_scope scope;
    const tc_expr *has_returned;
} caller;

static bool is_arrival(const char *name)
{
    return tc_names_match(name, TC_ARRIVAL_COLUMN);
}

static tc_status add_insert(caller *self, const char *name, const tc_plan *rows)
{
    tc_output_insert *added = tc_bind_context_array(self->binding, 1, tc_output_insert);
    if (!added || !(added->target = tc_bind_context_string(self->binding, name)))
        return TC_ERR_MEMORY;
    added->rows = rows;
    *self->last = added;
    self->last = &added->next;
    return TC_OK;
}

static tc_status insert_rows(caller *self, const char *name, const tc_plan *rows)
{
    return rows ? add_insert(self, name, rows) : self->maker.err->status;
}

static bool matches(tc_type given, tc_type wanted)
{
    return given.id == TC_TYPE_NULL || tc_type_equal(given, wanted) ||
           (tc_type_is_number(given) && tc_type_is_number(wanted)) ||
           (tc_type_of(given)->family == TC_FAMILY_TIME &&
            tc_type_of(wanted)->family == TC_FAMILY_TIME);
}

static tc_status insert_into_stream(caller *self, const char *name)
{
    tc_error *err = self->maker.err;
    const tc_schema *given = &self->rows->schema, *wanted;
    bool is_stream;
    TC_TRY(tc_bind_context_target(self->binding, name, &wanted, &is_stream));
    if (!is_stream) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_TABLE,
                        "there is no stream \"%s\" to insert into", name);
        tc_error_hint(err, "create it first, with CREATE STREAM");
        return TC_ERR_QUERY;
    }
    if (given->count == wanted->count + 1 && is_arrival(given->fields[wanted->count].name) &&
        !(wanted = tc_bind_context_schema(self->binding, wanted, true)))
        return TC_ERR_MEMORY;
    if (given->count != wanted->count)
        return tc_fail(err, TC_ERR_QUERY,
                       "the transform has %zu column%s, but the stream \"%s\" has %zu",
                       given->count, given->count == 1 ? "" : "s", name, wanted->count);
    for (size_t i = 0; i < given->count; i++)
        if (!matches(given->fields[i].type, wanted->fields[i].type))
            return tc_fail_as(
                err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                "column %zu of the transform is %s, but \"%s\" of the stream \"%s\" is %s", i + 1,
                tc_type_name(given->fields[i].type), wanted->fields[i].name, name,
                tc_type_name(wanted->fields[i].type));
    if (tc_schema_has_types(given, wanted))
        return add_insert(self, name, NULL);
    return insert_rows(self, name,
                       tc_plan_fit(self->maker, self->rows, tc_plan_columns(self->maker, given),
                                   NULL, given->count, wanted));
}

static bool is_whole_row(const tc_syntax *item)
{
    return item->kind == TC_SYNTAX_NAME && item->qualifier && strcmp(item->text, "*") == 0;
}

static tc_status bind_items(caller *self, tc_syntax_list items, const tc_expr ***out, size_t *count)
{
    const tc_schema *schema = &self->rows->schema;
    size_t room = 0;
    for (const tc_syntax *item = items.first; item; item = item->next)
        room += is_whole_row(item) ? schema->count : 1;
    if (!(*out = tc_bind_array(&self->binder, room, const tc_expr *)))
        return TC_ERR_MEMORY;
    *count = 0;
    for (const tc_syntax *item = items.first; item; item = item->next) {
        for (uint32_t i = 0; i < (is_whole_row(item) ? schema->count : 1); i++) {
            const tc_expr *value =
                is_whole_row(item)
                    ? tc_expr_column(self->maker, i, schema->fields[i].type)
                    : tc_bind_expression(&self->binder, &self->scope,
                                         item->kind == TC_SYNTAX_ALIAS ? item->operands.first
                                                                       : item);
            if (!value)
                return self->maker.err->status;
            (*out)[(*count)++] = value;
        }
    }
    return TC_OK;
}

static tc_status insert_items(caller *self, const tc_statement *insert, const tc_plan *rows,
                              tc_syntax_list items)
{
    const char *name = insert->subject->text;
    const tc_schema *schema;
    const tc_expr **values;
    uint32_t *columns = NULL;
    size_t count;
    bool is_stream;
    TC_TRY(tc_bind_context_target(self->binding, name, &schema, &is_stream));
    if (!schema)
        return tc_fail_as(self->maker.err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_TABLE,
                          "there is no table or stream \"%s\" to insert into", name);
    TC_TRY(bind_items(self, items, &values, &count));
    const size_t wanted = insert->columns.count ? insert->columns.count : schema->count;
    if (count != wanted)
        return tc_fail_as(self->maker.err, TC_ERR_QUERY, TC_SQLSTATE_SYNTAX_ERROR,
                          "%zu value%s for %zu column%s of \"%s\"", count, count == 1 ? "" : "s",
                          wanted, wanted == 1 ? "" : "s", name);
    if (is_stream && !(schema = tc_bind_context_schema(self->binding, schema, true)))
        return TC_ERR_MEMORY;
    if (insert->columns.count > 0)
        TC_TRY(tc_bind_column_list(&self->binder, schema, insert->columns, &columns));
    const tc_table_version *table =
        is_stream ? NULL
                  : tc_version_find_table(tc_snapshot_version(self->binding->snapshot), name);
    const tc_table_definition target = {
        .schema = *schema, .columns = table ? table->shared->definition.columns : NULL};
    return insert_rows(
        self, name,
        tc_bind_stored_rows(&self->binder, insert->subject, rows, values, columns, count, &target));
}

static const tc_expr *both(const caller *self, const tc_expr *first, const tc_expr *second)
{
    return tc_expr_form(self->maker, TC_EXPR_AND, (const tc_expr *[]){first, second}, 2);
}

static const tc_expr *negate(const caller *self, const tc_expr *condition)
{
    return tc_expr_call(self->maker, "NOT", &condition, 1);
}

static const tc_expr *bind_test(caller *self, const tc_syntax *node, const char *place)
{
    const tc_expr *condition = tc_bind_condition(&self->binder, &self->scope, node, place);
    return tc_expr_call(self->maker, "IS TRUE", &condition, 1);
}

static tc_status bind_insert(caller *self, const tc_statement *insert, const tc_expr *path)
{
    const tc_query_syntax *query = insert->source->query;
    const tc_expr *reaches = both(self, negate(self, self->has_returned), path);
    if (query->where)
        reaches = both(self, reaches, bind_test(self, query->where, "WHERE"));
    const tc_plan *rows = tc_plan_filter(self->maker, self->rows, reaches);
    if (!rows)
        return self->maker.err->status;
    if (query->kind == TC_QUERY_SELECT)
        return insert_items(self, insert, rows, query->items);
    for (const tc_syntax *row = query->items.first; row; row = row->next)
        TC_TRY(insert_items(self, insert, rows, row->operands));
    return TC_OK;
}

/* `path` is true of the rows for which the IFs around the block lead into it. */
static tc_status bind_block(caller *self, const tc_action *action, const tc_expr *path)
{
    for (; path && self->has_returned && action; action = action->next) {
        if (action->kind == TC_ACTION_INSERT) {
            TC_TRY(bind_insert(self, action->insert, path));
        } else if (action->kind == TC_ACTION_RETURN) {
            self->has_returned = tc_expr_form(self->maker, TC_EXPR_OR,
                                              (const tc_expr *[]){self->has_returned, path}, 2);
        } else {
            const tc_expr *test = bind_test(self, action->condition, "IF");
            TC_TRY(bind_block(self, action->then, both(self, path, test)));
            TC_TRY(bind_block(self, action->otherwise, both(self, path, negate(self, test))));
        }
    }
    return path && self->has_returned ? TC_OK : self->maker.err->status;
}

tc_status tc_output_parse(tc_bind_context *binding, const Tercet__StreamDefinition *function,
                          char *const *arguments, size_t argument_count, const tc_action **out)
{
    const tc_statement *statement = tc_definition_parse(binding, function);
    if (!statement)
        return binding->err->status;
    const tc_syntax *body = statement->clauses.first;
    while (body && body->kind != TC_SYNTAX_STRING)
        body = body->next;
    if (!body)
        return tc_fail_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_FUNCTION_DEFINITION,
                          "a function needs AS $$ its body $$");
    return tc_routine_parse(body->text, arguments, argument_count, body->position, &binding->arena,
                            out, binding->err);
}

static tc_status call_function(caller *self, const Tercet__StreamDefinition *transform,
                               const Tercet__StreamDefinition *function)
{
    tc_bind_context *binding = self->binding;
    const tc_action *actions = NULL;
    TC_TRY(
        tc_output_parse(binding, function, transform->arguments, transform->n_arguments, &actions));
    self->has_returned = tc_expr_constant(self->maker, &(tc_value){.type = TC_TYPE(BOOLEAN)});
    return bind_block(self, actions, negate(self, self->has_returned));
}

tc_status tc_output_bind(tc_bind_context *binding, const Tercet__StreamDefinition *transform,
                         const Tercet__StreamDefinition *function, const tc_plan *rows,
                         const tc_output_insert **out)
{
    *out = NULL;
    if (!rows)
        return binding->err->status;
    caller self = {
        binding, tc_bind_context_binder(binding),        tc_bind_context_maker(binding), rows,
        out,     .scope = {&rows->schema, .name = "new"}};
    for (size_t i = 0; i < transform->n_targets; i++)
        TC_TRY(insert_into_stream(&self, transform->targets[i]));
    if (!transform->function)
        return TC_OK;
    const tc_live_definition *known =
        tc_find_output_function(binding->definitions, transform->function);
    if (!function && !known) {
        tc_error_set_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                        "there is no output function \"%s\"", transform->function);
        tc_error_hint(binding->err, "CREATE FUNCTION ... RETURNS trigger makes one; built in are "
                                    "pipelinedb.insert_into_stream and tercet.publish");
        return TC_ERR_QUERY;
    }
    function = function ? function : known->stored;
    return tc_blame_definition(function, call_function(&self, transform, function), binding->err);
}

tc_status tc_output_check(tc_bind_context *binding, const Tercet__StreamDefinition *transform,
                          const Tercet__StreamDefinition *function, const tc_schema *columns)
{
    const tc_output_insert *inserts;
    if (transform->address &&
        !tc_publisher_allows(binding->streams->publisher, transform->address)) {
        tc_error_set(binding->err, TC_ERR_DENIED, "publishing at '%s' is not allowed",
                     transform->address);
        tc_error_hint(binding->err, "the operator allows an address with --publish");
        return TC_ERR_DENIED;
    }
    return tc_output_bind(
        binding, transform, function,
        tc_plan_scan_stream(tc_bind_context_maker(binding), transform->name, *columns, NULL),
        &inserts);
}
