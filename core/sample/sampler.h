/* LTTB and M4: a series goes in and row numbers come out, as many at a time as the caller has room
 * for. The state between calls is a small plain value, however long the series. */
#pragma once
#include "sample/lttb/points.h"
#include "sample/windows.h"

typedef struct {
    int64_t window; /* its label */
    uint64_t row;
} tc_pick;

/* Picks come by window, and within one in the order of the output. */
typedef struct {
    tc_pick *items;
    size_t count, capacity;
} tc_picks;

/* A sampler needs this much room to go on. */
#define TC_PICKS_STEP 4

/* Scratch space for samplers. It is in use only during a call, so several samplers may take turns
 * with one. Single-threaded. Set the first four members and zero the rest. */
typedef struct {
    const tc_context *context;
    const tc_kernel *kernel;
    /* Readers of the same series: one, or one for each thread that may be used. */
    tc_series *const *lanes;
    unsigned lane_count;
    struct tc_lttb_round {
        struct tc_lttb_bucket *buckets;
        tc_point_block *parts;
        size_t bucket_count, bucket_capacity, part_count, part_capacity;
    } rounds[2];
} tc_sampler_scratch;

void tc_sampler_scratch_release(tc_sampler_scratch *scratch);

/* Looks for an interrupt before a large window. Between calls, that is the caller's job. */
TC_MUST_CHECK static inline tc_status
tc_sampler_scratch_check(const tc_sampler_scratch *scratch, const tc_window *window, tc_error *err)
{
    return window->end - window->first < TC_BATCH_ROWS ? TC_OK
                                                       : tc_context_check(scratch->context, err);
}

typedef struct {
    tc_walk walk;
    bool is_done;
    uint64_t lowest_row; /* no later pick lies before it */
    struct {
        bool has_begun, has_anchor, keeps_all;
        tc_window first, last; /* the two end points; `last` is empty for a lone point */
        tc_window upcoming;    /* the bucket that the walk gave last */
        tc_point anchor;
    } lttb;
} tc_sampler;

typedef struct {
    /* *windows must outlive the sampler. */
    tc_status (*start)(tc_sampler *sampler, const tc_windows *windows, tc_series *series,
                       tc_error *err);
    /* Appends some more picks, unless the sampler is done. */
    tc_status (*resume)(tc_sampler *sampler, tc_sampler_scratch *scratch, tc_picks *out,
                        tc_error *err);
} tc_sampling_method;

/* For numbers, and any cut but TC_CUT_WIDTH. */
extern const tc_sampling_method tc_lttb;
/* For any type, and any cut but TC_CUT_TARGET. */
extern const tc_sampling_method tc_m4;
