/* Binds what follows OVER: named windows, PARTITION BY, ORDER BY and the frame. */
#include <strings.h>

#include "base/text/names.h"
#include "data/numeric/decimal.h"
#include "functions/expr/coerce.h"
#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"
#include "plan/rewrite/interval_keys.h"

#define MAX_NAMED_WINDOWS 256

#define refuse_window(binder, at, ...) \
    tc_refuse_status_as(binder, at, TC_SQLSTATE_WINDOWING_ERROR, __VA_ARGS__)

tc_status tc_window_add_operand(tc_binder *binder, tc_windows_seen *seen, const tc_expr *value,
                                uint32_t *out)
{
    if (!value)
        return binder->err->status;
    TC_TRY(tc_context_check(binder->context, binder->err));
    for (*out = 0; *out < seen->operand_count; ++*out)
        if (tc_expr_equal(seen->operands[*out], value))
            return TC_OK;
    if (*out == TC_MAX_COLUMNS)
        return tc_fail(binder->err, TC_ERR_LIMIT,
                       "the query's window functions read more than %d values", TC_MAX_COLUMNS);
    if (*out == seen->operand_capacity) {
        seen->operand_capacity = 2 * seen->operand_count + 8;
        const tc_expr **grown = tc_bind_array(binder, seen->operand_capacity, const tc_expr *);
        if (!grown)
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < seen->operand_count; i++)
            grown[i] = seen->operands[i];
        seen->operands = grown;
    }
    seen->operands[seen->operand_count++] = value;
    return TC_OK;
}

/* Rows are sorted with -0 before 0, though the two are equal. Adding 0 makes them one. A partition
 * has one key for all its rows, so the rows' own values stay in a column of their own. */
tc_status tc_window_add_key(tc_binder *binder, tc_windows_seen *seen, const tc_expr *value,
                            uint32_t *out)
{
    const tc_expr_maker maker = {binder->context, binder->arena, binder->err,
                                 value ? value->sql_position : 0};
    if (value && tc_type_of(value->type)->family == TC_FAMILY_FLOAT) {
        value = tc_expr_binary(maker, "+", value,
                               tc_expr_constant(maker, &(tc_value){.type = value->type}));
    }
    return tc_window_add_operand(binder, seen, tc_expr_interval_key(maker, value), out);
}

bool tc_window_uses_share_order(const tc_window_use *a, const tc_window_use *b)
{
    bool is_same = a->key_count == b->key_count && a->order.count == b->order.count;
    for (size_t i = 0; is_same && i < a->key_count; i++)
        is_same = a->keys[i] == b->keys[i];
    for (size_t i = 0; is_same && i < a->order.count; i++) {
        const tc_sort_key x = a->order.keys[i], y = b->order.keys[i];
        is_same =
            x.column == y.column && x.descending == y.descending && x.nulls_first == y.nulls_first;
    }
    return is_same;
}

/* Among the definitions before `end`, which may be NULL. */
static tc_status find_named(tc_binder *binder, tc_syntax_list definitions, const tc_syntax *end,
                            const tc_syntax *name, const tc_syntax **out)
{
    *out = NULL;
    if (definitions.count > MAX_NAMED_WINDOWS)
        return tc_fail(binder->err, TC_ERR_LIMIT, "WINDOW defines more than %d windows",
                       MAX_NAMED_WINDOWS);
    for (const tc_syntax *at = definitions.first; at != end; at = at->next) {
        if (!tc_names_match(at->text, name->text))
            continue;
        if (*out)
            return refuse_window(binder, at, "WINDOW defines \"%s\" twice", at->text);
        *out = at;
    }
    return *out ? TC_OK
                : tc_refuse_status_as(binder, name, TC_SQLSTATE_UNDEFINED_OBJECT,
                                      "there is no window \"%s\"", name->text);
}

