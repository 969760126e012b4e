/* The shuffled join. Fragments number the rows of both sides, and route each by a bucket that is
 * computed from its keys. So rows that may match meet on one reducer, which joins them bucket by
 * bucket (exec/join/shuffled_join.h). All matches of an input row come from one bucket, in the
 * build side's order, so a stable sort by the input's numbers restores the order of one process.
 *
 * An aggregate above the join needs no order. The reducers compute its states for each bucket
 * instead, and only those reach the coordinator. */
#include "coordinator/planner/join_shuffle.h"

#include "coordinator/planner/stage.h"
#include "exec/join/shuffled_join.h"
#include "plan/aggregate.h"
#include "plan/codec/plan_codec.h"
#include "plan/rewrite/reshape.h"
#include "plan/tree.h"

/* Enough to spread evenly over the reducers and their threads. A prime, so that it does not pick
 * out bits of the hash that a hash table will use. */
#define BUCKETS 251

typedef struct {
    tc_expr_maker maker;
    const tc_join *join;
    size_t fragment_count;
    bool is_possible;
} shuffling;

static const tc_expr *bucket_of(tc_expr_maker maker, const tc_expr *const *keys, size_t count)
{
    const tc_expr *hash = tc_expr_integer(maker, 0);
    for (size_t i = 0; i < count; i++)
        hash = tc_expr_binary(maker, "ADD TO HASH", hash, keys[i]);
    return tc_expr_binary(maker, "%", hash, tc_expr_integer(maker, BUCKETS));
}

/* The join, with each row's number as the last column of its input. */
static const tc_plan *number_input(tc_expr_maker maker, const tc_plan *node, const tc_plan *input)
{
    const tc_expr **columns =
        tc_columns_with_gap(maker, &node->schema, node->inputs[0]->schema.count, 1);
    if (!input || !columns)
        return NULL;
    return tc_plan_join(maker, node->join->kind, tc_plan_rows(maker, input->schema, NULL, 0),
                        tc_plan_rows(maker, node->inputs[1]->schema, NULL, 0),
                        tc_expr_substitute(maker, node->join->condition, columns));
}

/* One side's numbered rows, in the columns that both sides share. */
static const tc_plan *widen_side(tc_expr_maker maker, const tc_plan *join, const tc_plan *rows,
                                 size_t side)
{
    const size_t count = TC_SHUFFLED_COLUMNS + join->schema.count;
    const size_t first = side ? join->inputs[0]->schema.count : 0;
    tc_field *fields = rows ? tc_new_array(maker, count, tc_field) : NULL;
    const tc_expr **columns = fields ? tc_new_array(maker, count, const tc_expr *) : NULL;
    const tc_expr **own = columns ? tc_plan_columns(maker, &rows->schema) : NULL;
    if (!own)
        return NULL;
    fields[TC_SHUFFLED_BUCKET].name = "bucket";
    fields[TC_SHUFFLED_SIDE].name = "side";
    fields[TC_SHUFFLED_NUMBER].name = "row number";
    columns[TC_SHUFFLED_BUCKET] =
        bucket_of(maker, side ? join->join->keys : join->join->probes, join->join->key_count);
    columns[TC_SHUFFLED_SIDE] =
        tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = (int64_t)side});
    columns[TC_SHUFFLED_NUMBER] = own[rows->schema.count - 1];
    for (size_t i = 0; i < join->schema.count; i++) {
        const tc_field field = fields[TC_SHUFFLED_COLUMNS + i] = join->schema.fields[i];
        columns[TC_SHUFFLED_COLUMNS + i] =
            i >= first && i < first + join->inputs[side]->schema.count
                ? own[i - first]
                : tc_expr_null(maker, field.type);
    }
    return tc_plan_project(maker, rows, fields, columns, count);
}

static const tc_argument *encode_join(tc_expr_maker maker, const tc_plan *join)
{
    tc_buffer bytes = {.memory = maker.arena->memory};
    const char *kept = tc_plan_encode(bytes.memory, join, &bytes, maker.err) == TC_OK
                           ? tc_arena_string(maker.arena, bytes.data, bytes.length, maker.err)
                           : NULL;
    tc_argument *argument = kept ? tc_new_array(maker, 1, tc_argument) : NULL;
    if (argument)
        *argument = (tc_argument){
            true, .value = {TC_TYPE(STRING), .as.string = tc_string_borrow(kept, bytes.length)}};
    tc_buffer_release(&bytes);
    return argument;
}

/* The join's columns, then the bucket and the number of the input's row. */
static const tc_plan *join_buckets(shuffling *self, const tc_plan *node)
{
    static const uint32_t bucket = TC_SHUFFLED_BUCKET;
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->join->sql_position;
    const tc_plan *input = tc_plan_number_rows(maker, node->inputs[0]);
    const tc_plan *join = number_input(maker, node, input);
    const tc_argument *argument = join ? encode_join(maker, join) : NULL;
    const tc_plan **sides = argument ? tc_new_array(maker, 2, const tc_plan *) : NULL;
    if (!sides)
        return NULL;
    sides[0] = widen_side(maker, join, input, 0);
    sides[1] = widen_side(maker, join, tc_plan_number_rows(maker, node->inputs[1]), 1);
    const tc_plan *call =
        tc_plan_table_call(maker, tc_plan_union(maker, sides, 2),
                           (tc_table_call){.function = &tc_shuffled_join_function.signature,
                                           .sql_position = maker.sql_position,
                                           .keys = &bucket,
                                           .key_count = 1,
                                           .arguments = argument});
    tc_stage_planner trial = {.arena = maker.arena, .fragment_count = self->fragment_count};
    const tc_stage *stage;
    if (!call || tc_stage_planner_offer(&trial, call, &stage, maker.err) != TC_OK)
        return NULL;
    self->is_possible = stage != NULL;
    const size_t width = node->inputs[0]->schema.count;
    const tc_column_range ranges[] = {
        {0, width}, {width + 1, node->inputs[1]->schema.count + 1}, {width, 1}};
    return tc_plan_arrange(maker, call, ranges, TC_COUNT(ranges));
}

