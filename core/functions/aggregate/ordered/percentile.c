/* percentile_cont, percentile_disc, median and mode, which are exact.
 *
 * A percentile needs only one or two values. Where the type has exact ranks they are found by radix
 * selection: count the ranks by their highest digit that varies, keep those of the digit that holds
 * the wanted place, and repeat. That takes linear time whatever the values are. In a large
 * group a sample first narrows the search, so that most values are looked at once. */
#include <math.h>

#include "functions/aggregate/ordered/rows.h"
#include "functions/scalar/compare.h"

#define DIGIT_BITS 11
#define SAMPLE_SIZE 512
/* More than three standard deviations of a place in the sample. */
#define SAMPLE_MARGIN 36
#define LEAST_SAMPLED 4096

enum {
    DISCRETE,
    CONTINUOUS,
    MEDIAN
};

/* A place among the sorted values: `weight` of the way from one of them to the next. */
typedef struct {
    uint64_t row;
    double weight;
} position;

static position find_position(const tc_aggregate_call *call, uint64_t count)
{
    const int variant = call->function->variant;
    if (variant == DISCRETE)
        return (position){(uint64_t)fmax(ceil(call->fraction * (double)count), 1) - 1, 0};
    const double place = (variant == MEDIAN ? 0.5 : call->fraction) * (double)(count - 1);
    return (position){(uint64_t)place, place - floor(place)};
}

/* PostgreSQL's formula, except where the difference overflows or is not a number. */
static double interpolate(double low, double high, double weight)
{
    return isfinite(high - low) ? low + weight * (high - low) : low * (1 - weight) + high * weight;
}

/* Moves *out the part `weight` of the way to the next value. */
static void finish_value(tc_value *out, const tc_value *next, double weight)
{
    if (weight > 0 && out->type.id == TC_TYPE_DOUBLE)
        out->as.float64 = interpolate(out->as.float64, next->as.float64, weight);
    else if (weight > 0)
        out->as.int64 = (int64_t)(out->as.int64 +
                                  (__int128_t)rint(weight * (double)((__int128_t)next->as.int64 -
                                                                     out->as.int64)));
    /* NaNs tie, so any of them may have been picked. */
    if (out->type.id == TC_TYPE_DOUBLE && isnan(out->as.float64))
        out->as.float64 = NAN;
    if (out->type.id == TC_TYPE_REAL && isnan(out->as.real))
        out->as.real = NAN;
}

static tc_status copy_value(const tc_sorted_rows *rows, uint64_t row, tc_pool *scratch,
                            tc_value *out, tc_error *err)
{
    const tc_batch *batch;
    uint64_t first;
    TC_TRY(rows->read(rows->self, row, &batch, &first, err));
    *out = tc_value_at(batch->columns, row - first);
    return tc_type_is_variable(out->type)
               ? tc_strings_keep(&out->as.string, 1, &scratch->arena, err)
               : TC_OK;
}

static tc_status pick_sorted(const tc_aggregate_call *call, const tc_sorted_rows *rows,
                             tc_pool *scratch, tc_value *out, tc_error *err)
{
    const position at = find_position(call, rows->count);
    tc_value next;
    TC_TRY(copy_value(rows, at.row, scratch, out, err));
    TC_TRY(copy_value(rows, at.row + (at.weight > 0), scratch, &next, err));
    finish_value(out, &next, at.weight);
    return TC_OK;
}

