/* --plot: finds a result's times, values and keys from its plan, and draws them. */
#pragma once
#include "output/plot/plot.h"
#include "plan/plan.h"

/* What a command may know beyond the plan. */
typedef struct {
    const char *title;  /* NULL for the table's name */
    int64_t epoch_unit; /* as in tc_plot_spec */
    /* Columns that keep their names and units, however the plan computes them. May be NULL. */
    const tc_schema *schema;
    const char *const *units;
} tc_plot_hints;

TC_MUST_CHECK tc_status tc_result_plot(tc_context *context, const tc_plan *plan,
                                       const tc_rows *rows, tc_plot_hints hints,
                                       tc_picture_format format, const tc_file *file,
                                       tc_error *err);
