#include <strings.h>

#include "functions/aggregate/aggregate.h"

static const tc_aggregate *const families[] = {
    tc_count_aggregates,      tc_sum_aggregates,       tc_extreme_aggregates,
    tc_list_aggregates,       tc_sketch_aggregates,    tc_regression_aggregates,
    tc_percentile_aggregates, tc_over_time_aggregates, tc_percentile_sketch_aggregates,
};

const tc_aggregate *tc_aggregate_find(const char *name)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_aggregate *function = families[i]; function->name; function++)
            if (strcasecmp(function->name, name) == 0)
                return function;
    return NULL;
}

void tc_aggregate_list_names(void (*offer)(void *self, const char *name), void *self)
{
    for (size_t i = 0; i < TC_COUNT(families); i++)
        for (const tc_aggregate *function = families[i]; function->name; function++)
            offer(self, function->name);
}

tc_status tc_check_fraction(double fraction, tc_error *err)
{
    return fraction >= 0 && fraction <= 1
               ? TC_OK
               : tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
                            "the fraction of a percentile is from 0 to 1, not %g", fraction);
}

tc_status tc_aggregate_resolve(tc_aggregate_call *call, tc_error *err)
{
    const tc_aggregate *function = call->function;
    if (call->argument_count > TC_MAX_AGGREGATE_ARGUMENTS)
        return tc_fail(err, TC_ERR_LIMIT, "%s has more than %d arguments and sort keys",
                       function->name, TC_MAX_AGGREGATE_ARGUMENTS);
    if (call->is_distinct && call->argument_count != 1 && !function->has_order)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                          "%s(DISTINCT ...) takes one argument", function->name);
    if (function->resolve(call))
        return TC_OK;
    if (call->argument_count == 1)
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s does not take (%s)",
                        function->name, tc_type_name(call->types[0]));
    else
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_FUNCTION,
                        "%s does not take these %zu arguments", function->name,
                        call->argument_count);
    tc_error_hint(err, "it takes %s", function->takes);
    return TC_ERR_QUERY;
}
