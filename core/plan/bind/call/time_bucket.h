/* Calls of time_bucket, whose optional arguments go by name, or by position and type. */
#pragma once
#include "plan/bind/common.h"

/* What time_bucket_gapfill needs to know of its call. */
typedef struct {
    /* Those of the overload, converted. They outlast the folding of a constant call. */
    const tc_expr *arguments[TC_MAX_PARAMETERS];
    size_t count;
    const tc_expr *start, *finish; /* NULL if not given */
} tc_bucket_call;

/* With `gapfill`, which it fills in, the call may also have a start and a finish. */
const tc_expr *tc_bind_time_bucket(tc_binder *binder, const tc_scope *scope, const tc_syntax *call,
                                   tc_bucket_call *gapfill);
