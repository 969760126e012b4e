/* Expressions as text, for EXPLAIN. */
#include "functions/expr/expr.h"

#define MOST_ITEMS_SHOWN 20

typedef struct {
    const tc_schema *input;
    const tc_zone *zone;
    tc_buffer *out;
} printer;

static void print(const printer *to, const tc_expr *expr);

static void print_constant(const printer *to, const tc_value *value)
{
    const tc_family family = tc_type_of(value->type)->family;
    const bool is_typed = family == TC_FAMILY_TIME || family == TC_FAMILY_INTERVAL;
    if (!value->is_null && family == TC_FAMILY_STRING) {
        const tc_string *string = &value->as.string;
        tc_buffer_add_quoted(to->out, tc_string_bytes(string), tc_string_length(string), '\'');
    } else if (!value->is_null && is_typed) {
        tc_buffer_printf(to->out, "%s '", tc_type_name(value->type));
        tc_value_print(value, to->zone, to->out);
        tc_buffer_add(to->out, "'");
    } else if (!value->is_null && family != TC_FAMILY_BOOLEAN && !tc_type_is_number(value->type)) {
        tc_spelling text;
        tc_spell(&text, value->type, &value->as, to->zone, to->out->memory);
        tc_buffer_add_quoted(to->out, text.bytes, text.length, '\'');
        tc_buffer_printf(to->out, "::%s", tc_type_name(value->type));
        to->out->failed |= !tc_spelling_release(&text);
    } else {
        tc_value_print(value, to->zone, to->out);
    }
}

/* In parentheses, unless it reads as one piece. */
static void print_operand(const printer *to, const tc_expr *expr)
{
    const bool is_loose = expr->kind == TC_EXPR_IN || expr->kind == TC_EXPR_AND ||
                          expr->kind == TC_EXPR_OR ||
                          (expr->kind == TC_EXPR_CALL && tc_function_is_operator(expr->function));
    tc_buffer_add(to->out, is_loose ? "(" : "");
    print(to, expr);
    tc_buffer_add(to->out, is_loose ? ")" : "");
}

static void print_list(const printer *to, const tc_expr *expr, size_t first, const char *between)
{
    const size_t end = TC_MIN(expr->argument_count, first + MOST_ITEMS_SHOWN);
    for (size_t i = first; i < end; i++) {
        const tc_expr *item = expr->arguments[i];
        tc_buffer_add(to->out, i > first ? between : "");
        (item->kind == TC_EXPR_AND || item->kind == TC_EXPR_OR ? print_operand : print)(to, item);
    }
    if (end < expr->argument_count)
        tc_buffer_printf(to->out, "%s%zu more", between, expr->argument_count - end);
}

static void print_call(const printer *to, const char *name, const tc_expr *expr, size_t first)
{
    tc_buffer_printf(to->out, "%s(", name);
    print_list(to, expr, first, ", ");
    tc_buffer_add(to->out, ")");
}

/* ARRAY[a, b] or a[i]. */
static void print_brackets(const printer *to, const tc_expr *expr)
{
    const bool is_subscript = expr->function->name[0] == '[';
    if (is_subscript)
        print_operand(to, expr->arguments[0]);
    tc_buffer_add(to->out, is_subscript ? "[" : "ARRAY[");
    print_list(to, expr, is_subscript, ", ");
    tc_buffer_add(to->out, "]");
}

static void print_operator(const printer *to, const tc_expr *expr)
{
    const char *name = expr->function->name;
    const bool is_prefix = expr->argument_count == 1 && strncmp(name, "IS ", 3) != 0;
    if (is_prefix)
        tc_buffer_printf(to->out, "%s ", name);
    print_operand(to, expr->arguments[0]);
    if (!is_prefix)
        tc_buffer_printf(to->out, " %s", name);
    if (expr->argument_count == 2) {
        tc_buffer_add(to->out, " ");
        print_operand(to, expr->arguments[1]);
    }
}

static void print_try_cast(const printer *to, const tc_expr *expr)
{
    tc_buffer_add(to->out, "try_cast(");
    print(to, expr->arguments[0]);
    tc_buffer_printf(to->out, " AS %s)", tc_type_name(expr->type));
}

static void print_case(const printer *to, const tc_expr *expr)
{
    tc_buffer_add(to->out, "CASE");
    for (size_t i = 0; i < expr->argument_count; i++) {
        tc_buffer_add(to->out, i + 1 == expr->argument_count ? " ELSE "
                               : i % 2                       ? " THEN "
                                                             : " WHEN ");
        print(to, expr->arguments[i]);
    }
    tc_buffer_add(to->out, " END");
}

static void print(const printer *to, const tc_expr *expr)
{
    switch (expr->kind) {
    case TC_EXPR_COLUMN:
        tc_buffer_add(to->out, to->input->fields[expr->column].name);
        break;
    case TC_EXPR_CONSTANT:
        print_constant(to, expr->constant);
        break;
    case TC_EXPR_CALL:
        if (strcmp(expr->function->name, TC_TRY_CAST) == 0)
            print_try_cast(to, expr);
        else if (strchr(expr->function->name, '['))
            print_brackets(to, expr);
        else if (tc_function_is_operator(expr->function))
            print_operator(to, expr);
        else
            print_call(to, expr->function->name, expr, 0);
        break;
    case TC_EXPR_CAST:
        print_operand(to, expr->arguments[0]);
        tc_buffer_printf(to->out, "::%s", tc_type_name(expr->type));
        break;
    case TC_EXPR_IN:
        print_operand(to, expr->arguments[0]);
        print_call(to, " IN ", expr, 1);
        break;
    case TC_EXPR_AND:
    case TC_EXPR_OR:
        print_list(to, expr, 0, expr->kind == TC_EXPR_AND ? " AND " : " OR ");
        break;
    case TC_EXPR_CASE:
        print_case(to, expr);
        break;
    case TC_EXPR_COALESCE:
        print_call(to, "coalesce", expr, 0);
        break;
    }
}

void tc_expr_print(const tc_expr *expr, const tc_schema *input, const tc_zone *zone, tc_buffer *out)
{
    print(&(printer){input, zone, out}, expr);
}
