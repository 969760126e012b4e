/* A projection below each side brings its keys and its time to the front, as the node wants them
 * (plan/rewrite/asof_join.h), and one above the node puts the columns back. The tolerance is tested
 * on the joined rows: if the nearest row is too far away, so are all others. */
#include "plan/bind/asof_join.h"

#include "functions/expr/coerce.h"
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"
#include "plan/rewrite/asof_join.h"
#include "plan/rewrite/interval_keys.h"
#include "plan/rewrite/reshape.h"

typedef struct {
    const tc_plan *plan;
    const tc_expr **values; /* over the plan: the keys, the time, then its other columns */
    uint32_t *places;       /* among the values, of each of the plan's columns */
} join_side;

typedef struct {
    tc_binder *binder;
    const tc_syntax *syntax;
    tc_expr_maker maker;
    tc_asof_join join;
    join_side sides[2];
} planner;

static tc_status refuse_condition(const planner *self, int32_t position, const char *what)
{
    tc_error *err = self->binder->err;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_SYNTAX_ERROR, "the ON of an ASOF JOIN %s", what);
    tc_error_hint(err, "write ON a.key = b.key AND a.time >= b.time, and put other conditions in "
                       "WHERE or in a subquery");
    err->sql_position = position;
    return TC_ERR_QUERY;
}

/* Gives the sides' values at `at` the arguments of a comparison, in one type. */
static tc_status take_arguments(planner *self, const tc_expr *call, bool is_mirrored, size_t at)
{
    const tc_expr *left = call->arguments[is_mirrored], *right = call->arguments[!is_mirrored];
    tc_unifier unifier = {0};
    const bool is_alike = tc_type_equal(left->type, right->type);
    if (!is_alike && (!tc_unifier_add(&unifier, left) || !tc_unifier_add(&unifier, right) ||
                      tc_unifier_narrows(&unifier)))
        return tc_refuse_status_as(self->binder, self->syntax, TC_SQLSTATE_DATATYPE_MISMATCH,
                                   "an ASOF JOIN cannot compare %s with %s: cast one of them",
                                   tc_type_name(left->type), tc_type_name(right->type));
    const tc_type type = is_alike ? left->type : tc_unifier_result(&unifier);
    right = tc_join_over_build_side(self->maker, right, self->sides[0].plan->schema.count);
    return (self->sides[0].values[at] = tc_expr_cast(self->maker, left, type)) &&
                   (self->sides[1].values[at] = tc_expr_cast(self->maker, right, type))
               ? TC_OK
               : self->binder->err->status;
}

/* TC_ASOF_DIRECTIONS if the call is none of the four comparisons. */
static size_t find_direction(const tc_expr *call)
{
    size_t direction = 0;
    while (direction < TC_ASOF_DIRECTIONS &&
           strcmp(call->function->name, tc_asof_comparisons[direction]) != 0)
        direction++;
    return direction;
}

static tc_status take_conditions(planner *self, tc_conjuncts all)
{
    const size_t width = self->sides[0].plan->schema.count;
    bool has_time = false;
    for (size_t i = 0; i < all.count; i++) {
        const tc_expr *part = all.items[i];
        unsigned right;
        if (!tc_join_spans_sides(part, width, &right) ||
            (find_direction(part) == TC_ASOF_DIRECTIONS && strcmp(part->function->name, "=") != 0))
            return refuse_condition(self, part->sql_position,
                                    "takes only =, >=, >, <= and < between its two tables");
        const size_t direction = find_direction(part);
        if (direction == TC_ASOF_DIRECTIONS) {
            TC_TRY(take_arguments(self, part, right == 0, self->join.key_count++));
            continue;
        }
        if (has_time)
            return refuse_condition(self, part->sql_position, "takes only one of >=, >, <= and <");
        has_time = true;
        self->join.direction = (tc_asof_direction)(right ? direction : direction ^ TC_ASOF_LATER);
        TC_TRY(take_arguments(self, part, right == 0, all.count - 1));
    }
    return has_time
               ? TC_OK
               : refuse_condition(self, self->syntax->position, "needs one of >=, >, <= and <");
}

/* A column that is a key or the time is not repeated, unless it is a float key: gathering makes 0
 * of -0. */
static const tc_plan *arrange_side(const planner *self, join_side *side)
{
    const tc_schema *schema = &side->plan->schema;
    size_t count = self->join.key_count + 1;
    tc_field *fields = tc_new_array(self->maker, count + schema->count, tc_field);
    if (!fields || !(side->places = tc_new_array(self->maker, schema->count, uint32_t)))
        return NULL;
    memset(side->places, 0xff, schema->count * sizeof *side->places);
    for (uint32_t i = 0; i < count; i++) {
        const bool is_time = i == self->join.key_count;
        if (!is_time && !(side->values[i] = tc_expr_interval_key(self->maker, side->values[i])))
            return NULL;
        const tc_expr *value = side->values[i];
        const bool is_plain = value->kind == TC_EXPR_COLUMN;
        fields[i].name = is_plain ? schema->fields[value->column].name : is_time ? "time" : "key";
        if (is_plain && (is_time || tc_type_of(value->type)->family != TC_FAMILY_FLOAT))
            side->places[value->column] = i;
    }
    for (uint32_t i = 0; i < schema->count; i++) {
        if (side->places[i] != UINT32_MAX)
            continue;
        side->places[i] = (uint32_t)count;
        fields[count] = schema->fields[i];
        side->values[count++] = tc_expr_column(self->maker, i, schema->fields[i].type);
    }
    return tc_plan_project(self->maker, side->plan, fields, side->values, count);
}

