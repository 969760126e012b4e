#include "functions/expr/expr.h"

#include <strings.h>

#include <stdlib.h>

#include "functions/expr/coerce.h"
#include "functions/expr/evaluator.h"
#include "functions/expr/literal.h"
#include "functions/scalar/compare.h"
#include "functions/scalar/decimal_type.h"

/* Ends a constructor whose error is already described. */
static const tc_expr *failed(tc_expr_maker maker)
{
    if (!maker.err->sql_position)
        maker.err->sql_position = maker.sql_position;
    return NULL;
}

static tc_expr *new_node(tc_expr_maker maker, tc_expr_kind kind, tc_type type)
{
    tc_expr *node = tc_arena_alloc(maker.arena, 1, sizeof *node, maker.err);
    if (node)
        *node = (tc_expr){kind, type, maker.sql_position, .terms = 1, .depth = 1};
    return node;
}

/* A copy for the caller to change and a node to keep. */
static const tc_expr **copy_arguments(tc_expr_maker maker, const tc_expr *const *arguments,
                                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!arguments[i])
            return NULL;
    const tc_expr **copy = tc_arena_alloc(maker.arena, TC_MAX(count, 1), sizeof *copy, maker.err);
    for (size_t i = 0; copy && i < count; i++)
        copy[i] = arguments[i];
    return copy;
}

const tc_expr *tc_expr_column(tc_expr_maker maker, uint32_t column, tc_type type)
{
    tc_expr *node = new_node(maker, TC_EXPR_COLUMN, type);
    if (node) {
        node->column = column;
        node->has_columns = true;
    }
    return node;
}

static tc_expr *new_constant(tc_expr_maker maker, const tc_value *value)
{
    tc_value *copy = tc_arena_alloc(maker.arena, 1, sizeof *copy, maker.err);
    tc_expr *node = copy ? new_node(maker, TC_EXPR_CONSTANT, value->type) : NULL;
    if (!node)
        return NULL;
    *copy = *value;
    node->constant = copy;
    tc_string *string = &copy->as.string;
    if (tc_type_is_variable(value->type) && !tc_string_is_inline(string)) {
        string->large.bytes =
            tc_arena_string(maker.arena, string->large.bytes, string->large.length, maker.err);
        if (!string->large.bytes)
            return NULL;
        /* Text weighs by its length, since each use is copied into a worker's plan. */
        node->terms += string->large.length / 256;
    }
    return node;
}

const tc_expr *tc_expr_constant(tc_expr_maker maker, const tc_value *value)
{
    return new_constant(maker, value);
}

const tc_expr *tc_expr_untyped(tc_expr_maker maker, const char *text)
{
    const tc_value value = {TC_TYPE(STRING), .as.string = tc_string_borrow(text, strlen(text))};
    tc_expr *node = new_constant(maker, &value);
    if (node)
        node->is_untyped = true;
    return node;
}

const tc_expr *tc_expr_parameter(tc_expr_maker maker, const char *text, tc_type *wanted_type)
{
    tc_value value = {TC_TYPE(NULL), .is_null = true};
    if (text)
        value = (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(text, strlen(text))};
    tc_expr *node = new_constant(maker, &value);
    if (node) {
        node->is_untyped = text != NULL;
        node->wanted_type = wanted_type;
    }
    return node;
}

const tc_expr *tc_expr_number(tc_expr_maker maker, const char *text)
{
    static const tc_type_id candidates[] = {TC_TYPE_INT32, TC_TYPE_INT64, TC_TYPE_INT128,
                                            TC_TYPE_DOUBLE};
    for (size_t i = 0; i < TC_COUNT(candidates); i++) {
        tc_value value = {.type.id = candidates[i], .as.bytes = {0}};
        if (!tc_type_of(value.type)->parse(value.type, text, strlen(text), NULL, &value.as))
            continue;
        tc_expr *node = new_constant(maker, &value);
        if (node && value.type.id == TC_TYPE_DOUBLE)
            node->numeral = text;
        return node;
    }
    tc_error_set_as(maker.err, TC_ERR_QUERY, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                    "the number %.60s is out of range", text);
    return failed(maker);
}

