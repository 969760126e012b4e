/* The order of day, month and year in a column's dates. */
#pragma once
#include "formats/infer/profile.h"

/* The order that fits the most dates, or TC_ORDER_UNKNOWN. */
tc_date_order tc_date_order_by_fit(const tc_column_profile *profile);

/* The same, unless the way in which dates with two-digit years follow one another speaks against
 * it. A sample can only raise that doubt; it takes every cell to settle it. */
tc_date_order tc_date_order_choose(const tc_column_profile *profile, bool saw_every_cell);
