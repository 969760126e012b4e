#include "plan/bind/ddl/declaration.h"

#include <strings.h>

#include "base/text/names.h"
#include "plan/aggregate.h"
#include "plan/bind/call/domain.h"
#include "plan/bind/common.h"
#include "plan/rewrite/expressions.h"
#include "sql/parse.h"

typedef struct tc_bound_declaration bound;
struct tc_bound_declaration {
    tc_declaration_kind kind;
    const char *name;
    const tc_declaration *stored; /* NULL if it is being created */
    Tercet__Declaration *message; /* of a stored view */
    /* A view's, or a function's over its parameters. Both are NULL while it is being bound. */
    const tc_plan *plan;
    const tc_expr *body;
    tc_schema parameters;
    bound *earlier;
};

const tc_declaration *tc_bind_find_declared(const tc_binder *binder, tc_declaration_kind kind,
                                            const char *name)
{
    return binder->catalog->find_declared(binder->catalog->self, kind, name);
}

/* The one whose text is being bound; NULL for the statement's own. */
static const bound *find_innermost(const tc_binder *binder)
{
    const bound *innermost = binder->declarations;
    while (innermost && (innermost->plan || innermost->body))
        innermost = innermost->earlier;
    return innermost;
}

bool tc_bind_is_in_stored(const tc_binder *binder)
{
    const bound *innermost = find_innermost(binder);
    return innermost && innermost->stored;
}

const Tercet__Binding *tc_bind_find_binding(const tc_binder *binder, const char *name,
                                            const tc_declaration **view)
{
    const bound *innermost = find_innermost(binder);
    if (!innermost || !innermost->message)
        return NULL;
    *view = innermost->stored;
    return tc_find_binding(innermost->message, name);
}

bool tc_bind_has_used_view(const tc_binder *binder, const char *name)
{
    const bound *known = binder->declarations;
    while (known && !(known->kind == TC_DECLARED_VIEW && tc_names_match(known->name, name)))
        known = known->earlier;
    return known != NULL;
}

static const tc_plan *bind_view_query(tc_binder *binder, const tc_statement *statement)
{
    const tc_plan *plan = tc_bind_relation(binder, statement->source);
    for (size_t i = 0; plan && i < plan->schema.count; i++)
        for (size_t j = 0; j < i; j++)
            if (strcmp(plan->schema.fields[i].name, plan->schema.fields[j].name) == 0)
                return tc_refuse_as(binder, statement->subject, TC_SQLSTATE_DUPLICATE_COLUMN,
                                    "the view has two columns named \"%s\": rename one with AS",
                                    plan->schema.fields[i].name);
    return plan;
}

typedef struct {
    const tc_syntax *text, *language;
    bool is_strict;
} function_options;

static tc_status read_options(tc_binder *binder, const tc_statement *statement,
                              function_options *out)
{
    for (const tc_syntax *word = statement->clauses.first; word; word = word->next) {
        if (word->kind == TC_SYNTAX_STRING && !out->text)
            out->text = word;
        else if (strcasecmp(word->text, "language") == 0 && word->next)
            out->language = word = word->next;
        else if (strcasecmp(word->text, "strict") == 0)
            out->is_strict = true;
        else if (strcasecmp(word->text, "immutable") != 0 &&
                 strcasecmp(word->text, "stable") != 0 && strcasecmp(word->text, "volatile") != 0)
            return tc_refuse_status(
                binder, word, "expected LANGUAGE, STRICT, IMMUTABLE, STABLE, VOLATILE or one AS");
    }
    if (!out->text || !out->language)
        return tc_refuse_status_as(binder, statement->subject,
                                   TC_SQLSTATE_INVALID_FUNCTION_DEFINITION,
                                   "a function needs AS $$ its query $$ and LANGUAGE sql");
    if (strcasecmp(out->language->text, "sql") != 0)
        return tc_refuse_status_as(binder, out->language, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "LANGUAGE %s is not supported yet", out->language->text);
    return TC_OK;
}

/* NULL where any parameter is. */
static const tc_expr *make_strict(tc_expr_maker maker, const tc_schema *parameters,
                                  const tc_expr *body)
{
    const tc_expr **tests = tc_plan_columns(maker, parameters);
    for (size_t i = 0; tests && i < parameters->count; i++) {
        tests[i] = tc_expr_call(maker, "IS NULL", &tests[i], 1);
        tests[i] = tc_expr_call(maker, "NOT", &tests[i], 1);
    }
    return tests ? tc_expr_only_if(maker,
                                   tc_expr_form(maker, TC_EXPR_AND, tests, parameters->count), body)
                 : NULL;
}

