/* Zones such as 'UTC+3' in the arguments of calls. They are refused, but release 0.1.0 read them as
 * '+03:00', and the SQL that it stored keeps that meaning.
 *
 * A transform or a continuous view records whether it is that old. A plain view or a function does
 * not, but such a constant is refused when one is created, so any that holds one is old. */
#pragma once
#include "plan/bind/common.h"

/* A STRING argument of the call `node` that names a zone. */
const tc_expr *tc_bind_zone(tc_binder *binder, const tc_syntax *node, const tc_expr *zone);
/* `call` was just made of `node`. NULL, and an expression that takes no zone, come back unchanged.
 */
const tc_expr *tc_bind_zone_argument(tc_binder *binder, const tc_syntax *node, const tc_expr *call);
