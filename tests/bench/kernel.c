/* Times the exact LTTB kernel on one core, on points in memory, beside two rounded ones.
 *
 *   bench-kernel [POINTS [N [RUNS]]]
 *
 * Prints JSON: medians of interleaved runs, in milliseconds of processor time. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "sample/sampler.h"

#define MAX_RUNS 99

typedef struct {
    size_t points, target;
    int64_t *times;
    double *values;
    tc_pick *picks;
} workload;

static size_t bucket_start(const workload *work, size_t bucket)
{
    return TC_MIN(1 + bucket * (work->points - 2) / (work->target - 2), work->points);
}

/* LTTB as it is usually written. */
static void run_plain(const workload *work)
{
    const int64_t *times = work->times;
    const double *values = work->values;
    size_t anchor = 0;
    for (size_t bucket = 0; bucket + 2 < work->target; bucket++) {
        const size_t middle = bucket_start(work, bucket + 1), end = bucket_start(work, bucket + 2);
        double run = 0, rise = 0, largest = -1;
        for (size_t i = middle; i < end; i++) {
            run += (double)(times[i] - times[anchor]);
            rise += values[i] - values[anchor];
        }
        size_t best = 0;
        for (size_t i = bucket_start(work, bucket); i < middle; i++) {
            const double area = fabs(run * (values[i] - values[anchor]) -
                                     (double)(times[i] - times[anchor]) * rise);
            if (area > largest) {
                largest = area;
                best = i;
            }
        }
        work->picks[bucket + 1].row = anchor = best;
    }
}

static tc_points points_from(const workload *work, size_t first, size_t end)
{
    return (tc_points){work->times + first, work->values + first,
                       TC_MIN(end - first, TC_POINTS_MAX)};
}

/* The same two passes in the product's vector loops, trusting the rounded areas. */
static void run_rounded_vector(const workload *work)
{
    const tc_kernel *kernel = tc_kernel_for(tc_isa_active());
    size_t anchor = 0;
    for (size_t bucket = 0; bucket + 2 < work->target; bucket++) {
        const size_t middle = bucket_start(work, bucket + 1), end = bucket_start(work, bucket + 2);
        const int64_t start = work->times[anchor];
        tc_area_form form = {.level = work->values[anchor]};
        for (size_t i = middle; i < end; i += TC_POINTS_MAX) {
            const tc_points points = points_from(work, i, end);
            tc_summary part;
            kernel->summarize(&points, &part);
            form.run += (double)(uint64_t)part.time_sum +
                        (double)part.count * (double)(part.first_time - start);
            form.rise += part.sum + (double)part.count * (part.base - form.level);
        }
        double largest = -1;
        for (size_t i = bucket_start(work, bucket); i < middle; i += TC_POINTS_MAX) {
            const tc_points points = points_from(work, i, middle);
            form.offset = form.rise * (double)(work->times[i] - start);
            const double area = kernel->find_leaders(&points, &form).best;
            if (area > largest) {
                largest = area;
                anchor = i + tc_leader_index(area);
            }
        }
        work->picks[bucket + 1].row = anchor;
    }
}

static void stop(const char *message)
{
    fprintf(stderr, "error: %s\n", message);
    exit(EXIT_FAILURE);
}

static void run_exact(const workload *work)
{
    tc_error err;
    tc_context context = {.threads = 1};
    if (tc_memory_create(NULL, 0, &context.memory, &err) != TC_OK)
        stop(err.message);
    tc_series series = {.rows = work->points,
                        .span = {0,
                                 work->points,
                                 {TC_TYPE(TIMESTAMP), work->times, NULL},
                                 {TC_TYPE(DOUBLE), work->values, NULL}}};
    tc_sampler_scratch scratch = {.context = &context,
                                  .kernel = tc_kernel_for(tc_isa_active()),
                                  .lanes = (tc_series *[]){&series},
                                  .lane_count = 1};
    const tc_windows windows = {.cut = TC_CUT_TARGET, .count = (int64_t)work->target, .scale = 1};
    tc_picks picks = {work->picks, 0, work->target + TC_PICKS_STEP};
    tc_sampler sampler;
    if (tc_lttb.start(&sampler, &windows, &series, &err) != TC_OK ||
        tc_lttb.resume(&sampler, &scratch, &picks, &err) != TC_OK)
        stop(err.message);
    if (picks.count != work->target)
        stop("the exact kernel gave the wrong number of points");
    tc_sampler_scratch_release(&scratch);
    tc_memory_destroy(context.memory);
}

