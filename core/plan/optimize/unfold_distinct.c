/* SELECT k, count(DISTINCT x), sum(y) ... GROUP BY k becomes
 *
 *     SELECT k, count(x), min(total) FILTER (WHERE the set is the first)
 *     FROM (SELECT k, x, sum(y) AS total ... GROUP BY GROUPING SETS ((k), (k, x)))
 *     GROUP BY k
 *
 * Each of the query's own grouping sets is varied in that way. */
#include "plan/aggregate.h"
#include "plan/rewrite/expressions.h"
#include "plan/rewrite/interval_keys.h"
#include "plan/select.h"

typedef struct {
    tc_expr_maker maker;
    const tc_plan *node;
    const tc_aggregation *whole;
    /* The first DISTINCT call for each pair of an argument and a filter. */
    const tc_aggregate_call *values[TC_MAX_GROUPING_KEYS];
    size_t value_count;
    bool has_plain;  /* the first variant of a set adds no key */
    size_t variants; /* of each set */
} unfolder;

static bool unfolds(const tc_aggregate_call *call)
{
    return call->is_distinct && !call->function->has_order;
}

static size_t find_value(const unfolder *self, const tc_aggregate_call *call)
{
    size_t i = 0;
    while (i < self->value_count &&
           (self->values[i]->arguments->column != call->arguments->column ||
            self->values[i]->filter != call->filter))
        i++;
    return i;
}

/* False if there is nothing to unfold, or too much. */
static bool find_distinct_values(unfolder *self)
{
    const tc_aggregation *whole = self->whole;
    for (const tc_aggregate_call *call = whole->calls; call < whole->calls + whole->call_count;
         call++) {
        self->has_plain |= !unfolds(call);
        if (!unfolds(call) || find_value(self, call) < self->value_count)
            continue;
        if (whole->key_count + self->value_count >= TC_MAX_GROUPING_KEYS)
            return false;
        self->values[self->value_count++] = call;
    }
    for (size_t i = 0; i < whole->set_count; i++)
        self->has_plain |= whole->sets[i].keys == 0;
    self->variants = self->has_plain + self->value_count;
    return self->value_count > 0 && self->variants * whole->set_count <= TC_MAX_GROUPING_SETS;
}

/* The keys, the values, then the input's other columns, to which *moved leads. */
static const tc_plan *add_values(const unfolder *self, const tc_expr ***moved)
{
    const tc_plan *input = self->node->inputs[0];
    const size_t keys = self->whole->key_count, width = input->schema.count + self->value_count;
    const tc_expr **columns = tc_plan_columns(self->maker, &input->schema);
    const tc_expr **expressions =
        columns ? tc_new_array(self->maker, width, const tc_expr *) : NULL;
    tc_field *fields = expressions ? tc_new_array(self->maker, width, tc_field) : NULL;
    if (!fields || !(*moved = tc_new_array(self->maker, input->schema.count, const tc_expr *)))
        return NULL;
    for (size_t i = 0; i < input->schema.count; i++) {
        const size_t place = i < keys ? i : i + self->value_count;
        fields[place] = input->schema.fields[i];
        expressions[place] = columns[i];
        if (!((*moved)[i] = tc_expr_column(self->maker, (uint32_t)place, columns[i]->type)))
            return NULL;
    }
    for (size_t i = 0; i < self->value_count; i++) {
        const tc_aggregate_call *call = self->values[i];
        const tc_expr *value = columns[call->arguments->column];
        fields[keys + i] = input->schema.fields[call->arguments->column];
        expressions[keys + i] = call->filter == TC_NO_FILTER
                                    ? value
                                    : tc_expr_only_if(self->maker, columns[call->filter], value);
        if (!expressions[keys + i])
            return NULL;
    }
    return tc_plan_select(self->maker, input, fields, expressions, width);
}

static size_t count_inner_sets(const unfolder *self)
{
    const size_t own = self->whole->set_count;
    return own > 0 || self->variants > 1 ? TC_MAX(own, 1) * self->variants : 0;
}

