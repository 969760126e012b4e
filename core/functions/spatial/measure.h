/* Recognises the spatial calls by which bounding boxes can prune a scan. */
#pragma once
#include "data/geometry/measure.h"
#include "functions/expr/expr.h"

/* If the expression is a measure of a column, that column; else NULL. */
const tc_expr *tc_expr_measure(const tc_expr *expr, tc_measure *out);