static double scramble(size_t index)
{
    uint64_t bits = (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return (double)(int64_t)((bits ^ bits >> 29) >> 11) * 0x1p-53;
}

typedef enum {
    NOISE,
    WALK,
    SINE,
    FLAT,
    STEPS,
    WHOLE_RAMP,
    DECIMAL_RAMP,
    SHAPES,
} shape;

static const char *const shape_names[SHAPES] = {"noise", "walk",       "sine",        "flat",
                                                "steps", "whole_ramp", "decimal_ramp"};

static void draw(shape kind, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (kind == NOISE)
            values[i] = scramble(i);
        else if (kind == WALK)
            values[i] = (i ? values[i - 1] : 0) + scramble(i) - 0.5;
        else if (kind == SINE)
            values[i] = sin((double)i * 200 / (double)count);
        else if (kind == FLAT)
            values[i] = 20.1;
        else if (kind == STEPS)
            values[i] = 20.1 + floor(4 * scramble(i / (count / 700 + 1))) / 10;
        else
            values[i] = kind == WHOLE_RAMP ? (double)i : (double)i / 10;
    }
}

static double milliseconds(void (*run)(const workload *), const workload *work)
{
    const clock_t start = clock();
    run(work);
    return (double)(clock() - start) * 1000 / CLOCKS_PER_SEC;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, compare_doubles);
    return samples[count / 2];
}

/* Every run of a shape stands beside one of the exact kernel on noise. */
static void report(shape kind, const workload *work, const workload *noise, size_t runs)
{
    double exact[MAX_RUNS], plain[MAX_RUNS], vector[MAX_RUNS], on_noise[MAX_RUNS];
    for (size_t i = 0; i < runs; i++) {
        on_noise[i] = milliseconds(run_exact, noise);
        plain[i] = milliseconds(run_plain, work);
        vector[i] = milliseconds(run_rounded_vector, work);
        exact[i] = milliseconds(run_exact, work);
    }
    const double own = median(exact, runs);
    printf("  \"%s\": {\"exact_ms\": %.1f, \"plain_ms\": %.1f, \"rounded_vector_ms\": %.1f, "
           "\"speedup_over_plain\": %.2f, \"speedup_over_rounded_vector\": %.2f, "
           "\"cost_over_noise\": %.2f}%s\n",
           shape_names[kind], own, median(plain, runs), median(vector, runs),
           median(plain, runs) / own, median(vector, runs) / own, own / median(on_noise, runs),
           kind + 1 < SHAPES ? "," : "");
}

static void *allocate(size_t count, size_t size)
{
    void *block = calloc(count, size);
    if (!block)
        stop("out of memory");
    return block;
}

int main(int argc, char **argv)
{
    workload work = {.points = argc > 1 ? strtoull(argv[1], NULL, 10) : 50000000,
                     .target = argc > 2 ? strtoull(argv[2], NULL, 10) : 1000};
    const size_t runs = argc > 3 ? strtoull(argv[3], NULL, 10) : 5;
    if (work.target < 3 || work.points <= work.target || runs < 1 || runs > MAX_RUNS)
        stop("usage: bench-kernel [POINTS [N [RUNS]]], with 3 <= N < POINTS and RUNS from 1 to 99");
    work.times = allocate(work.points, sizeof *work.times);
    work.values = allocate(work.points, sizeof *work.values);
    work.picks = allocate(work.target + TC_PICKS_STEP, sizeof *work.picks);
    workload noise = work;
    noise.values = allocate(work.points, sizeof *noise.values);
    draw(NOISE, noise.values, work.points);
    for (size_t i = 0; i < work.points; i++)
        work.times[i] = INT64_C(1767225600000000) + (int64_t)i * 1000;

    printf("{\"points\": %zu, \"n\": %zu, \"runs\": %zu, \"isa\": \"%s\", \"shapes\": {\n",
           work.points, work.target, runs, tc_isa_name(tc_isa_active()));
    for (shape kind = NOISE; kind < SHAPES; kind++) {
        draw(kind, work.values, work.points);
        report(kind, &work, &noise, runs);
    }
    printf("}}\n");
    free(work.times);
    free(work.values);
    free(work.picks);
    free(noise.values);
    return EXIT_SUCCESS;
}