/* Whether the right time is within the tolerance of the left one, as for a frame's RANGE. */
static const tc_expr *bind_tolerance(const planner *self, const tc_syntax *node,
                                     const tc_expr *left, const tc_expr *right)
{
    tc_binder *binder = self->binder;
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_value zero = {.type = tc_range_offset_type(left->type)};
    tc_value tolerance;
    binder->blames_types = true;
    if (zero.type.id == TC_TYPE_NULL)
        return tc_refuse_as(binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "TOLERANCE is not supported for a time of the type %s",
                            tc_type_name(left->type));
    if (tc_bind_window_constant(binder, node, "TOLERANCE", zero, &tolerance) != TC_OK)
        return NULL;
    binder->blames_types = false;
    if (tolerance.is_null || tc_offset_is_negative(&tolerance))
        return tc_refuse_as(binder, node, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                            "TOLERANCE must not be NULL or negative");
    const bool is_later = self->join.direction & TC_ASOF_LATER;
    const tc_expr *farthest =
        tc_expr_binary(maker, is_later ? "+" : "-", left, tc_expr_constant(maker, &tolerance));
    return tc_expr_binary(maker, is_later ? "<=" : ">=", right, farthest);
}

/* The right side's keys are those of the left. `found` is NULL if every row has a partner. */
static const tc_plan *restore_columns(const planner *self, const tc_plan *joined, size_t right_time,
                                      const tc_expr *found, bool hides_partners)
{
    const size_t width = self->sides[0].plan->schema.count, key_count = self->join.key_count;
    const size_t count = width + self->sides[1].plan->schema.count;
    const tc_expr **own = joined ? tc_plan_columns(self->maker, &joined->schema) : NULL;
    tc_field *fields = own ? tc_new_array(self->maker, count, tc_field) : NULL;
    const tc_expr **columns = fields ? tc_new_array(self->maker, count, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const bool is_right = i >= width;
        const size_t column = is_right ? i - width : i;
        const size_t place = self->sides[is_right].places[column];
        fields[i] = self->sides[is_right].plan->schema.fields[column];
        columns[i] = own[is_right && place >= key_count ? right_time + place - key_count : place];
        if (!is_right || !found || (place >= key_count && !hides_partners))
            continue;
        const tc_expr *null = tc_expr_null(self->maker, fields[i].type);
        columns[i] = tc_expr_form(self->maker, TC_EXPR_CASE,
                                  (const tc_expr *[]){found, columns[i], null}, 3);
    }
    return tc_plan_project(self->maker, joined, fields, columns, count);
}

static const tc_plan *finish(const planner *self, const tc_plan *joined)
{
    const tc_expr_maker maker = self->maker;
    const tc_syntax *tolerance = self->syntax->operands.first->next->next;
    const tc_expr **columns = joined ? tc_plan_columns(maker, &joined->schema) : NULL;
    if (!columns)
        return NULL;
    const size_t right_time = joined->inputs[0]->schema.count;
    const tc_expr *found =
        tolerance
            ? bind_tolerance(self, tolerance, columns[self->join.key_count], columns[right_time])
            : tc_expr_test(maker, "NOT", tc_expr_test(maker, "IS NULL", columns[right_time]));
    if (!found)
        return NULL;
    if (!self->join.keeps_left)
        return restore_columns(self, tolerance ? tc_plan_filter(maker, joined, found) : joined,
                               right_time, NULL, false);
    const tc_expr *flag = tc_expr_column(maker, (uint32_t)joined->schema.count, TC_TYPE(BOOLEAN));
    return flag ? restore_columns(self, tc_plan_append(maker, joined, "found", &found, 1),
                                  right_time, flag, tolerance != NULL)
                : NULL;
}

const tc_plan *tc_bind_asof_join(tc_binder *binder, const tc_syntax *join, const tc_plan *left,
                                 const tc_plan *right, const tc_expr *condition)
{
    planner self = {binder,
                    join,
                    tc_maker_at(binder, join),
                    {.keeps_left = join->join.keeps == TC_KEEPS_LEFT},
                    {{.plan = left}, {.plan = right}}};
    tc_conjuncts all;
    if (tc_conjuncts_of(self.maker, condition, (tc_conjuncts){0}, &all) != TC_OK)
        return NULL;
    for (join_side *side = self.sides; side < self.sides + 2; side++)
        if (!(side->values =
                  tc_bind_array(binder, all.count + side->plan->schema.count, const tc_expr *)))
            return NULL;
    if (take_conditions(&self, all) != TC_OK || !(left = arrange_side(&self, &self.sides[0])) ||
        !(right = arrange_side(&self, &self.sides[1])))
        return NULL;
    return finish(&self, tc_plan_asof_join(self.maker, left, right, self.join));
}
