/* Foresees which chunks a sampler will read, for a series whose chunks lie in other processes. They
 * can then be fetched in a few large requests rather than one by one. A wrong guess costs bytes or
 * a round trip, and never changes a pick. */
#pragma once
#include "sample/sampler.h"

typedef struct tc_prefetcher {
    /* Whether the row is at hand. If not, its chunk will come with the next fetch. */
    bool (*request)(void *self, uint64_t row);
    tc_status (*fetch)(void *self, size_t *chunks, tc_error *err);
    void *self;
    size_t absent; /* chunks that have not been fetched */
} tc_prefetcher;

/* Requests what follows from the statistics alone: the chunks at the ends of the series and of its
 * windows, those with M4's extremes, and unless `gap` is 0, those that may border a longer step. */
TC_MUST_CHECK tc_status tc_prefetch_edges(const tc_sampling_method *method,
                                          const tc_windows *windows, uint64_t gap,
                                          tc_series *series, const tc_prefetcher *prefetcher,
                                          tc_error *err);
/* Fetches the chunks that are likely to hold the picks of an LTTB that has just been started. */
TC_MUST_CHECK tc_status tc_prefetch_lttb_picks(const tc_sampler *sampler,
                                               const tc_sampler_scratch *scratch,
                                               const tc_prefetcher *prefetcher, tc_error *err);
