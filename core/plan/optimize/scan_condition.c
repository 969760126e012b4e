/* A comparison may be of a non-decreasing function of a column, such as a widening cast or
 * date_trunc. Bisection then finds the column's value at which the comparison flips. */
#include "plan/optimize/scan_condition.h"

#include <strings.h>

#include "functions/scalar/compare.h"
#include "functions/spatial/measure.h"

#define MOST_BISECTIONS 512
#define REAL_LEAST_KEY (~INT32_C(0x7f800000))
#define REAL_NAN_KEY INT32_C(0x7fc00000)

typedef struct {
    tc_expr_maker maker;
    const tc_plan *scan;
    const tc_expr **columns; /* room for a substitution */
    tc_arena trials;
    unsigned bisections;
} translator;

static tc_status translate(translator *self, const tc_expr *expr, tc_condition *out);

/* Makes *out a node with opaque parts, and returns them. */
static tc_condition *branch(translator *self, tc_condition_kind kind, size_t count,
                            tc_condition *out)
{
    tc_condition *parts = tc_arena_alloc(self->maker.arena, count, sizeof *parts, self->maker.err);
    *out = (tc_condition){kind, .count = count, .parts = parts};
    return parts;
}

static tc_status negate(translator *self, tc_condition *condition)
{
    const tc_condition plain = *condition;
    tc_condition *part = branch(self, TC_CONDITION_NOT, 1, condition);
    if (!part)
        return TC_ERR_MEMORY;
    *part = plain;
    return TC_OK;
}

/* Whether a test can be of this: a column, or a measure of one. */
static bool is_subject(const tc_expr *expr)
{
    return expr->kind == TC_EXPR_COLUMN || tc_expr_measure(expr, &(tc_measure){0});
}

static tc_status set_subject(translator *self, const tc_expr *subject, tc_condition *test)
{
    if (subject->kind != TC_EXPR_COLUMN) {
        tc_measure *measure =
            tc_arena_alloc(self->maker.arena, 1, sizeof *measure, self->maker.err);
        if (!(test->measure = measure))
            return TC_ERR_MEMORY;
        subject = tc_expr_measure(subject, measure);
    }
    test->column = self->scan->scan.columns[subject->column];
    return TC_OK;
}

static tc_status make_test(translator *self, tc_condition_kind kind, const tc_expr *subject,
                           tc_value value, tc_condition *out)
{
    tc_value *kept = tc_arena_alloc(self->maker.arena, 1, sizeof *kept, self->maker.err);
    if (!kept)
        return TC_ERR_MEMORY;
    *kept = value;
    *out = (tc_condition){kind, .count = 1, .values = kept};
    return set_subject(self, subject, out);
}

static bool is_value(const tc_expr *expr)
{
    return expr->kind == TC_EXPR_CONSTANT && !expr->constant->is_null;
}

static bool is_call(const tc_expr *expr, const char *name)
{
    return expr->kind == TC_EXPR_CALL && strcasecmp(expr->function->name, name) == 0;
}

/* Whether all arguments but the time are constants, and none after it names a zone. */
static bool has_fixed_buckets(const tc_expr *call)
{
    bool has = is_value(call->arguments[0]);
    for (size_t i = 2; has && i < call->argument_count; i++)
        has = is_value(call->arguments[i]) && call->arguments[i]->type.id != TC_TYPE_STRING;
    return has;
}

