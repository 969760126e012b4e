/* percentile_agg, rollup and approx_percentile: a DDSketch (Masson, Rim and Lee, 2019).
 *
 * The sketch counts values in buckets whose width grows with their size. Each octave, from one
 * power of two to the next, has 64 equal buckets, so a bucket's middle is within 1/128 of all its
 * values. A value's bucket comes from its bits, with no logarithm, and buckets are never collapsed.
 * So the counts are the same on any processor and for any order of adding and merging.
 *
 * Buckets are numbered in the order of their values. Zero has the number 2100 * 64. The value
 * (1 + f) * 2^e, with f in [0, 1), lies (e + 1075) * 64 + floor(f * 64) from there, above or below.
 * The infinities count as 2^1024, and NaN follows Infinity.
 *
 * The byte form is nothing before the first value. Then it is the least and the greatest value, 8
 * bytes each, and for each bucket that is not empty two numbers: how far it lies beyond the one
 * before (at first, beyond 0), and its count. A PERCENTILE_SKETCH (data/sketch/summary.h) holds the
 * same. */
#include <math.h>

#include "data/numeric/exact_sum.h"
#include "data/sketch/summary.h"
#include "functions/aggregate/state.h"
#include "functions/rowwise.h"

#define OCTAVE_BITS 6
#define OCTAVE (1 << OCTAVE_BITS)
#define ZERO_BUCKET (2100 * OCTAVE)
#define EXPONENT_BIAS 1075
#define INFINITE ((1024 + EXPONENT_BIAS) * OCTAVE)
#define NAN_BUCKET (ZERO_BUCKET + INFINITE + 1)
#define SKETCH TC_TYPE(PERCENTILE_SKETCH)

typedef struct {
    int number;
    uint64_t *counts;
} octave;

typedef struct {
    octave *octaves; /* in order */
    size_t octave_count;
    int64_t count;
    double least, greatest; /* NaN is the greatest of all */
} percentile_sketch;

static inline int bucket_of(double value)
{
    if (!isfinite(value))
        return isnan(value) ? NAN_BUCKET : ZERO_BUCKET + (value > 0 ? INFINITE : -INFINITE);
    if (value == 0)
        return ZERO_BUCKET;
    const tc_dyadic size = tc_dyadic_of(fabs(value));
    const int zeros = __builtin_clzll((uint64_t)size.mantissa);
    const int distance = (size.exponent + 63 - zeros + EXPONENT_BIAS) * OCTAVE +
                         (int)((uint64_t)size.mantissa << zeros << 1 >> (64 - OCTAVE_BITS));
    return ZERO_BUCKET + (value > 0 ? distance : -distance);
}

static double middle_of(int bucket)
{
    if (bucket == NAN_BUCKET || bucket == ZERO_BUCKET)
        return bucket == NAN_BUCKET ? (double)NAN : 0;
    const int distance = TC_MAX(bucket - ZERO_BUCKET, ZERO_BUCKET - bucket);
    /* Ties go down. Where doubles are as sparse as buckets, only the lower edge lies inside. */
    const double middle = nextafter(1 + (distance % OCTAVE + 0.5) / OCTAVE, 0);
    const int exponent = distance / OCTAVE - EXPONENT_BIAS;
    const bool is_sparse = exponent <= TC_LEAST_EXPONENT + OCTAVE_BITS;
    const double size = ldexp(is_sparse ? middle : nextafter(middle, 2), exponent);
    return bucket > ZERO_BUCKET ? size : -size;
}