/* Unless `must_succeed`, a value that cannot be computed leaves the node as it is. */
static const tc_expr *fold(tc_expr_maker maker, const tc_expr *node, bool must_succeed)
{
    tc_arena scratch = {.memory = maker.arena->memory};
    tc_value value;
    const tc_status status = tc_evaluate_constant(maker.context, node, &scratch, &value, maker.err);
    if (status == TC_OK)
        node = tc_expr_constant(maker, &value);
    else if (status != TC_ERR_DATA || must_succeed)
        node = NULL;
    tc_arena_release(&scratch);
    return node;
}

static const tc_expr *refuse_size(tc_expr_maker maker, bool is_deep)
{
    if (is_deep)
        tc_error_set_as(maker.err, TC_ERR_LIMIT, TC_SQLSTATE_STATEMENT_TOO_COMPLEX,
                        "an expression is nested more than %d deep", TC_MAX_EXPR_DEPTH);
    else
        tc_error_set(maker.err, TC_ERR_LIMIT, "an expression has more than %d terms",
                     TC_MAX_EXPR_TERMS);
    return failed(maker);
}

/* Keeps `arguments`, whose types are already right. */
static const tc_expr *assemble(tc_expr_maker maker, tc_expr_kind kind, tc_type type,
                               const tc_function *function, const tc_expr *const *arguments,
                               size_t count)
{
    tc_expr *node = new_node(maker, kind, type);
    if (!node)
        return NULL;
    node->has_subquery = function && (function->flags & TC_IS_SUBQUERY);
    node->has_columns = node->has_subquery || (function && (function->flags & TC_IS_VOLATILE));
    bool all_constant = !node->has_columns;
    for (size_t i = 0; i < count; i++) {
        const tc_expr *argument = arguments[i];
        if (!argument)
            return NULL;
        node->terms += argument->terms;
        node->depth = (uint16_t)TC_MAX(node->depth, argument->depth + 1);
        node->can_fail |= argument->can_fail;
        node->has_columns |= argument->has_columns;
        node->has_subquery |= argument->has_subquery;
        all_constant &= argument->kind == TC_EXPR_CONSTANT;
        if (node->terms > TC_MAX_EXPR_TERMS || node->depth > TC_MAX_EXPR_DEPTH)
            return refuse_size(maker, node->depth > TC_MAX_EXPR_DEPTH);
    }
    node->arguments = arguments;
    node->argument_count = (uint32_t)count;
    node->function = function;
    if (function && (function->flags & TC_CAN_FAIL))
        node->can_fail |= !function->is_safe || !function->is_safe(arguments);
    /* A literal that is not of its type is wrong whether or not a row reaches it. */
    return all_constant ? fold(maker, node, kind == TC_EXPR_CAST && arguments[0]->is_untyped)
                        : node;
}

/* For the words that PostgreSQL takes as times; else the literal itself. */
static const tc_expr *read_time_word(tc_expr_maker maker, const tc_expr *literal)
{
    static const char *const words[] = {"yesterday", "today", "tomorrow", "now"};
    const tc_string *text = &literal->constant->as.string;
    for (int32_t i = 0; i < (int32_t)TC_COUNT(words); i++) {
        if (tc_string_length(text) != strlen(words[i]) ||
            strncasecmp(tc_string_bytes(text), words[i], strlen(words[i])) != 0)
            continue;
        if (strcmp(words[i], "now") == 0)
            return tc_expr_call(maker, "now", NULL, 0);
        const tc_value days = {TC_TYPE(INT32), .as.int32 = i - 1};
        return tc_expr_binary(maker, "+", tc_expr_call(maker, "current_date", NULL, 0),
                              tc_expr_constant(maker, &days));
    }
    return literal;
}

/* The same value, but no longer a literal whose use may choose another type for it. */
static const tc_expr *fix_type(tc_expr_maker maker, const tc_expr *value)
{
    if (!value->is_untyped && !tc_expr_is_literal(value))
        return value;
    if (value->kind == TC_EXPR_CONSTANT)
        return tc_expr_constant(maker, value->constant);
    tc_expr *copy = new_node(maker, value->kind, value->type);
    if (copy) {
        *copy = *value;
        copy->origin = NULL;
    }
    return copy;
}