/* Clocks go back in zones, but only date_trunc and casts look at the session's. */
const tc_expr *tc_rising_operand(const tc_expr *expr, const tc_zone *zone)
{
    const bool bins = is_call(expr, "time_bucket") || is_call(expr, "date_bin");
    const bool rounds = bins || is_call(expr, "date_trunc");
    if (!rounds && expr->kind != TC_EXPR_CAST && !is_call(expr, "date"))
        return NULL;
    if (rounds && !has_fixed_buckets(expr))
        return NULL;
    const tc_expr *operand = expr->arguments[rounds];
    const tc_type from = operand->type, to = expr->type;
    /* This cast fails all over its range. */
    if (to.never_rounds && to.scale < from.scale)
        return NULL;
    if (tc_type_is_number(from) && tc_type_is_number(to))
        return tc_type_of(from)->family != TC_FAMILY_FLOAT || to.id == TC_TYPE_DOUBLE ? operand
                                                                                      : NULL;
    const bool is_zoned = from.id == TC_TYPE_TIMESTAMPTZ || to.id == TC_TYPE_TIMESTAMPTZ;
    return tc_type_of(from)->family == TC_FAMILY_TIME && tc_type_of(to)->family == TC_FAMILY_TIME &&
                   !(is_zoned && zone && !bins)
               ? operand
               : NULL;
}

/* The column under such functions, if its values can be counted through; else NULL. */
static const tc_expr *countable_column(const translator *self, const tc_expr *expr)
{
    while (expr && expr->kind != TC_EXPR_COLUMN)
        expr = tc_rising_operand(expr, self->maker.context->zone);
    return expr && expr->type.id != TC_TYPE_DOUBLE &&
                   tc_type_of(expr->type)->width <= sizeof(__int128_t)
               ? expr
               : NULL;
}

/* The type's values, in their order, as integers. */
static void find_keys(tc_type type, __int128_t *least, __int128_t *greatest)
{
    const size_t unused_bits = 8 * (sizeof(__int128_t) - tc_type_of(type)->width);
    *greatest = (__int128_t)(~(__uint128_t)0 >> unused_bits >> 1);
    *least = ~*greatest;
    if (type.id == TC_TYPE_REAL) {
        *least = REAL_LEAST_KEY;
        *greatest = REAL_NAN_KEY;
    } else if (type.precision > 0) {
        *greatest = 0;
        for (unsigned digit = 0; digit < type.precision; digit++)
            *greatest = *greatest * 10 + 9;
        *least = -*greatest;
    }
}

static tc_value value_of_key(tc_type type, __int128_t key)
{
    tc_value value = {.type = type};
    if (type.id == TC_TYPE_REAL && key < 0)
        key ^= INT32_MAX;
    memcpy(&value.as, &key, tc_type_of(type)->width);
    return value;
}

typedef struct {
    const tc_expr *function, *column;
    const tc_value *limit;
} comparison;

/* How the function's result compares with the limit. It fails only toward the ends of its range. */
static tc_status try_key(translator *self, const comparison *test, __int128_t key, int *order)
{
    tc_expr_maker maker = self->maker;
    maker.arena = &self->trials;
    tc_arena_clear(maker.arena);
    const tc_value value = value_of_key(test->column->type, key);
    const tc_expr *result = self->columns[test->column->column] = tc_expr_constant(maker, &value);
    if (!result || !(result = tc_expr_substitute(maker, test->function, self->columns)))
        return maker.err->status;
    *order = is_value(result)
                 ? tc_compare_values(result->type, &result->constant->as, &test->limit->as)
             : key < 0 ? -1
                       : 1;
    return TC_OK;
}

/* Makes *out true where the result compares below `least_order`, which is 0 or 1. *key is the
 * first value for which it does not, or else the last. */
static tc_status bisect(translator *self, const comparison *test, int least_order, __int128_t *key,
                        tc_condition *out)
{
    const tc_type type = test->column->type;
    __int128_t low, high;
    int order = 0;
    find_keys(type, &low, &high);
    self->bisections++;
    while (low < high) {
        const __int128_t middle = (low & high) + ((low ^ high) >> 1);
        TC_TRY(try_key(self, test, middle, &order));
        if (order < least_order)
            low = middle + 1;
        else
            high = middle;
    }
    TC_TRY(try_key(self, test, *key = low, &order));
    const bool is_always = order < least_order;
    TC_TRY(make_test(self, is_always ? TC_CONDITION_ABOVE : TC_CONDITION_BELOW, test->column,
                     value_of_key(type, low), out));
    return is_always ? negate(self, out) : TC_OK;
}