static const tc_plan *join_in_order(shuffling *self, const tc_plan *node)
{
    const size_t count = node->schema.count;
    tc_sort_key *key = tc_new_array(self->maker, 1, tc_sort_key);
    if (!key)
        return NULL;
    key->column = (uint32_t)count + 1;
    return tc_plan_arrange(
        self->maker, tc_plan_sort(self->maker, join_buckets(self, node), (tc_ordering){1, key}),
        &(tc_column_range){0, count}, 1);
}

static bool is_the_join(const shuffling *self, const tc_plan *node)
{
    return node->kind == TC_PLAN_JOIN && node->join == self->join;
}

static bool aggregates_the_join(const shuffling *self, const tc_plan *node)
{
    if (node->kind != TC_PLAN_AGGREGATE || node->aggregate.takes_states ||
        node->aggregate.set_count > 0)
        return false;
    do
        node = node->inputs[0];
    while (tc_plan_is_row_wise(node));
    return is_the_join(self, node);
}

/* For the join, or filters and projections over it: the bucket, then the node's columns. */
static const tc_plan *with_bucket(shuffling *self, const tc_plan *node)
{
    const tc_expr_maker maker = self->maker;
    const size_t count = node->schema.count;
    if (is_the_join(self, node)) {
        const tc_column_range ranges[] = {{count, 1}, {0, count}};
        return tc_plan_arrange(maker, join_buckets(self, node), ranges, TC_COUNT(ranges));
    }
    const tc_plan *input = with_bucket(self, node->inputs[0]);
    const tc_expr **moved =
        input ? tc_columns_with_gap(maker, &node->inputs[0]->schema, 0, 1) : NULL;
    if (!moved)
        return NULL;
    if (node->kind == TC_PLAN_FILTER)
        return tc_plan_filter(maker, input,
                              tc_expr_substitute(maker, node->filter.predicate, moved));
    tc_field *fields = tc_new_array(maker, count + 1, tc_field);
    const tc_expr **columns = fields ? tc_new_array(maker, count + 1, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    fields[0] = input->schema.fields[0];
    columns[0] = tc_expr_column(maker, 0, fields[0].type);
    for (size_t i = 0; i < count; i++) {
        fields[i + 1] = node->schema.fields[i];
        columns[i + 1] = tc_expr_substitute(maker, node->project.expressions[i], moved);
    }
    return tc_plan_project(maker, input, fields, columns, count + 1);
}

/* A total has its row even if no bucket has one, so the states of no rows join the others. */
static const tc_plan *add_empty_states(tc_expr_maker maker, const tc_plan *total,
                                       const tc_plan *states)
{
    const tc_plan **parts = states ? tc_new_array(maker, 2, const tc_plan *) : NULL;
    if (!parts)
        return NULL;
    tc_aggregation partial = total->aggregate;
    partial.gives_states = true;
    parts[0] = states;
    parts[1] =
        tc_plan_aggregate(maker, tc_plan_rows(maker, total->inputs[0]->schema, NULL, 0), partial);
    return tc_plan_union(maker, parts, 2);
}

static const tc_plan *aggregate_buckets(shuffling *self, const tc_plan *node)
{
    const tc_expr_maker maker = self->maker;
    tc_aggregation partial = node->aggregate;
    tc_aggregate_call *calls = tc_new_array(maker, partial.call_count, tc_aggregate_call);
    const tc_expr **moved =
        calls ? tc_columns_with_gap(maker, &node->inputs[0]->schema, 0, 1) : NULL;
    if (!moved)
        return NULL;
    for (size_t i = 0; i < partial.call_count; i++) {
        calls[i] = partial.calls[i];
        if (tc_aggregate_call_move(maker, &calls[i], moved) != TC_OK)
            return NULL;
    }
    partial.calls = calls;
    partial.key_count++;
    partial.gives_states = true;
    const tc_plan *states = tc_plan_aggregate(maker, with_bucket(self, node->inputs[0]), partial);
    states = tc_plan_arrange(maker, states, &(tc_column_range){1, node->schema.count}, 1);
    if (node->aggregate.key_count == 0)
        states = add_empty_states(maker, node, states);
    return tc_plan_aggregate(
        maker, states, tc_aggregation_next_step(&node->aggregate, node->aggregate.gives_states));
}

static const tc_plan *rewrite(void *job, const tc_plan *node)
{
    shuffling *self = job;
    if (is_the_join(self, node))
        return join_in_order(self, node);
    if (aggregates_the_join(self, node))
        return aggregate_buckets(self, node);
    return tc_plan_map_inputs(self->maker, node, node->input_count, rewrite, self);
}

tc_status tc_plan_shuffle_join(tc_expr_maker maker, const tc_plan *plan, const tc_join *join,
                               size_t fragment_count, const tc_plan **out)
{
    shuffling self = {maker, join, fragment_count, false};
    if (tc_join_is_hashed(join) && !(plan = rewrite(&self, plan)))
        return maker.err->status;
    *out = self.is_possible ? plan : NULL;
    return TC_OK;
}