/* A window with the clauses of those that it builds on. */
static tc_status resolve(tc_binder *binder, tc_syntax_list definitions, const tc_syntax *over,
                         tc_window_syntax *out)
{
    const tc_syntax *named = NULL;
    if (over->kind == TC_SYNTAX_NAME) {
        TC_TRY(find_named(binder, definitions, NULL, over, &named));
        over = named->operands.first;
    }
    for (*out = *over->window; out->base;) {
        const tc_syntax *name = out->base;
        TC_TRY(find_named(binder, definitions, named, name, &named));
        const tc_window_syntax *base = named->operands.first->window;
        if (out->partition_by.count > 0 || (out->order_by.count > 0 && base->order_by.count > 0))
            return refuse_window(binder, name, "the %s of the window \"%s\" cannot be replaced",
                                 out->partition_by.count ? "PARTITION BY" : "ORDER BY", name->text);
        if (base->frame.unit)
            return refuse_window(binder, name,
                                 "the window \"%s\" has a frame, so it cannot be built on: write "
                                 "OVER %s without parentheses",
                                 name->text, name->text);
        out->base = base->base;
        out->partition_by = base->partition_by;
        out->order_by = out->order_by.count ? out->order_by : base->order_by;
    }
    return TC_OK;
}

static tc_status bind_keys(tc_binder *binder, const tc_scope *scope, tc_windows_seen *seen,
                           const tc_window_syntax *window, tc_window_use *use)
{
    uint32_t *keys = tc_bind_array(binder, window->partition_by.count, uint32_t);
    tc_sort_key *order = tc_bind_array(binder, window->order_by.count, tc_sort_key);
    if (!keys || !order)
        return TC_ERR_MEMORY;
    use->keys = keys;
    use->order.keys = order;
    for (const tc_syntax *key = window->partition_by.first; key; key = key->next)
        TC_TRY(tc_window_add_key(binder, seen, tc_bind_expression(binder, scope, key),
                                 &keys[use->key_count++]));
    for (const tc_syntax *key = window->order_by.first; key; key = key->next) {
        uint32_t operand = 0;
        TC_TRY(tc_window_add_key(binder, seen,
                                 tc_bind_expression(binder, scope, key->operands.first), &operand));
        order[use->order.count++] = tc_sort_key_of(key, operand);
    }
    return TC_OK;
}

static tc_status evaluate(tc_binder *binder, const tc_expr *expr, tc_value *out)
{
    return expr ? tc_evaluate_constant(binder->context, expr, binder->arena, out, binder->err)
                : binder->err->status;
}

tc_status tc_bind_window_constant(tc_binder *binder, const tc_syntax *node, const char *place,
                                  tc_value sample, tc_value *out)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_expr *given = tc_bind_expression(binder, &(tc_scope){.name = place}, node);
    if (!given)
        return binder->err->status;
    const bool is_open = tc_expr_is_open(given), wants_number = tc_type_is_number(sample.type);
    if (!is_open &&
        (wants_number ? !tc_type_is_number(given->type) : given->type.id != sample.type.id))
        return tc_refuse_status_as(
            binder, node, TC_SQLSTATE_DATATYPE_MISMATCH, "%s must be %s, not %s", place,
            wants_number ? "a number" : "an INTERVAL", tc_type_name(given->type));
    sample.type.never_rounds = tc_type_is_decimal(sample.type);
    const tc_expr *cast = tc_expr_cast(maker, given, sample.type);
    TC_TRY(evaluate(binder, cast, out));
    if (out->is_null && binder->wanted_types)
        *out = sample;
    if (is_open || !tc_type_is_exact(sample.type))
        return TC_OK;
    tc_value is_same = {0};
    TC_TRY(evaluate(binder, tc_expr_binary(maker, "=", cast, given), &is_same));
    return is_same.is_null || is_same.as.boolean
               ? TC_OK
               : tc_refuse_status_as(binder, node, TC_SQLSTATE_DATATYPE_MISMATCH,
                                     "%s has more places than %s", place,
                                     tc_type_name(sample.type));
}

static tc_status find_offset_type(tc_binder *binder, const tc_windows_seen *seen,
                                  const tc_window_use *use, const tc_syntax *at, tc_type *out)
{
    *out = TC_TYPE(INT64);
    if (use->call.frame.unit != TC_FRAME_RANGE)
        return TC_OK;
    if (use->order.count != 1)
        return refuse_window(binder, at, "RANGE with an offset needs exactly one key in ORDER BY");
    const tc_type key = seen->operands[use->order.keys->column]->type;
    *out = tc_range_offset_type(key);
    binder->blames_types = true;
    return out->id != TC_TYPE_NULL
               ? TC_OK
               : tc_refuse_status_as(binder, at, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                     "RANGE with an offset is not supported for an ORDER BY of %s",
                                     tc_type_name(key));
}