/* Gives the ranks that sorting would put at `row` and after it. Overwrites the array. */
static void select_ranks(uint64_t *ranks, size_t count, size_t row, uint64_t out[2])
{
    out[1] = UINT64_MAX;
    for (;;) {
        uint64_t least = UINT64_MAX, greatest = 0;
        for (size_t i = 0; i < count; i++) {
            least = TC_MIN(least, ranks[i]);
            greatest = TC_MAX(greatest, ranks[i]);
        }
        if (least == greatest) {
            out[0] = least;
            out[1] = row + 1 < count ? least : out[1];
            return;
        }
        const int bits = TC_MIN(DIGIT_BITS, 64 - __builtin_clzll(count));
        const int shift = TC_MAX(64 - __builtin_clzll(greatest - least) - bits, 0);
        size_t counts[1 << DIGIT_BITS], digit = 0, kept = 0;
        memset(counts, 0, sizeof *counts << bits);
        for (size_t i = 0; i < count; i++)
            counts[(ranks[i] - least) >> shift]++;
        for (; row >= counts[digit]; digit++)
            row -= counts[digit];
        for (size_t i = 0; row + 1 == counts[digit] && i < count; i++)
            out[1] = TC_MIN(out[1], (ranks[i] - least) >> shift > digit ? ranks[i] : UINT64_MAX);
        for (size_t i = 0; i < count; i++) {
            ranks[kept] = ranks[i];
            kept += (ranks[i] - least) >> shift == digit;
        }
        count = kept;
    }
}

/* Writes the ranks of a block's values, in the call's direction. Returns their number. */
static size_t rank_block(const tc_aggregate_call *call, tc_row_block block, uint64_t *ranks)
{
    const tc_type_info *type = tc_type_of(call->types[0]);
    const size_t count = block.length / type->width;
    type->rank(block.bytes, count, ranks);
    for (size_t i = 0; call->arguments->descending && i < count; i++)
        ranks[i] = ~ranks[i];
    return count;
}

/* Ranks that very likely enclose the wanted ones, from an even sample of each block. */
static void guess_range(const tc_aggregate_call *call, const tc_row_state *state, uint64_t row,
                        uint64_t range[2])
{
    const uint32_t width = (uint32_t)tc_type_of(call->types[0])->width;
    const size_t step = state->count / SAMPLE_SIZE * width;
    uint64_t sample[SAMPLE_SIZE], copy[SAMPLE_SIZE], found[2];
    for (size_t piece = 0, count = 0, at = 0; count < SAMPLE_SIZE; piece++) {
        const tc_row_block block = tc_row_state_piece(state, piece);
        for (; at < block.length && count < SAMPLE_SIZE; at += step)
            count += rank_block(call, (tc_row_block){block.bytes + at, width, 0}, sample + count);
        at -= block.length;
    }
    const size_t place = row * SAMPLE_SIZE / state->count;
    memcpy(copy, sample, sizeof copy);
    if (place >= SAMPLE_MARGIN) {
        select_ranks(copy, SAMPLE_SIZE, place - SAMPLE_MARGIN, found);
        range[0] = found[0];
    }
    if (place + SAMPLE_MARGIN < SAMPLE_SIZE) {
        select_ranks(sample, SAMPLE_SIZE, place + SAMPLE_MARGIN, found);
        range[1] = found[0];
    }
}

/* Selects among the ranks within the range. False if the wanted ones lie outside it. */
static bool select_within(const tc_aggregate_call *call, const tc_row_state *state, position at,
                          const uint64_t range[2], uint64_t *ranks, uint64_t found[2])
{
    const uint64_t low = range[0], span = range[1] - low;
    size_t kept = 0, below = 0;
    for (size_t piece = 0; piece < tc_row_state_pieces(state); piece++) {
        const size_t end = kept + rank_block(call, tc_row_state_piece(state, piece), ranks + kept);
        for (size_t i = kept; i < end; i++) {
            const uint64_t rank = ranks[kept] = ranks[i];
            below += rank < low;
            kept += rank - low <= span;
        }
    }
    if (at.row < below || at.row + (at.weight > 0) >= below + kept)
        return false;
    select_ranks(ranks, kept, at.row - below, found);
    return true;
}

