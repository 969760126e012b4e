/* LTTB and M4 over the host's arrays. */
#include <inttypes.h>

#include "api/call.h"
#include "sample/sampler.h"

#define PICKS_AT_ONCE 1024

typedef struct {
    const tc_sampling_method *method;
    tc_cut cut;
    const char *parameter;
    size_t least;
} sampling_kind;

static const sampling_kind lttb = {&tc_lttb, TC_CUT_TARGET, "n", 3};
static const sampling_kind m4 = {&tc_m4, TC_CUT_WIDTH, "width", 1};

static tc_status check_order(const int64_t *times, size_t count, tc_error *err)
{
    for (size_t i = 1; i < count; i++) {
        if (times[i] < times[i - 1]) {
            tc_error_set(err, TC_ERR_DATA, "the times fall from %" PRId64 " to %" PRId64,
                         times[i - 1], times[i]);
            tc_error_place(err, "index %zu", i);
            tc_error_hint(err, "sort the points by time, or use SQL, which takes any order");
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

static tc_status collect(const tc_sampling_method *method, const tc_windows *windows,
                         tc_sampler_scratch *scratch, size_t *picks, size_t *pick_count,
                         tc_error *err)
{
    tc_sampler sampler;
    tc_pick room[PICKS_AT_ONCE];
    size_t count = 0;
    TC_TRY(method->start(&sampler, windows, scratch->lanes[0], err));
    while (!sampler.is_done) {
        tc_picks some = {room, 0, TC_COUNT(room)};
        TC_TRY(method->resume(&sampler, scratch, &some, err));
        for (size_t i = 0; i < some.count; i++)
            picks[count++] = (size_t)room[i].row;
    }
    *pick_count = count;
    return TC_OK;
}

static tc_status sample(const sampling_kind *kind, const int64_t *times, const double *values,
                        size_t count, size_t target, size_t *picks, size_t *pick_count,
                        tc_error *err)
{
    TC_NEEDS(pick_count, err);
    *pick_count = 0;
    if (target < kind->least || target > INT64_MAX)
        return tc_fail(err, TC_ERR_USAGE, "%s must be at least %zu, and below 2^63",
                       kind->parameter, kind->least);
    if (count == 0)
        return TC_OK;
    TC_NEEDS(times, err);
    TC_NEEDS(values, err);
    TC_NEEDS(picks, err);
    TC_TRY(check_order(times, count, err));

    tc_context context = {.threads = 1};
    TC_TRY(tc_memory_create(NULL, SIZE_MAX, &context.memory, err));
    tc_series series = {.rows = count,
                        .span = {.end = count,
                                 .times = {TC_TYPE(INT64), (void *)times, NULL},
                                 .values = {TC_TYPE(DOUBLE), (void *)values, NULL}}};
    tc_sampler_scratch scratch = {&context, tc_kernel_for(tc_isa_active()),
                                  (tc_series *[]){&series}, .lane_count = 1};
    const tc_windows windows = {kind->cut, (int64_t)target, .scale = 1};
    const tc_status status = collect(kind->method, &windows, &scratch, picks, pick_count, err);
    tc_sampler_scratch_release(&scratch);
    tc_memory_destroy(context.memory);
    return status;
}

tercet_status tercet_lttb(const int64_t *times, const double *values, size_t count, size_t n,
                          size_t *picks, size_t *pick_count, tercet_error *error)
{
    tc_api_call call;
    tc_api_begin(&call);
    return tc_api_end(&call, sample(&lttb, times, values, count, n, picks, pick_count, &call.err),
                      error);
}

tercet_status tercet_m4(const int64_t *times, const double *values, size_t count, size_t width,
                        size_t *picks, size_t *pick_count, tercet_error *error)
{
    tc_api_call call;
    tc_api_begin(&call);
    return tc_api_end(&call, sample(&m4, times, values, count, width, picks, pick_count, &call.err),
                      error);
}
