/* Expressions flattened into steps for a stack machine. Immutable, so threads can share one.
 *
 * Each slot of the stack holds a vector and a mask. A step names a slot as its guard, and skips the
 * rows in that slot's mask: those that an AND, OR, CASE or COALESCE has already decided, or that a
 * WHEN did not select. So a branch cannot fail on a row that does not reach it. */
#pragma once
#include "functions/expr/expr.h"

typedef enum {
    TC_STEP_LOAD,     /* a column or a constant */
    TC_STEP_APPLY,    /* a kernel, to the slots from this one on */
    TC_STEP_BEGIN,    /* starts a result, with the guard's mask */
    TC_STEP_MERGE,    /* the next slot into an AND or an OR */
    TC_STEP_NARROW,   /* the next slot into an AND that takes NULL as false */
    TC_STEP_WHEN,     /* masks the rows where this slot is not true */
    TC_STEP_THEN,     /* the slot after next into a CASE, where the next one does not mask it */
    TC_STEP_FALLBACK, /* the next slot into the undecided rows, where it is not NULL */
    TC_STEP_OUTPUT,   /* slot 0 is the next result */
} tc_step_kind;

#define TC_NO_GUARD UINT32_MAX

typedef struct {
    tc_step_kind kind;
    uint32_t slot;
    uint32_t guard; /* the slot whose mask applies */
    const tc_expr *expr;
} tc_step;

typedef struct {
    tc_step *steps;
    size_t step_count;
    size_t slot_count;
} tc_program;

/* Both allocate in `arena`. */
TC_MUST_CHECK tc_status tc_program_compile(const tc_expr *const *expressions, size_t count,
                                           tc_arena *arena, tc_program *out, tc_error *err);
/* For a filter: a row leaves at the first operand of AND that is not true, as in PostgreSQL, so
 * two filters in a row equal one with both conditions. */
TC_MUST_CHECK tc_status tc_program_compile_filter(const tc_expr *predicate, tc_arena *arena,
                                                  tc_program *out, tc_error *err);
