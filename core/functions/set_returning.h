/* Set-returning functions (SRFs), such as unnest, which make any number of rows from one row's
 * values. */
#pragma once
#include "data/batch/builder.h"
#include "data/types/jsonb.h"
#include "functions/expr/expr.h"

/* Applies the function to one row, which may take several steps. Zero `progress` for each new
 * row. */
typedef struct {
    const tc_context *context;
    const tc_vector *arguments;
    size_t argument_count, row;
    tc_builder *out; /* of the results. Long strings may borrow from the arguments */
    struct {
        uint64_t made;
        bool has_ended;
        union {
            int64_t next;
            tc_jsonb_walk walk;
        };
    } progress;
} tc_srf_call;

typedef struct {
    const char *name;
    /* Gives the types that the arguments must take, and the results, which have room for
     * count + 1. */
    tc_status (*resolve)(const tc_expr *const *arguments, size_t count, tc_type *types,
                         tc_field *results, size_t *result_count, tc_error *err);
    /* Appends rows to job->out, which has room for `limit`, until it is full or the row ends. */
    tc_status (*expand)(tc_srf_call *job, size_t limit, tc_error *err);
} tc_srf;

/* Ends with an entry that has no name. */
extern const tc_srf tc_srf_registry[];

/* NULL if there is none of that name. */
const tc_srf *tc_srf_find(const char *name);