static tc_status invert_equality(translator *self, const comparison *test, tc_condition *out)
{
    __int128_t first, end;
    tc_condition *ends = branch(self, TC_CONDITION_AND, 2, out);
    if (!ends)
        return TC_ERR_MEMORY;
    TC_TRY(bisect(self, test, 0, &first, &ends[0]));
    TC_TRY(bisect(self, test, 1, &end, &ends[1]));
    if (ends[1].kind == TC_CONDITION_BELOW && first < end && first + 1 == end)
        return make_test(self, TC_CONDITION_IN, test->column, *ends[0].values, out);
    return negate(self, &ends[0]);
}

/* A match lies between the prefix, and that followed by a byte that UTF-8 lacks. */
static tc_status require_prefix(translator *self, const tc_expr *subject, const char *text,
                                size_t length, tc_condition *out)
{
    char *start = tc_arena_string(self->maker.arena, text, length, self->maker.err);
    tc_condition *parts = start ? branch(self, TC_CONDITION_AND, 3, out) : NULL;
    if (!parts)
        return TC_ERR_MEMORY;
    start[length] = '\xff';
    for (size_t i = 0; i < 2; i++)
        TC_TRY(
            make_test(self, TC_CONDITION_BELOW, subject,
                      (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(start, length + i)},
                      &parts[i]));
    return negate(self, &parts[0]);
}

/* Whether it gives the start of a subject's text. */
static bool takes_prefix(const tc_expr *expr)
{
    const bool is_part = is_call(expr, "substring") || is_call(expr, "substr");
    return (is_call(expr, "left") || (is_part && is_value(expr->arguments[1]) &&
                                      expr->arguments[1]->type.id == TC_TYPE_INT64 &&
                                      expr->arguments[1]->constant->as.int64 == 1)) &&
           is_subject(expr->arguments[0]);
}

/* `kind` is BELOW, ABOVE or IN, of one value. */
static tc_status compare(translator *self, tc_condition_kind kind, const tc_expr *subject,
                         const tc_value *limit, tc_condition *out)
{
    if (is_subject(subject))
        return make_test(self, kind, subject, *limit, out);
    if (kind == TC_CONDITION_IN && takes_prefix(subject))
        return require_prefix(self, subject->arguments[0], tc_string_bytes(&limit->as.string),
                              tc_string_length(&limit->as.string), out);
    const comparison test = {subject, countable_column(self, subject), limit};
    __int128_t key;
    if (!test.column || self->bisections >= MOST_BISECTIONS)
        return TC_OK;
    if (kind == TC_CONDITION_IN)
        return invert_equality(self, &test, out);
    TC_TRY(bisect(self, &test, kind == TC_CONDITION_ABOVE, &key, out));
    return kind == TC_CONDITION_ABOVE ? negate(self, out) : TC_OK;
}

static tc_status translate_list(translator *self, const tc_expr *expr, tc_condition *out)
{
    const tc_expr *subject = expr->arguments[0], *const *list = expr->arguments + 1;
    const size_t count = expr->argument_count - 1;
    if (count == 0 || !is_value(list[count - 1]))
        return TC_OK;
    if (!is_subject(subject)) {
        tc_condition *parts = branch(self, TC_CONDITION_OR, count, out);
        for (size_t i = 0; parts && i < count; i++)
            TC_TRY(compare(self, TC_CONDITION_IN, subject, list[i]->constant, &parts[i]));
        return parts ? TC_OK : TC_ERR_MEMORY;
    }
    tc_value *values = tc_arena_alloc(self->maker.arena, count, sizeof *values, self->maker.err);
    for (size_t i = 0; values && i < count; i++)
        values[i] = *list[i]->constant;
    *out = (tc_condition){TC_CONDITION_IN, .count = count, .values = values};
    return values ? set_subject(self, subject, out) : TC_ERR_MEMORY;
}

static tc_status translate_like(translator *self, const tc_expr *subject, const tc_string *pattern,
                                tc_condition *out)
{
    const char *text = tc_string_bytes(pattern);
    size_t length = 0;
    while (length < tc_string_length(pattern) && !strchr("%_\\", text[length]))
        length++;
    return require_prefix(self, subject, text, length, out);
}

