/* A filter that lets a scan skip the rows of all groups but some. */
#pragma once
#include "stream/bind_context.h"

/* A condition on the first columns of a plan, which is true for each of the keys. It may be true
 * for others too. NULL on failure. */
const tc_expr *tc_key_filter(tc_bind_context *binding, const tc_batch *keys);
