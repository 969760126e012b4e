/* Finds what a name stands for among the columns of one or more tables. */
#include "base/text/names.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/view_bindings.h"
#include "plan/bind/window/window.h"
#include "plan/hidden_columns.h"

bool tc_scope_shows(const tc_scope *scope, const char *qualifier, size_t column)
{
    if (!scope->origins)
        return !qualifier || (scope->name && tc_names_match(qualifier, scope->name));
    const tc_origin *origin = &scope->origins[column];
    return column >= scope->first &&
           (qualifier ? origin->table && tc_names_match(qualifier, origin->table)
                      : !origin->is_merged);
}

tc_status tc_bind_qualifier(tc_binder *binder, const tc_scope *scope, const tc_syntax *node)
{
    for (size_t i = 0; i < (scope->origins ? scope->schema->count : 1); i++)
        if (!node->qualifier || tc_scope_shows(scope, node->qualifier, i))
            return TC_OK;
    const tc_status status =
        tc_refuse_status_as(binder, node, TC_SQLSTATE_UNDEFINED_TABLE,
                            "there is no table \"%s\" in FROM", node->qualifier);
    if (scope->origins)
        tc_error_hint(binder->err, "a table that has an alias goes only by that, and an ON sees "
                                   "only the tables of its own join");
    else if (scope->name)
        tc_error_hint(binder->err, "here the table is called \"%s\"", scope->name);
    else
        tc_error_hint(binder->err, "a name that holds a dot goes in double quotes");
    return status;
}

/* Whether any column answers to the name, even if several do. */
static bool knows(const tc_scope *scope, const tc_syntax *name)
{
    for (size_t i = 0; scope->schema && i < scope->schema->count; i++)
        if (tc_scope_shows(scope, name->qualifier, i) &&
            (name->qualifier || tc_names_match(name->text, scope->schema->fields[i].name)))
            return true;
    return false;
}

static tc_status find_shown(tc_binder *binder, const tc_scope *scope, const tc_syntax *name,
                            uint32_t *out)
{
    TC_TRY(tc_bind_qualifier(binder, scope, name));
    const tc_schema *schema = scope->schema;
    if (!scope->origins)
        return tc_schema_find(schema, name->text, out, binder->err);
    tc_field *shown = tc_alloc(binder->context->memory, schema->count,
                               sizeof(tc_field) + sizeof(uint32_t), binder->err);
    if (!shown)
        return TC_ERR_MEMORY;
    uint32_t *columns = (uint32_t *)(shown + schema->count);
    size_t count = 0, alike = 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (tc_scope_shows(scope, name->qualifier, i)) {
            alike += tc_names_match(name->text, schema->fields[i].name);
            columns[count] = i;
            shown[count++] = schema->fields[i];
        }
    }
    const tc_status status =
        tc_schema_find(&(tc_schema){count, shown}, name->text, out, binder->err);
    if (status == TC_OK)
        *out = columns[*out];
    else if (alike > 1 && !name->qualifier)
        tc_error_hint(binder->err, "put its table's name or alias before it, as in t.%s",
                      name->text);
    tc_free(shown);
    return status;
}

tc_status tc_scope_find(tc_binder *binder, const tc_scope *scope, const tc_syntax *name,
                        uint32_t *out)
{
    TC_TRY(find_shown(binder, scope, name, out));
    tc_bind_note_use(binder, &scope->schema->fields[*out]);
    return TC_OK;
}

/* A value from further out passes through each subquery in between. */
static const tc_expr *capture(tc_binder *binder, const tc_syntax *name)
{
    const tc_outer *outer = binder->outer;
    binder->outer = outer->further;
    const tc_expr *value = tc_bind_column(binder, outer->scope, name);
    binder->outer = outer;
    return tc_capture(tc_maker_at(binder, name), outer->captures, value, name->text);
}

const tc_expr *tc_bind_column(tc_binder *binder, const tc_scope *scope, const tc_syntax *name)
{
    const tc_select_list *outputs = scope->windows ? scope->windows->outputs : NULL;
    if (outputs && !knows(scope, name)) {
        size_t output;
        if (tc_bind_output(binder, outputs, name, "QUALIFY", &output) != TC_OK)
            return NULL;
        if (output < outputs->count)
            return outputs->expressions[output];
    }
    const tc_outer *outer = binder->outer && !knows(scope, name) ? binder->outer : NULL;
    while (outer && !knows(outer->scope, name))
        outer = outer->further;
    if (outer)
        return capture(binder, name);
    if (!name->qualifier && !knows(scope, name) &&
        tc_bind_is_session_function(binder, name->text, false))
        return binder->catalog->call_function(binder->catalog->self, binder, name, name->text, NULL,
                                              0);
    if (!scope->schema) {
        (void)tc_refuse(binder, name, "%s must be a constant, not the name \"%s\"", scope->name,
                        name->text);
        tc_error_hint(binder->err, "text goes in single quotes: '%s'", name->text);
        return NULL;
    }
    uint32_t column;
    if (tc_scope_find(binder, scope, name, &column) != TC_OK)
        return tc_bind_failed(binder, name);
    const tc_hidden_column *hidden = tc_bind_find_hidden(binder, &scope->schema->fields[column]);
    if (hidden && hidden->combiner)
        return tc_refuse(binder, name, "only combine reads an aggregate's state");
    return tc_expr_column(tc_maker_at(binder, name), column, scope->schema->fields[column].type);
}
