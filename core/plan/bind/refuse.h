/* As tc_refuse and tc_refuse_status, for a condition that has a SQLSTATE of its own. */
#pragma once
#include "plan/bind/common.h"

#define tc_refuse_as(binder, at, sqlstate, ...)                           \
    (tc_error_set_as((binder)->err, TC_ERR_QUERY, sqlstate, __VA_ARGS__), \
     (binder)->err->sql_position = (at)->position, NULL)
#define tc_refuse_status_as(binder, at, sqlstate, ...) \
    ((void)tc_refuse_as(binder, at, sqlstate, __VA_ARGS__), (tc_status)TC_ERR_QUERY)