static tc_status bind_bound(tc_binder *binder, const tc_windows_seen *seen,
                            const tc_window_use *use, tc_bound_syntax bound, tc_frame_bound *out)
{
    const int reach = bound.offset ? 1 : 2;
    out->kind = (tc_bound_kind)((int)TC_BOUND_CURRENT_ROW + bound.direction * reach);
    if (!bound.offset)
        return TC_OK;
    tc_value zero = {0};
    TC_TRY(find_offset_type(binder, seen, use, bound.offset, &zero.type));
    TC_TRY(tc_bind_window_constant(binder, bound.offset, "a frame's offset", zero, &out->offset));
    binder->blames_types = false;
    if (out->offset.is_null)
        return tc_refuse_status_as(binder, bound.offset, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                                   "a frame's offset cannot be NULL");
    return tc_offset_is_negative(&out->offset)
               ? tc_refuse_status_as(binder, bound.offset,
                                     TC_SQLSTATE_INVALID_PRECEDING_OR_FOLLOWING_SIZE,
                                     "a frame's offset cannot be negative")
               : TC_OK;
}

static tc_status bind_frame(tc_binder *binder, const tc_windows_seen *seen,
                            const tc_frame_syntax *given, tc_window_use *use)
{
    static const tc_frame_exclusion exclusions[] = {[TC_EXCLUDES_NO_OTHERS] = TC_EXCLUDE_NO_OTHERS,
                                                    [TC_EXCLUDES_CURRENT_ROW] =
                                                        TC_EXCLUDE_CURRENT_ROW,
                                                    [TC_EXCLUDES_GROUP] = TC_EXCLUDE_GROUP,
                                                    [TC_EXCLUDES_TIES] = TC_EXCLUDE_TIES};
    const tc_syntax at = {.position = given->start.position};
    tc_window_frame *frame = &use->call.frame;
    frame->unit = strcasecmp(given->unit, "rows") == 0    ? TC_FRAME_ROWS
                  : strcasecmp(given->unit, "range") == 0 ? TC_FRAME_RANGE
                                                          : TC_FRAME_GROUPS;
    frame->exclusion = exclusions[given->exclusion];
    if (frame->unit == TC_FRAME_GROUPS && use->order.count == 0)
        return refuse_window(binder, &at, "GROUPS needs an ORDER BY");
    TC_TRY(bind_bound(binder, seen, use, given->start, &frame->start));
    TC_TRY(bind_bound(binder, seen, use, given->end, &frame->end));
    if (frame->start.kind == TC_BOUND_UNBOUNDED_FOLLOWING ||
        frame->end.kind == TC_BOUND_UNBOUNDED_PRECEDING || frame->start.kind > frame->end.kind)
        return refuse_window(binder, &at, "a frame cannot start after it ends");
    return TC_OK;
}

tc_status tc_bind_over(tc_binder *binder, const tc_scope *scope, tc_windows_seen *seen,
                       const tc_syntax *over, tc_window_use *use)
{
    tc_window_syntax window;
    TC_TRY(resolve(binder, seen->query->windows, over, &window));
    TC_TRY(bind_keys(binder, scope, seen, &window, use));
    tc_window_frame *frame = &use->call.frame;
    *frame = (tc_window_frame){TC_FRAME_RANGE, .end.kind = TC_BOUND_CURRENT_ROW};
    if (window.frame.unit)
        TC_TRY(bind_frame(binder, seen, &window.frame, use));
    /* Without an order, all rows are peers. */
    if (frame->unit == TC_FRAME_RANGE && use->order.count == 0) {
        frame->start.kind = TC_BOUND_UNBOUNDED_PRECEDING;
        frame->end.kind = TC_BOUND_UNBOUNDED_FOLLOWING;
    }
    return TC_OK;
}