static const tc_plan *make_inner(const unfolder *self)
{
    const tc_aggregation *whole = self->whole;
    const size_t set_count = count_inner_sets(self);
    const tc_expr **moved;
    const tc_plan *input = add_values(self, &moved);
    tc_grouping_set *sets = input ? tc_new_array(self->maker, set_count, tc_grouping_set) : NULL;
    tc_aggregate_call *calls =
        sets ? tc_new_array(self->maker, whole->call_count, tc_aggregate_call) : NULL;
    if (!calls)
        return NULL;
    /* A call finds the interval that such a key shows, so then no set may skip the calls. */
    const size_t key_count = whole->key_count + self->value_count;
    bool has_interval = false;
    for (size_t i = 0; i < key_count; i++)
        has_interval |= input->schema.fields[i].type.id == TC_TYPE_INTERVAL;
    const uint64_t first_value = UINT64_C(1) << whole->key_count;
    for (size_t i = 0; i < set_count; i++) {
        const size_t variant = i % self->variants;
        sets[i].keys = whole->set_count ? whole->sets[i / self->variants].keys : first_value - 1;
        sets[i].skips_calls = variant >= self->has_plain && !has_interval;
        if (variant >= self->has_plain)
            sets[i].keys |= first_value << (variant - self->has_plain);
    }
    tc_aggregation inner = {key_count, sets, set_count, .calls = calls};
    for (size_t i = 0; i < whole->call_count; i++) {
        if (unfolds(&whole->calls[i]))
            continue;
        calls[inner.call_count] = whole->calls[i];
        if (tc_aggregate_call_move(self->maker, &calls[inner.call_count++], moved) != TC_OK)
            return NULL;
    }
    return tc_plan_group_equal(self->maker, input, inner);
}

/* The outer keys, the values, whether the set is plain, then the other calls' results. */
static const tc_plan *decode_sets(const unfolder *self, const tc_plan *inner)
{
    if (!inner || count_inner_sets(self) == 0)
        return inner;
    const tc_expr **columns = tc_plan_columns(self->maker, &inner->schema);
    const tc_expr **expressions =
        columns ? tc_new_array(self->maker, inner->schema.count + 1, const tc_expr *) : NULL;
    tc_field *fields =
        expressions ? tc_new_array(self->maker, inner->schema.count + 1, tc_field) : NULL;
    const tc_expr *variants = fields ? tc_expr_integer(self->maker, (int32_t)self->variants) : NULL;
    const tc_expr *zero = variants ? tc_expr_integer(self->maker, 0) : NULL;
    if (!zero)
        return NULL;
    const size_t set = self->whole->key_count + self->value_count;
    size_t count = 0;
    for (size_t i = 0; i < inner->schema.count; i++) {
        if (i == self->whole->key_count && self->whole->set_count > 0) {
            fields[count] = inner->schema.fields[set];
            expressions[count++] = tc_expr_binary(self->maker, "/", columns[set], variants);
        }
        fields[count].name = i == set ? "is plain" : inner->schema.fields[i].name;
        expressions[count++] =
            i != set ? columns[i]
                     : tc_expr_binary(self->maker, "=",
                                      tc_expr_binary(self->maker, "%", columns[i], variants), zero);
    }
    return tc_plan_project(self->maker, inner, fields, expressions, count);
}

const tc_plan *tc_plan_unfold_distinct(tc_expr_maker maker, const tc_plan *node)
{
    if (!node)
        return NULL;
    const tc_aggregation *whole = &node->aggregate;
    unfolder self = {maker, node, .whole = whole};
    if (whole->takes_states || whole->gives_states || !find_distinct_values(&self))
        return node;
    const tc_plan *input = decode_sets(&self, make_inner(&self));
    tc_aggregate_call *calls =
        input ? tc_new_array(self.maker, whole->call_count, tc_aggregate_call) : NULL;
    tc_sort_key *arguments =
        calls ? tc_new_array(self.maker, whole->call_count, tc_sort_key) : NULL;
    if (!arguments)
        return NULL;
    const size_t keys = tc_aggregation_key_width(whole);
    const uint32_t is_plain = (uint32_t)(keys + self.value_count);
    for (uint32_t i = 0, result = is_plain + 1; i < whole->call_count; i++) {
        const tc_aggregate_call *call = &whole->calls[i];
        arguments[i].column = unfolds(call) ? (uint32_t)(keys + find_value(&self, call)) : result++;
        calls[i] = (tc_aggregate_call){unfolds(call) ? call->function : tc_aggregate_find("min"),
                                       &arguments[i], .argument_count = 1,
                                       .filter = unfolds(call) ? TC_NO_FILTER : is_plain};
    }
    return tc_plan_aggregate(
        maker, input, (tc_aggregation){keys, .calls = calls, .call_count = whole->call_count});
}