static tc_status translate_operator(translator *self, const tc_expr *expr, tc_condition *out)
{
    static const struct {
        const char *name;
        tc_condition_kind kind, mirrored;
        bool is_negated;
    } operators[] = {
        {"=", TC_CONDITION_IN, TC_CONDITION_IN, false},
        {"<>", TC_CONDITION_IN, TC_CONDITION_IN, true},
        {"<", TC_CONDITION_BELOW, TC_CONDITION_ABOVE, false},
        {">=", TC_CONDITION_BELOW, TC_CONDITION_ABOVE, true},
        {">", TC_CONDITION_ABOVE, TC_CONDITION_BELOW, false},
        {"<=", TC_CONDITION_ABOVE, TC_CONDITION_BELOW, true},
    };
    const bool is_mirrored = is_value(expr->arguments[0]);
    const tc_expr *subject = expr->arguments[is_mirrored], *limit = expr->arguments[!is_mirrored];
    if (!is_value(limit) || !tc_type_equal(subject->type, limit->type))
        return TC_OK;
    if (is_call(expr, "LIKE") && !is_mirrored && is_subject(subject))
        return translate_like(self, subject, &limit->constant->as.string, out);
    for (size_t i = 0; i < TC_COUNT(operators); i++) {
        if (!is_call(expr, operators[i].name))
            continue;
        TC_TRY(compare(self, is_mirrored ? operators[i].mirrored : operators[i].kind, subject,
                       limit->constant, out));
        return operators[i].is_negated ? negate(self, out) : TC_OK;
    }
    return TC_OK;
}

static tc_status translate_parts(translator *self, tc_condition_kind kind, const tc_expr *expr,
                                 tc_condition *out)
{
    tc_condition *parts = branch(self, kind, expr->argument_count, out);
    for (size_t i = 0; parts && i < expr->argument_count; i++)
        TC_TRY(translate(self, expr->arguments[i], &parts[i]));
    return parts ? TC_OK : TC_ERR_MEMORY;
}

/* *out starts opaque, and stays so for what it cannot express. */
static tc_status translate(translator *self, const tc_expr *expr, tc_condition *out)
{
    if (expr->kind == TC_EXPR_AND || expr->kind == TC_EXPR_OR)
        return translate_parts(self, expr->kind == TC_EXPR_AND ? TC_CONDITION_AND : TC_CONDITION_OR,
                               expr, out);
    if (is_call(expr, "NOT"))
        return translate_parts(self, TC_CONDITION_NOT, expr, out);
    if (expr->kind == TC_EXPR_IN)
        return translate_list(self, expr, out);
    if (is_subject(expr))
        return make_test(self, TC_CONDITION_IN, expr,
                         (tc_value){TC_TYPE(BOOLEAN), .as.boolean = true}, out);
    if (is_value(expr))
        out->kind = expr->constant->as.boolean ? TC_CONDITION_AND : TC_CONDITION_OR;
    if (is_call(expr, "IS NULL") && expr->arguments[0]->kind == TC_EXPR_COLUMN)
        *out = (tc_condition){TC_CONDITION_IS_NULL,
                              .column = self->scan->scan.columns[expr->arguments[0]->column]};
    return expr->kind == TC_EXPR_CALL && expr->argument_count == 2
               ? translate_operator(self, expr, out)
               : TC_OK;
}

const tc_condition *tc_scan_condition(tc_expr_maker maker, const tc_plan *scan,
                                      const tc_expr *predicate)
{
    translator self = {maker, scan, .trials.memory = maker.arena->memory};
    tc_condition *condition = tc_arena_alloc(maker.arena, 1, sizeof *condition, maker.err);
    self.columns = tc_arena_alloc(maker.arena, scan->schema.count, sizeof *self.columns, maker.err);
    const bool is_made =
        condition && self.columns && translate(&self, predicate, condition) == TC_OK;
    tc_arena_release(&self.trials);
    return is_made ? condition : NULL;
}
