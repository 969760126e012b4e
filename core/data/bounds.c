#include "data/bounds.h"

#include "data/geometry/measure.h"
#include "data/time/interval.h"

static unsigned negate(unsigned verdict)
{
    return (verdict & TC_MAY_BE_NULL) | (verdict & TC_MAY_BE_TRUE ? TC_MAY_BE_FALSE : 0) |
           (verdict & TC_MAY_BE_FALSE ? TC_MAY_BE_TRUE : 0);
}

static unsigned both(unsigned a, unsigned b)
{
    const bool may_be_null = a != TC_MAY_BE_FALSE && b != TC_MAY_BE_FALSE;
    return (a & b & TC_MAY_BE_TRUE) | ((a | b) & TC_MAY_BE_FALSE) |
           (may_be_null ? (a | b) & TC_MAY_BE_NULL : 0);
}

unsigned tc_verdict_start(tc_condition_kind kind)
{
    return kind == TC_CONDITION_OR ? TC_MAY_BE_FALSE : TC_MAY_BE_TRUE;
}

unsigned tc_verdict_combine(tc_condition_kind kind, unsigned so_far, unsigned part)
{
    return kind == TC_CONDITION_AND  ? both(so_far, part)
           : kind == TC_CONDITION_OR ? negate(both(negate(so_far), negate(part)))
                                     : negate(part);
}

static int compare(const void *bound, const tc_value *value)
{
    if ((value->type.id == TC_TYPE_DOUBLE && *(const double *)bound == value->as.float64) ||
        (value->type.id == TC_TYPE_REAL && *(const float *)bound == value->as.real))
        return 0;
    if (value->type.id == TC_TYPE_INTERVAL &&
        tc_interval_nanos(bound) == tc_interval_nanos(&value->as.interval))
        return 0;
    return tc_type_of(value->type)->compare(bound, &value->as);
}

static unsigned verdict_of(bool may_be_true, bool may_be_false)
{
    return (may_be_true ? TC_MAY_BE_TRUE : 0) | (may_be_false ? TC_MAY_BE_FALSE : 0);
}

static unsigned judge_list(const tc_condition *test, tc_zone_map map)
{
    size_t low = 0, high = test->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare(map.min, &test->values[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == test->count)
        return TC_MAY_BE_FALSE;
    const tc_value *least = &test->values[low];
    return verdict_of(compare(map.max, least) >= 0,
                      compare(map.min, least) != 0 || compare(map.max, least) != 0);
}

/* The measure of an empty geometry may be NULL or false, and the box does not tell of those. */
static unsigned judge_measure(const tc_condition *test, tc_zone_map map)
{
    tc_value least, greatest;
    if (!(map.flags & TC_ZONE_HAS_NOT_NULL))
        return TC_MAY_BE_NULL;
    if (!(map.flags & TC_ZONE_HAS_BOX) ||
        !tc_measure_bounds(test->measure, tc_zone_map_box(map), &least, &greatest))
        return TC_MAY_BE_ANYTHING;
    const tc_condition plain = {test->kind, .count = test->count, .values = test->values};
    return tc_verdict_of_test(
        &plain, (tc_zone_map){TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL, &least.as, &greatest.as});
}

unsigned tc_verdict_of_test(const tc_condition *test, tc_zone_map map)
{
    if (test->measure)
        return judge_measure(test, map);
    const bool has_null = map.flags & TC_ZONE_HAS_NULL;
    const bool has_values = map.flags & TC_ZONE_HAS_NOT_NULL;
    const unsigned of_nulls = has_null ? TC_MAY_BE_NULL : 0;
    if (test->kind == TC_CONDITION_IS_NULL)
        return verdict_of(has_null, has_values);
    if (!tc_zone_map_has_bounds(map))
        return of_nulls | verdict_of(has_values, has_values);
    if (test->kind == TC_CONDITION_IN)
        return of_nulls | judge_list(test, map);
    const int low = compare(map.min, test->values), high = compare(map.max, test->values);
    return of_nulls | (test->kind == TC_CONDITION_BELOW ? verdict_of(low < 0, high >= 0)
                                                        : verdict_of(high > 0, low <= 0));
}

unsigned tc_condition_verdict(const tc_condition *condition, tc_zone_map_getter zone_map_of,
                              const void *rows)
{
    if (condition->kind == TC_CONDITION_OPAQUE)
        return TC_MAY_BE_ANYTHING;
    if (!tc_condition_has_parts(condition))
        return tc_verdict_of_test(condition, zone_map_of(rows, condition->column));
    unsigned verdict = tc_verdict_start(condition->kind);
    for (size_t i = 0; i < condition->count; i++)
        verdict = tc_verdict_combine(condition->kind, verdict,
                                     tc_condition_verdict(&condition->parts[i], zone_map_of, rows));
    return verdict;
}