static tc_status insert_octave(percentile_sketch *sketch, size_t at, int number, tc_pool *heap,
                               tc_error *err)
{
    const size_t bytes = sketch->octave_count * sizeof(octave);
    uint64_t *counts = tc_arena_alloc(&heap->arena, OCTAVE, sizeof *counts, err);
    if (!counts)
        return TC_ERR_MEMORY;
    if (bytes == 0 || bytes == tc_pool_fit(bytes)) {
        octave *room = tc_pool_take(heap, tc_pool_fit(bytes + sizeof(octave)), err);
        if (!room)
            return TC_ERR_MEMORY;
        if (bytes > 0)
            memcpy(room, sketch->octaves, bytes);
        tc_pool_give(heap, sketch->octaves, bytes);
        sketch->octaves = room;
    }
    memmove(sketch->octaves + at + 1, sketch->octaves + at, bytes - at * sizeof(octave));
    sketch->octaves[at] = (octave){number, counts};
    sketch->octave_count++;
    return TC_OK;
}

static inline tc_status add_count(percentile_sketch *sketch, int bucket, uint64_t count,
                                  tc_pool *heap, tc_error *err)
{
    const int number = bucket >> OCTAVE_BITS;
    size_t low = 0;
    for (size_t high = sketch->octave_count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (sketch->octaves[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == sketch->octave_count || sketch->octaves[low].number != number)
        TC_TRY(insert_octave(sketch, low, number, heap, err));
    sketch->octaves[low].counts[bucket & (OCTAVE - 1)] += count;
    return TC_OK;
}

/* Call it before counting the value. Zero and NaN are each kept with one pattern of bits. */
static inline void widen(percentile_sketch *sketch, double value)
{
    value = isnan(value) ? (double)NAN : value + 0.0;
    if (sketch->count == 0 || isnan(sketch->least) || value < sketch->least)
        sketch->least = value;
    if (sketch->count == 0 || isnan(value) || value > sketch->greatest)
        sketch->greatest = value;
}

static tc_status add_values(const tc_update *given, tc_error *err)
{
    const tc_update update = *given;
    const double *values = update.arguments->values;
    for (size_t row = 0; row < update.rows; row++) {
        percentile_sketch *sketch = tc_update_state(&update, row);
        widen(sketch, values[row]);
        sketch->count++;
        TC_TRY(add_count(sketch, bucket_of(values[row]), 1, update.heap, err));
    }
    return TC_OK;
}

static void save_sketch(const tc_aggregate_call *call, const void *state, tc_buffer *out)
{
    (void)call;
    const percentile_sketch *sketch = state;
    if (sketch->count > 0)
        tc_buffer_append(out, (const double[]){sketch->least, sketch->greatest},
                         2 * sizeof(double));
    int before = 0;
    for (size_t i = 0; i < sketch->octave_count; i++) {
        const octave *own = &sketch->octaves[i];
        for (int place = 0; place < OCTAVE; place++) {
            if (own->counts[place] == 0)
                continue;
            tc_state_put_number(out, (uint64_t)(own->number * OCTAVE + place - before));
            tc_state_put_number(out, own->counts[place]);
            before = own->number * OCTAVE + place;
        }
    }
}

static void take_ends(tc_state_reader *in, double ends[2])
{
    const uint8_t *bytes = tc_state_take_bytes(in, 2 * sizeof(double));
    ends[0] = ends[1] = 0;
    if (bytes)
        memcpy(ends, bytes, 2 * sizeof(double));
}

/* Moves *bucket to the next one and adds its count to *total. Returns the count; 0 on failure. */
static uint64_t take_bucket(tc_state_reader *in, int *bucket, int64_t *total)
{
    const uint64_t step = tc_state_take_number(in);
    const int64_t before = *total;
    tc_state_take_count(in, total);
    in->failed |= step == 0 || step > (uint64_t)(NAN_BUCKET - *bucket) || *total == before;
    if (in->failed)
        return 0;
    *bucket += (int)step;
    return (uint64_t)(*total - before);
}

static tc_status merge_sketch(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                              tc_pool *heap, tc_error *err)
{
    (void)call;
    percentile_sketch *sketch = state;
    if (in->at == in->end)
        return TC_OK;
    double ends[2];
    int bucket = 0;
    take_ends(in, ends);
    widen(sketch, ends[0]);
    do {
        const uint64_t count = take_bucket(in, &bucket, &sketch->count);
        if (count > 0)
            TC_TRY(add_count(sketch, bucket, count, heap, err));
    } while (in->at < in->end && !in->failed);
    widen(sketch, ends[1]);
    return TC_OK;
}

static tc_status add_sketches(const tc_update *update, tc_error *err)
{
    for (size_t row = 0; row < update->rows; row++) {
        tc_state_reader in = {0};
        TC_TRY(tc_summary_open(SKETCH, tc_vector_at(update->arguments, row), &in.at, &in.end, err));
        TC_TRY(merge_sketch(update->call, tc_update_state(update, row), &in, update->heap, err));
        if (in.failed)
            return tc_fail_summary(SKETCH, err);
    }
    return TC_OK;
}

static bool resolve_adding(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {
        TC_STATE_PERCENTILES, sizeof(percentile_sketch), false, add_values, save_sketch,
        merge_sketch};
    if (call->argument_count != 1 ||
        !(tc_type_is_number(call->types[0]) || call->types[0].id == TC_TYPE_NULL))
        return false;
    call->kind = &kind;
    call->types[0] = TC_TYPE(DOUBLE);
    call->result = SKETCH;
    return true;
}

static bool resolve_uniting(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {
        TC_STATE_PERCENTILES, sizeof(percentile_sketch), false, add_sketches, save_sketch,
        merge_sketch};
    /* A file holds them as text. */
    if (call->argument_count != 1 ||
        (call->types[0].id != TC_TYPE_PERCENTILE_SKETCH && call->types[0].id != TC_TYPE_STRING &&
         call->types[0].id != TC_TYPE_NULL))
        return false;
    call->kind = &kind;
    call->result = call->types[0] = SKETCH;
    return true;
}

static tc_status finish_sketch(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                               tc_value *out, tc_error *err)
{
    out->is_null = ((const percentile_sketch *)state)->count == 0;
    if (out->is_null)
        return TC_OK;
    tc_buffer form = {.memory = scratch->arena.memory};
    tc_summary_begin(SKETCH, &form);
    save_sketch(call, state, &form);
    const tc_status status = tc_type_keep(SKETCH, &form, &scratch->arena, &out->as.string, err);
    tc_buffer_release(&form);
    return status;
}

const tc_aggregate tc_percentile_sketch_aggregates[] = {
    {"percentile_agg", "a number", resolve_adding, .finish = finish_sketch},
    {"rollup", "a PERCENTILE_SKETCH", resolve_uniting, .finish = finish_sketch},
    {0},
};

/* Estimates the value that percentile_disc gives. The least and the greatest are exact. */
TC_ROWWISE(estimate)
{
    const double fraction = TC_ARGUMENT(call, 0, double, row);
    TC_TRY(tc_check_fraction(fraction, err));
    tc_state_reader in = {0};
    TC_TRY(tc_summary_open(SKETCH, tc_cell_argument(call, 1, row), &in.at, &in.end, err));
    double ends[2];
    take_ends(&in, ends);
    tc_state_reader again = in;
    int64_t total = 0, passed = 0;
    int bucket = 0;
    do
        take_bucket(&in, &bucket, &total);
    while (in.at < in.end && !in.failed);
    if (in.failed)
        return tc_fail_summary(SKETCH, err);

    const double place = fmax(ceil(fraction * (double)total), 1);
    for (bucket = 0; (double)passed < place;)
        take_bucket(&again, &bucket, &passed);
    const double middle = middle_of(bucket);
    TC_RESULT(call, double, row) = place == 1 || middle < ends[0]               ? ends[0]
                                   : place == (double)total || middle > ends[1] ? ends[1]
                                                                                : middle;
    return TC_OK;
}

const tc_function tc_percentile_sketch_functions[] = {
    {"approx_percentile",
     TC_TYPE_DOUBLE,
     {TC_TYPE_DOUBLE, TC_TYPE_PERCENTILE_SKETCH},
     TC_CAN_FAIL,
     .kernel = estimate},
    {0},
};
