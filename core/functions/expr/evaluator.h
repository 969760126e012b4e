/* Runs a program over batches, a few rows at a time. Single-threaded. */
#pragma once
#include "data/batch/builder.h"
#include "functions/expr/program.h"

typedef struct tc_evaluator tc_evaluator;

/* For batches of up to `max_rows` rows. The program must outlive *out, which the caller owns. */
TC_MUST_CHECK tc_status tc_evaluator_create(const tc_context *context, const tc_program *program,
                                            size_t max_rows, tc_evaluator **out, tc_error *err);
/* Accepts NULL. */
void tc_evaluator_destroy(tc_evaluator *evaluator);

/* Replaces the contents of *out, which has a column for each of the program's expressions. */
TC_MUST_CHECK tc_status tc_evaluator_run(tc_evaluator *evaluator, const tc_batch *rows,
                                         tc_builder *out, tc_error *err);
/* For a filter's program: the rows where it is true. `picks` has room for all. */
TC_MUST_CHECK tc_status tc_evaluator_select(tc_evaluator *evaluator, const tc_batch *rows,
                                            uint32_t *picks, size_t *count, tc_error *err);

/* The value of an expression without columns. A long string is allocated in `arena`. */
TC_MUST_CHECK tc_status tc_evaluate_constant(const tc_context *context, const tc_expr *expr,
                                             tc_arena *arena, tc_value *out, tc_error *err);
