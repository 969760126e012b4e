#include "functions/coerce.h"

int tc_widening_cost(tc_type from, tc_type to)
{
    if (tc_type_equal(from, to))
        return 0;
    const tc_type_info *source = tc_type_of(from), *target = tc_type_of(to);
    if (source->family == target->family && tc_type_is_number(from))
        return target->width > source->width ? (int)(to.id - from.id) : -1;
    if (source->family == TC_FAMILY_INTEGER && to.id == TC_TYPE_DOUBLE)
        return 5;
    /* Nothing widens from TIMESTAMPTZ or TIMESTAMP_NS: the zone or the last digits would go. */
    if ((from.id == TC_TYPE_DATE || from.id == TC_TYPE_TIMESTAMP) &&
        target->family == TC_FAMILY_TIME && to.id > from.id)
        return (int)(to.id - from.id);
    return -1;
}

bool tc_unifier_add(tc_unifier *unifier, const tc_expr *value)
{
    const tc_type known = unifier->type;
    if (tc_expr_is_open(value))
        unifier->has_untyped |= value->is_untyped;
    else if (known.id == TC_TYPE_NULL || tc_widening_cost(known, value->type) >= 0)
        unifier->type = value->type;
    else if (tc_widening_cost(value->type, known) >= 0)
        return true;
    else if (tc_type_is_number(known) && tc_type_is_number(value->type))
        unifier->type = TC_TYPE(DOUBLE);
    else
        return false;
    return true;
}

tc_status tc_unifier_require(tc_unifier *unifier, const tc_expr *value, const char *place,
                             tc_error *err)
{
    if (tc_unifier_add(unifier, value))
        return TC_OK;
    tc_error_set(err, TC_ERR_QUERY, "%s cannot mix %s and %s", place, tc_type_name(unifier->type),
                 tc_type_name(value->type));
    tc_error_hint(err, "cast one of them, as in x::%s", tc_type_name(unifier->type));
    err->sql_position = value->sql_position;
    return TC_ERR_QUERY;
}

tc_type tc_unifier_result(const tc_unifier *unifier)
{
    const bool is_text = unifier->type.id == TC_TYPE_NULL && unifier->has_untyped;
    return is_text ? TC_TYPE(STRING) : unifier->type;
}
