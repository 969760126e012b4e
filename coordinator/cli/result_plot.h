/* --plot: finds a result's times, values and keys from its plan, and draws them. */
#pragma once
#include "output/plot.h"
#include "plan/plan.h"

/* `epoch_unit` is as in tc_plot_spec. */
TC_MUST_CHECK tc_status tc_result_plot(tc_context *context, const tc_plan *plan,
                                       const tc_rows *rows, int64_t epoch_unit,
                                       tc_picture_format format, const tc_file *file,
                                       tc_error *err);