static const tc_expr *bind_function_body(tc_binder *binder, const tc_statement *statement,
                                         bound *out)
{
    function_options options = {0};
    tc_type type;
    const tc_statement *body;
    if (read_options(binder, statement, &options) != TC_OK ||
        tc_bind_declared(binder, statement->columns, &out->parameters) != TC_OK ||
        tc_type_find(statement->source->text, &type, binder->err) != TC_OK ||
        tc_sql_parse_at(options.text->text, options.text->position, binder->arena, &body,
                        binder->err) != TC_OK)
        return tc_bind_failed(binder, statement->source);
    if (!body || body->next || body->kind != TC_STATEMENT_QUERY)
        return tc_refuse_as(binder, options.text, TC_SQLSTATE_INVALID_FUNCTION_DEFINITION,
                            "a function's body must be one query");
    const tc_expr_maker maker = tc_maker_at(binder, options.text);
    const tc_scope scope = {&out->parameters, .name = out->name};
    const tc_expr *value = tc_bind_cast(
        binder, options.text,
        tc_bind_value_query(binder, &scope, body->subject, out->name, TC_JOIN_FIRST), type);
    return value && options.is_strict && out->parameters.count > 0
               ? make_strict(maker, &out->parameters, value)
               : value;
}

/* It sees nothing of the query that uses it. */
static const bound *bind_statement(tc_binder *binder, tc_declaration_kind kind,
                                   const tc_statement *statement, const tc_declaration *stored)
{
    bound *added = tc_bind_array(binder, 1, bound);
    if (!added)
        return NULL;
    *added = (bound){kind, statement->subject->text, stored, .earlier = binder->declarations};
    if (stored && kind == TC_DECLARED_VIEW &&
        tc_bind_read_bindings(binder, stored, &added->message) != TC_OK)
        return NULL;
    binder->declarations = added;
    tc_cte *ctes = binder->ctes;
    const tc_outer *outer = binder->outer;
    binder->ctes = NULL;
    binder->outer = NULL;
    if (kind == TC_DECLARED_VIEW)
        added->plan = bind_view_query(binder, statement);
    else
        added->body = bind_function_body(binder, statement, added);
    binder->ctes = ctes;
    binder->outer = outer;
    if (added->plan || added->body)
        return added;
    binder->declarations = added->earlier;
    return NULL;
}

tc_status tc_bind_check_declared(tc_binder *binder, tc_declaration_kind kind,
                                 const tc_statement *statement)
{
    return bind_statement(binder, kind, statement, NULL) ? TC_OK : binder->err->status;
}

static const bound *bind_use(tc_binder *binder, const tc_declaration *declared, const tc_syntax *at)
{
    const bool is_view = declared->kind == TC_DECLARED_VIEW;
    const char *noun = is_view ? "view" : "function";
    for (const bound *known = binder->declarations; known; known = known->earlier)
        if (known->kind == declared->kind && tc_names_match(known->name, declared->name))
            return known->plan || known->body
                       ? known
                       : tc_refuse_as(binder, at, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                                      "the %s \"%s\" would use itself", noun, known->name);
    const tc_statement *statement;
    if (tc_sql_parse_at(declared->sql, at->position, binder->arena, &statement, binder->err) !=
        TC_OK)
        return NULL;
    if (!statement ||
        statement->kind != (is_view ? TC_STATEMENT_CREATE_VIEW : TC_STATEMENT_CREATE_FUNCTION))
        return tc_refuse_as(binder, at, TC_SQLSTATE_DATA_CORRUPTED,
                            "the catalog's text of the %s \"%s\" is damaged", noun, declared->name);
    const bound *made = bind_statement(binder, declared->kind, statement, declared);
    if (!made && binder->err->status == TC_ERR_QUERY)
        tc_error_wrap(binder->err, "in the %s \"%s\"", noun, declared->name);
    return made;
}

const tc_plan *tc_bind_view(tc_binder *binder, const tc_declaration *view, const tc_syntax *at)
{
    const bound *made = bind_use(binder, view, at);
    return made ? made->plan : NULL;
}

const tc_expr *tc_bind_function_call(tc_binder *binder, const tc_scope *scope,
                                     const tc_declaration *function, const tc_syntax *call)
{
    const bound *made = bind_use(binder, function, call);
    if (!made)
        return NULL;
    const size_t count = made->parameters.count;
    if (call->operands.count != count)
        return tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s takes %zu argument%s",
                            made->name, count, count == 1 ? "" : "s");
    const tc_expr_maker maker = tc_maker_at(binder, call);
    const tc_expr **arguments = tc_bind_array(binder, count, const tc_expr *);
    const tc_syntax *argument = call->operands.first;
    for (size_t i = 0; i < count; i++, argument = argument->next)
        if (!arguments ||
            !(arguments[i] = tc_bind_cast(binder, call, tc_bind_expression(binder, scope, argument),
                                          made->parameters.fields[i].type)))
            return NULL;
    const tc_expr *value = tc_expr_substitute(maker, made->body, arguments);
    if (!value || value->kind == TC_EXPR_CONSTANT || scope->schema ||
        !(value->has_subquery || binder->defers_subqueries))
        return value;
    /* This place needs a constant. */
    const tc_plan *row =
        tc_plan_project(maker, tc_plan_one_row(maker), &(tc_field){.name = made->name},
                        (const tc_expr *[]){value}, 1);
    return row ? tc_bind_value_of(binder, call, row) : NULL;
}
