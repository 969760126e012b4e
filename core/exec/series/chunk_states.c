/* The byte forms are those of count.c, sum.c and min_max.c in functions/aggregate. */
#include "exec/series/chunk_states.h"

#include "data/numeric/exact_sum.h"
#include "functions/aggregate/accumulator.h"

bool tc_chunk_stats_answer(const tc_chunk_stats *stats, const tc_aggregate_call *call)
{
    return stats->flags & TC_CHUNK_HAS_STATS &&
           (call->kind->tag == TC_STATE_COUNT || stats->finite == stats->points);
}

static uint64_t count_values(const tc_chunk *chunks, const tc_chunk_stats *stats, size_t count)
{
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += stats ? stats[i].points : chunks[i].rows;
    return total;
}

static tc_status add_multiple(tc_accumulator *sum, double value, uint32_t times, tc_pool *heap,
                              tc_error *err)
{
    const tc_dyadic term = tc_dyadic_of(value);
    return tc_accumulator_add_any(sum, (__int128_t)term.mantissa * times, term.exponent, heap, err);
}

static tc_status save_sum(const tc_chunk_stats *stats, size_t count, tc_pool *heap, tc_buffer *out,
                          tc_error *err)
{
    tc_accumulator sum = {0};
    for (size_t i = 0; i < count; i++) {
        TC_TRY(add_multiple(&sum, stats[i].low, stats[i].finite, heap, err));
        TC_TRY(add_multiple(&sum, stats[i].sum, 1, heap, err));
        TC_TRY(add_multiple(&sum, stats[i].rest, 1, heap, err));
    }
    tc_state_put_number(out, 0); /* no NaN and no infinity */
    tc_accumulator_save(&sum, 1, out);
    return TC_OK;
}

/* A narrower type takes the low bytes. */
static tc_value integer_value(tc_type type, __int128_t integer)
{
    tc_value value = {.type = type};
    memcpy(&value.as, &integer, sizeof integer);
    return value;
}

static tc_value find_extreme(tc_type type, bool is_least, const tc_chunk_stats *stats, size_t count)
{
    const tc_type_info *doubles = tc_type_of(TC_TYPE(DOUBLE));
    const double *best = NULL;
    for (size_t i = 0; i < count; i++) {
        const double *own = is_least ? &stats[i].low : &stats[i].high;
        if (stats[i].finite > 0 && (!best || (doubles->compare(own, best) < 0) == is_least))
            best = own;
    }
    if (!best)
        return (tc_value){.type = type, .is_null = true};
    if (type.id == TC_TYPE_DOUBLE)
        return (tc_value){type, .as.float64 = *best};
    if (type.id == TC_TYPE_REAL)
        return (tc_value){type, .as.real = (float)*best};
    /* Only a damaged file has larger integers in its statistics. */
    return integer_value(type, (int64_t)fmax(fmin(*best, 0x1p53), -0x1p53));
}

tc_status tc_chunks_save_state(const tc_aggregate_call *call, const tc_chunk *chunks,
                               const tc_chunk_stats *stats, size_t count, tc_buffer *out,
                               tc_error *err)
{
    const tc_state_tag tag = call->kind->tag;
    tc_state_put_number(out, tag);
    if (tag == TC_STATE_LEAST || tag == TC_STATE_GREATEST) {
        const bool is_least = tag == TC_STATE_LEAST;
        const tc_value value =
            stats ? find_extreme(call->types[0], is_least, stats, count)
                  : integer_value(call->types[0],
                                  is_least ? chunks->first_time : chunks[count - 1].last_time);
        const tc_vector cell = tc_value_vector(&value);
        tc_state_put_value(out, &cell, 0);
        return TC_OK;
    }
    tc_state_put_number(out, count_values(chunks, stats, count));
    if (tag == TC_STATE_COUNT || !stats)
        return TC_OK;
    tc_pool heap = {.arena.memory = out->memory};
    const tc_status status = save_sum(stats, count, &heap, out, err);
    tc_arena_release(&heap.arena);
    return status;
}
