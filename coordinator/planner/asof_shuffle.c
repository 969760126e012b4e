#include "coordinator/planner/asof_shuffle.h"

#include "coordinator/planner/stage.h"
#include "coordinator/planner/stored_branch.h"
#include "exec/join/shuffled_asof_join.h"
#include "plan/rewrite/asof_join.h"
#include "plan/rewrite/reshape.h"
#include "plan/tree.h"

static tc_value bigint(size_t number)
{
    return (tc_value){TC_TYPE(INT64), .as.int64 = (int64_t)number};
}

/* One side's rows, in the columns that both sides share. */
static const tc_plan *widen_side(tc_expr_maker maker, const tc_plan *join, size_t side)
{
    const tc_plan *rows = tc_asof_side(join, side);
    const size_t count = join->schema.count, key_count = join->asof.key_count;
    const size_t time = side ? join->inputs[0]->schema.count : key_count;
    tc_field *fields = tc_new_array(maker, count + 1, tc_field);
    const tc_expr **columns = fields ? tc_new_array(maker, count + 1, const tc_expr *) : NULL;
    const tc_expr **own = columns ? tc_plan_columns(maker, &rows->schema) : NULL;
    if (!own)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        fields[i] = join->schema.fields[i];
        columns[i] = tc_expr_null(maker, fields[i].type);
    }
    for (size_t i = 0; i < rows->schema.count; i++)
        columns[i < key_count ? i : time + i - key_count] = own[i];
    const tc_value number = bigint(side);
    fields[count].name = "side";
    columns[count] = tc_expr_constant(maker, &number);
    return tc_plan_project(maker, rows, fields, columns, count + 1);
}

static const tc_plan *shuffle(tc_expr_maker maker, const tc_plan *join)
{
    const tc_plan **sides = tc_new_array(maker, 2, const tc_plan *);
    tc_argument *arguments = tc_new_array(maker, TC_SHUFFLED_ASOF_ARGUMENTS, tc_argument);
    if (!sides || !arguments || !(sides[0] = widen_side(maker, join, 0)) ||
        !(sides[1] = widen_side(maker, join, 1)))
        return NULL;
    const tc_plan *rows = tc_plan_union(maker, sides, 2);
    if (rows && !tc_plan_is_pipeline(rows))
        return join;
    arguments[TC_SHUFFLED_ASOF_DIRECTION].value = bigint(join->asof.direction);
    arguments[TC_SHUFFLED_ASOF_KEEPS_LEFT].value = bigint(join->asof.keeps_left);
    arguments[TC_SHUFFLED_ASOF_LEFT_WIDTH].value = bigint(join->inputs[0]->schema.count);
    for (size_t i = 0; i < TC_SHUFFLED_ASOF_ARGUMENTS; i++)
        arguments[i].is_given = true;
    return tc_plan_table_call(maker, rows,
                              (tc_table_call){.function = &tc_shuffled_asof_join_function.signature,
                                              .keys = join->inputs[0]->table_function.call.keys,
                                              .key_count = join->asof.key_count,
                                              .arguments = arguments});
}

typedef struct {
    tc_expr_maker maker;
    size_t fragment_count;
} shuffling;

static const tc_plan *rewrite(void *job, const tc_plan *node)
{
    const shuffling *self = job;
    node = tc_plan_map_inputs(self->maker, node, tc_plan_distributed_inputs(node), rewrite, job);
    return node && node->kind == TC_PLAN_ASOF_JOIN &&
                   tc_spread_without_shuffle(node, self->fragment_count) == TC_SPREAD_SHARES
               ? shuffle(self->maker, node)
               : node;
}

const tc_plan *tc_plan_shuffle_asof_joins(tc_expr_maker maker, const tc_plan *plan,
                                          size_t fragment_count)
{
    return rewrite(&(shuffling){maker, fragment_count}, plan);
}