const tc_expr *tc_expr_cast(tc_expr_maker maker, const tc_expr *value, tc_type type)
{
    if (!value)
        return NULL;
    if (value->wanted_type && value->wanted_type->id == TC_TYPE_NULL)
        *value->wanted_type = type;
    if (value->is_untyped)
        maker.sql_position = value->sql_position;
    if (value->is_untyped && tc_type_of(type)->family == TC_FAMILY_TIME)
        value = read_time_word(maker, value);
    if (!value || !(value = tc_literal_toward(maker, value, type)))
        return NULL;
    /* A change of domain gets a node, so that it lasts when rewrites replace the value. */
    if (tc_type_equal(value->type, type) && type.domain == value->type.domain)
        return fix_type(maker, value);
    const tc_function *cast = tc_cast_find(value->type, type);
    if (!cast) {
        tc_error_set_as(maker.err, TC_ERR_QUERY, TC_SQLSTATE_CANNOT_COERCE, "cannot cast %s to %s",
                        tc_type_name(value->type), tc_type_name(type));
        if (tc_type_is_number(value->type) && tc_type_of(type)->family == TC_FAMILY_TIME)
            tc_error_hint(maker.err, "use to_timestamp for seconds, or epoch_ms for milliseconds");
        return failed(maker);
    }
    const tc_expr **arguments = copy_arguments(maker, &value, 1);
    return arguments ? assemble(maker, TC_EXPR_CAST, type, cast, arguments, 1) : NULL;
}

static const tc_expr *assemble_call(tc_expr_maker maker, const tc_function *function,
                                    const tc_expr *const *arguments, size_t count)
{
    tc_type result = {.id = (tc_type_id)function->result};
    if (function->result == TC_ANY_SAME && count > 0) {
        result = arguments[0]->type;
        result.domain = TC_DOMAIN_NONE;
    }
    if (function->result_type && function->result_type(arguments, &result, maker.err) != TC_OK)
        return failed(maker);
    return assemble(maker, TC_EXPR_CALL, result, function, arguments, count);
}

/* In release 0.1.0 a decimal without places became a LARGEINT beside one. A query that it stored
 * keeps that rule, since its stored states have that type. */
static tc_type shared_type(tc_expr_maker maker, tc_unifier unifier)
{
    unifier.has_point &= !maker.context->binds_first_release;
    return tc_unifier_result(&unifier);
}

static bool computes_in_large_integers(tc_expr_maker maker, const tc_expr *left,
                                       const tc_expr *right)
{
    tc_unifier unifier = {0};
    return tc_type_is_exact(left->type) && tc_type_is_exact(right->type) &&
           tc_unifier_add(&unifier, left) && tc_unifier_add(&unifier, right) &&
           shared_type(maker, unifier).id == TC_TYPE_INT128;
}

static const tc_expr *call_overload(tc_expr_maker maker, const char *name,
                                    const tc_expr *const *given, size_t count)
{
    const tc_expr **arguments = copy_arguments(maker, given, count);
    if (!arguments)
        return NULL;
    const tc_function *function;
    tc_type types[TC_MAX_PARAMETERS] = {0};
    if (tc_function_resolve(name, arguments, count, &function, types, maker.err) != TC_OK)
        return failed(maker);
    if (function->parameters[1] == TC_ANY_DECIMAL && function->result != TC_TYPE_BOOLEAN &&
        computes_in_large_integers(maker, given[0], given[1]))
        return tc_expr_binary(maker, name, tc_expr_cast(maker, given[0], TC_TYPE(INT128)),
                              tc_expr_cast(maker, given[1], TC_TYPE(INT128)));
    const bool compares =
        function->result == TC_TYPE_BOOLEAN && count == 2 && function->parameters[0] == TC_ANY_SAME;
    for (size_t i = 0; compares && i < count; i++) {
        if (!(arguments[i] = tc_literal_beside(maker, given[i], given[1 - i]->type)))
            return NULL;
        if (arguments[i] != given[i])
            return call_overload(maker, name, arguments, count);
    }
    for (size_t i = 0; i < count; i++)
        if (!(arguments[i] = tc_expr_cast(maker, arguments[i], types[i])))
            return NULL;
    return assemble_call(maker, function, arguments, count);
}

const tc_expr *tc_expr_binary(tc_expr_maker maker, const char *name, const tc_expr *left,
                              const tc_expr *right)
{
    return call_overload(maker, name, (const tc_expr *[]){left, right}, 2);
}

