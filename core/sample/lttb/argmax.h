/* The argmax of a bucket: which of its points makes the largest triangle with the anchor (the
 * previous pick) and the mean of the points ahead. The answer is that of exact arithmetic. With t
 * and v measured from the anchor, and St and Sv their sums over the points ahead, a point's area is
 * |St * v - Sv * t|. */
#pragma once
#include "sample/lttb/points.h"

typedef struct {
    const tc_kernel *kernel;
    tc_series *series;
    const tc_point *anchor;
    const tc_point_block *bucket, *ahead; /* both have finite points */
    /* The bucket in consecutive parts, whose boxes let most of them go unread. */
    const tc_point_block *parts;
    size_t part_count;
} tc_argmax;

/* The earliest of the best finite points. *out may be the anchor. */
TC_MUST_CHECK tc_status tc_argmax_find(const tc_argmax *argmax, tc_point *out, tc_error *err);