static tc_status finish_percentile(const tc_aggregate_call *call, const void *self,
                                   tc_pool *scratch, tc_value *out, tc_error *err)
{
    const tc_row_state *state = self;
    if (call->kind != &tc_selected_rows_state || state->count == 0)
        return tc_row_state_finish(call, state, pick_sorted, scratch, out, err);
    uint64_t *ranks = tc_alloc(scratch->arena.memory, state->count, sizeof *ranks, err);
    if (!ranks)
        return TC_ERR_MEMORY;
    const position at = find_position(call, state->count);
    const uint64_t all[2] = {0, UINT64_MAX}, turn = call->arguments->descending ? UINT64_MAX : 0;
    uint64_t likely[2] = {0, UINT64_MAX}, found[2] = {0};
    if (state->count >= LEAST_SAMPLED)
        guess_range(call, state, at.row, likely);
    if (!select_within(call, state, at, likely, ranks, found))
        select_within(call, state, at, all, ranks, found);
    tc_free(ranks);
    out->is_null = false;
    tc_value next = *out;
    tc_type_unrank(out->type, found[0] ^ turn, &out->as);
    tc_type_unrank(out->type, found[at.weight > 0] ^ turn, &next.as);
    finish_value(out, &next, at.weight);
    return TC_OK;
}

/* Of values that are equally frequent, the first. */
static tc_status find_mode(const tc_aggregate_call *call, const tc_sorted_rows *rows,
                           tc_pool *scratch, tc_value *out, tc_error *err)
{
    uint64_t start = 0, best_start = 0, best_length = 0;
    tc_pool held = {.arena.memory = scratch->arena.memory};
    tc_status status = TC_OK;
    for (uint64_t row = 0, first; row < rows->count && status == TC_OK;) {
        const tc_batch *batch;
        tc_value before; /* the last of the batch before */
        tc_pool_clear(&held);
        if ((status = copy_value(rows, row - (row > 0), &held, &before, err)) != TC_OK ||
            (status = rows->read(rows->self, row, &batch, &first, err)) != TC_OK)
            break;
        for (const void *last = &before.as; row < first + batch->rows; row++) {
            const void *value = tc_vector_at(batch->columns, row - first);
            if (tc_compare_values(call->types[0], last, value) != 0)
                start = row;
            if (row + 1 - start > best_length) {
                best_length = row + 1 - start;
                best_start = start;
            }
            last = value;
        }
    }
    tc_arena_release(&held.arena);
    TC_TRY(status);
    TC_TRY(copy_value(rows, best_start, scratch, out, err));
    finish_value(out, out, 0);
    return TC_OK;
}

static tc_status finish_mode(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                             tc_value *out, tc_error *err)
{
    return tc_row_state_finish(call, state, find_mode, scratch, out, err);
}

static bool resolve_mode(tc_aggregate_call *call)
{
    if (call->argument_count != 1)
        return false;
    call->kind = &tc_sorted_rows_state;
    call->result = call->types[0];
    return true;
}

static bool resolve_discrete(tc_aggregate_call *call)
{
    if (!resolve_mode(call))
        return false;
    if (tc_type_of(call->result)->has_exact_ranks)
        call->kind = &tc_selected_rows_state;
    return call->fraction >= 0 && call->fraction <= 1;
}

static bool resolve_continuous(tc_aggregate_call *call)
{
    if (call->argument_count != 1)
        return false;
    if (tc_type_is_number(call->types[0]) || call->types[0].id == TC_TYPE_NULL)
        call->types[0] = TC_TYPE(DOUBLE);
    if (call->types[0].id == TC_TYPE_DATE)
        call->types[0] = TC_TYPE(TIMESTAMP);
    return resolve_discrete(call) && (call->result.id == TC_TYPE_DOUBLE ||
                                      tc_type_of(call->result)->family == TC_FAMILY_TIME);
}

const tc_aggregate tc_percentile_aggregates[] = {
    {"percentile_cont", "a number or a time", resolve_continuous, finish_percentile,
     .variant = CONTINUOUS, .takes_fraction = true},
    {"percentile_disc", "one value", resolve_discrete, finish_percentile, .variant = DISCRETE,
     .takes_fraction = true},
    {"median", "a number or a time", resolve_continuous, finish_percentile, .variant = MEDIAN},
    {"mode", "one value", resolve_mode, .finish = finish_mode},
    {0},
};
