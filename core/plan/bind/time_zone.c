#include "plan/bind/time_zone.h"

#include "data/time/time_zone.h"
#include "plan/bind/ddl/declaration.h"

const tc_expr *tc_bind_zone(tc_binder *binder, const tc_syntax *node, const tc_expr *zone)
{
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const bool is_value = zone->kind == TC_EXPR_CONSTANT && !zone->constant->is_null;
    if (binder->context->binds_first_release || (is_value && tc_bind_is_in_stored(binder)))
        return tc_expr_call(maker, "DROP ZONE PREFIX", &zone, 1);
    if (!is_value)
        return zone;
    const char *name = tc_string_bytes(&zone->constant->as.string);
    const size_t length = tc_string_length(&zone->constant->as.string);
    const size_t prefix = tc_zone_prefix_length(name, length);
    int32_t offset;
    if (prefix == 0 || !tc_offset_parse(name + prefix, length - prefix, &offset) || offset == 0)
        return zone;
    tc_fail_zone(TC_ERR_QUERY, name, length, binder->err);
    return tc_bind_failed(binder, node);
}

const tc_expr *tc_bind_zone_argument(tc_binder *binder, const tc_syntax *node, const tc_expr *call)
{
    if (!call || call->kind != TC_EXPR_CALL || strcmp(call->function->name, "timezone") != 0)
        return call;
    const tc_expr **arguments = tc_bind_array(binder, call->argument_count, const tc_expr *);
    for (size_t i = 0; arguments && i < call->argument_count; i++) {
        const tc_expr *given = call->arguments[i];
        arguments[i] = given->type.id == TC_TYPE_STRING ? tc_bind_zone(binder, node, given) : given;
        if (!arguments[i])
            return NULL;
    }
    return arguments ? tc_expr_reapply(tc_maker_at(binder, node), call, arguments) : NULL;
}