/* Casts arguments[first], and every `step`th after it, and the last, to the type they share. */
static bool unify(tc_expr_maker maker, const tc_expr **arguments, size_t count, size_t first,
                  size_t step, const char *place)
{
    tc_unifier unifier = {0};
    for (size_t i = 0; i < count; i++)
        if ((i % step == first || i + 1 == count) &&
            tc_unifier_require(&unifier, arguments[i], place, maker.err) != TC_OK)
            return false;
    for (size_t i = 0; i < count; i++)
        if ((i % step == first || i + 1 == count) &&
            !(arguments[i] = tc_expr_cast(maker, arguments[i], shared_type(maker, unifier))))
            return false;
    return true;
}

/* `function` is the first overload. Changes and keeps `copy`. */
static const tc_expr *make_call(tc_expr_maker maker, const tc_function *function,
                                const tc_expr **copy, size_t count)
{
    const char *name = function->name;
    if (!(function->flags & (TC_CHAINS | TC_VARIADIC)) || count == 0)
        return call_overload(maker, name, copy, count);
    if (!unify(maker, copy, count, 0, 1, function->name))
        return NULL;
    if (function->flags & TC_VARIADIC)
        return assemble_call(maker, function, copy, count);
    const tc_expr *result = copy[0];
    for (size_t i = 1; i < count; i++)
        result = tc_expr_binary(maker, name, result, copy[i]);
    return result;
}

const tc_expr *tc_expr_call(tc_expr_maker maker, const char *name, const tc_expr *const *arguments,
                            size_t count)
{
    const tc_expr **copy = copy_arguments(maker, arguments, count);
    const tc_function *function;
    if (!copy)
        return NULL;
    if (tc_function_find(name, &function, maker.err) != TC_OK)
        return failed(maker);
    if (count > 0 && tc_expr_is_literal(copy[0]) && tc_function_rounds(function)) {
        const tc_expr *rounded = tc_literal_round(maker, function, copy, count);
        if (rounded != copy[0])
            return rounded;
    }
    return tc_literal_derive(maker, make_call(maker, function, copy, count), TC_EXPR_CALL, function,
                             arguments, count);
}

const tc_expr *tc_expr_condition(tc_expr_maker maker, const tc_expr *value, const char *place)
{
    if (!value || value->type.id == TC_TYPE_BOOLEAN || tc_expr_is_open(value))
        return tc_expr_cast(maker, value, TC_TYPE(BOOLEAN));
    tc_error_set_as(maker.err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                    "%s needs a BOOLEAN, not %s", place, tc_type_name(value->type));
    maker.err->sql_position = value->sql_position;
    return failed(maker);
}

static const tc_expr *make_logic(tc_expr_maker maker, tc_expr_kind kind, const tc_expr **arguments,
                                 size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!(arguments[i] =
                  tc_expr_condition(maker, arguments[i], kind == TC_EXPR_AND ? "AND" : "OR")))
            return NULL;
    return count == 1 ? arguments[0]
                      : assemble(maker, kind, TC_TYPE(BOOLEAN), NULL, arguments, count);
}

static int compare_constants(const void *left, const void *right)
{
    const tc_value *a = (*(const tc_expr *const *)left)->constant;
    const tc_value *b = (*(const tc_expr *const *)right)->constant;
    if (a->is_null || b->is_null)
        return a->is_null - b->is_null;
    return tc_compare_values(a->type, &a->as, &b->as);
}

/* A list of constants is searched; any other becomes a chain of equalities. */
static const tc_expr *make_in(tc_expr_maker maker, const tc_expr **arguments, size_t count)
{
    tc_unifier unifier = {0};
    size_t reals = 0;
    for (size_t i = 1; i < count; i++) {
        reals += arguments[i]->type.id == TC_TYPE_REAL;
        if (!(arguments[i] = tc_literal_beside(maker, arguments[i], arguments[0]->type)))
            return NULL;
    }
    if (reals == count - 1 &&
        !(arguments[0] = tc_literal_beside(maker, arguments[0], TC_TYPE(REAL))))
        return NULL;
    /* A literal is one value beside a REAL, and another beside the rest. */
    bool is_searchable = reals == 0 || !tc_expr_is_literal(arguments[0]);
    for (size_t i = 0; i < count; i++)
        is_searchable &= tc_unifier_add(&unifier, arguments[i]) && !tc_unifier_narrows(&unifier);
    for (size_t i = 1; i < count && is_searchable; i++) {
        const tc_expr *item = tc_expr_cast(maker, arguments[i], tc_unifier_result(&unifier));
        if (!item)
            return NULL;
        is_searchable = item->kind == TC_EXPR_CONSTANT;
        if (is_searchable)
            arguments[i] = item;
    }
    if (is_searchable) {
        arguments[0] = tc_expr_cast(maker, arguments[0], tc_unifier_result(&unifier));
        qsort(arguments + 1, count - 1, sizeof *arguments, compare_constants);
        return assemble(maker, TC_EXPR_IN, TC_TYPE(BOOLEAN), NULL, arguments, count);
    }
    for (size_t i = 1; i < count; i++)
        if (!(arguments[i] = tc_expr_binary(maker, "=", arguments[0], arguments[i])))
            return NULL;
    return make_logic(maker, TC_EXPR_OR, arguments + 1, count - 1);
}

const tc_expr *tc_expr_form(tc_expr_maker maker, tc_expr_kind kind, const tc_expr *const *arguments,
                            size_t count)
{
    if (count < (kind == TC_EXPR_IN ? 2 : 1) || (kind == TC_EXPR_CASE && count % 2 == 0)) {
        tc_error_set(maker.err, TC_ERR_QUERY, "an argument is missing");
        return failed(maker);
    }
    const tc_expr **copy = copy_arguments(maker, arguments, count);
    if (!copy)
        return NULL;
    if (kind == TC_EXPR_IN)
        return make_in(maker, copy, count);
    if (kind == TC_EXPR_AND || kind == TC_EXPR_OR)
        return make_logic(maker, kind, copy, count);

    const bool is_case = kind == TC_EXPR_CASE;
    for (size_t i = 0; is_case && i + 1 < count; i += 2)
        if (!(copy[i] = tc_expr_condition(maker, copy[i], "WHEN")))
            return NULL;
    if (!unify(maker, copy, count, is_case, is_case ? 2 : 1, is_case ? "CASE" : "coalesce"))
        return NULL;
    return tc_literal_derive(maker, assemble(maker, kind, copy[count - 1]->type, NULL, copy, count),
                             kind, NULL, arguments, count);
}

const tc_expr *tc_expr_substitute(tc_expr_maker maker, const tc_expr *expr,
                                  const tc_expr *const *columns)
{
    if (!expr || !expr->has_columns)
        return expr;
    if (expr->kind == TC_EXPR_COLUMN)
        return columns[expr->column];
    const tc_expr **arguments = copy_arguments(maker, expr->arguments, expr->argument_count);
    if (!arguments)
        return NULL;
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!(arguments[i] = tc_expr_substitute(maker, arguments[i], columns)))
            return NULL;
    return tc_expr_reapply(maker, expr, arguments);
}

const tc_expr *tc_expr_reapply(tc_expr_maker maker, const tc_expr *expr,
                               const tc_expr *const *arguments)
{
    maker.sql_position = expr->sql_position;
    return assemble(maker, expr->kind, expr->type, expr->function, arguments, expr->argument_count);
}

bool tc_expr_equal(const tc_expr *a, const tc_expr *b)
{
    if (a->kind != b->kind || a->terms != b->terms || a->argument_count != b->argument_count ||
        !tc_type_equal(a->type, b->type))
        return false;
    if (a->kind == TC_EXPR_COLUMN)
        return a->column == b->column;
    if (a->kind == TC_EXPR_CONSTANT)
        return a->constant->is_null == b->constant->is_null &&
               tc_type_of(a->type)->compare(&a->constant->as, &b->constant->as) == 0;
    bool is_equal = a->function == b->function &&
                    (a->kind != TC_EXPR_CAST || a->type.never_rounds == b->type.never_rounds);
    for (size_t i = 0; is_equal && i < a->argument_count; i++)
        is_equal = tc_expr_equal(a->arguments[i], b->arguments[i]);
    return is_equal;
}

void tc_expr_mark_columns(const tc_expr *expr, bool *used)
{
    if (expr->kind == TC_EXPR_COLUMN)
        used[expr->column] = true;
    for (size_t i = 0; expr->has_columns && i < expr->argument_count; i++)
        tc_expr_mark_columns(expr->arguments[i], used);
}
