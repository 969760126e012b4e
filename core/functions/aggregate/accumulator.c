#include "functions/aggregate/accumulator.h"

/* Bits left free below a term, so that smaller ones seldom move the exponent again. */
#define SLACK 16
/* In bytes. The terms of any sum of squares lie within it, with a limb to spare for carries. */
#define LOWEST_SCALE (-8 * (TC_BIG_REACH - 1))
#define HIGHEST_SCALE (8 * (TC_BIG_REACH - 1))

/* False, changing nothing, if the result would not fit. */
static bool shift_left(__int128_t *value, int bits)
{
    if (*value == 0)
        return true;
    if (bits >= 127)
        return false;
    const __int128_t shifted = (__int128_t)((__uint128_t)*value << bits);
    if (shifted >> bits != *value)
        return false;
    *value = shifted;
    return true;
}

static bool add_at(tc_accumulator *accumulator, __int128_t value, int exponent, int common)
{
    __int128_t near = accumulator->near;
    if (!shift_left(&near, accumulator->exponent - common) ||
        !shift_left(&value, exponent - common) || __builtin_add_overflow(near, value, &near))
        return false;
    accumulator->near = near;
    accumulator->exponent = common;
    return true;
}

tc_status tc_accumulator_add_big(tc_accumulator *accumulator, const tc_big *value, tc_pool *heap,
                                 tc_error *err)
{
    if (!accumulator->far &&
        !(accumulator->far = tc_arena_alloc(&heap->arena, 1, sizeof *accumulator->far, err)))
        return TC_ERR_MEMORY;
    tc_big_add(accumulator->far, value);
    return TC_OK;
}

tc_status tc_accumulator_add_any(tc_accumulator *accumulator, __int128_t value, int exponent,
                                 tc_pool *heap, tc_error *err)
{
    if (value == 0)
        return TC_OK;
    const bool keeps_exponent = accumulator->near != 0 && accumulator->exponent <= exponent;
    if (add_at(accumulator, value, exponent,
               keeps_exponent ? accumulator->exponent : exponent - SLACK) ||
        add_at(accumulator, value, exponent, keeps_exponent ? accumulator->exponent : exponent))
        return TC_OK;
    tc_big near;
    tc_big_set(&near, accumulator->near, accumulator->exponent);
    TC_TRY(tc_accumulator_add_big(accumulator, &near, heap, err));
    accumulator->near = value;
    accumulator->exponent = exponent;
    return TC_OK;
}

void tc_accumulator_total(const tc_accumulator *accumulators, size_t count, tc_big *out)
{
    tc_big_set(out, accumulators->near, accumulators->exponent);
    for (const tc_accumulator *accumulator = accumulators; accumulator < accumulators + count;
         accumulator++) {
        if (accumulator > accumulators) {
            tc_big near;
            tc_big_set(&near, accumulator->near, accumulator->exponent);
            tc_big_add(out, &near);
        }
        if (accumulator->far)
            tc_big_add(out, accumulator->far);
    }
}

void tc_accumulator_save(const tc_accumulator *accumulators, size_t count, tc_buffer *out)
{
    tc_big total;
    tc_accumulator_total(accumulators, count, &total);
    if (total.size == 0) {
        tc_state_put_number(out, 0);
        return;
    }
    const int first = __builtin_ctzll(total.limbs[0]) / 8, scale = 8 * total.scale + first;
    const size_t length =
        (size_t)(8 * total.size - __builtin_clzll(total.limbs[total.size - 1]) / 8 - first);
    tc_state_put_number(out, 2 * length + total.is_negative);
    tc_state_put_number(out, (uint64_t)(scale < 0 ? -2 * scale - 1 : 2 * scale));
    tc_buffer_append(out, (const char *)total.limbs + first, length);
}

tc_status tc_accumulator_merge(tc_accumulator *accumulator, tc_state_reader *in, tc_pool *heap,
                               tc_error *err)
{
    const uint64_t head = tc_state_take_number(in), length = head / 2;
    if (head == 0)
        return TC_OK;
    const uint64_t code = tc_state_take_number(in);
    const int64_t scale = (int64_t)(code / 2) ^ -(int64_t)(code % 2);
    const uint8_t *bytes = tc_state_take_bytes(in, length);
    in->failed = !bytes || scale < LOWEST_SCALE || scale > HIGHEST_SCALE - (int64_t)length;
    if (in->failed)
        return TC_OK;
    __int128_t near = 0;
    if (length < sizeof near) {
        memcpy(&near, bytes, length);
        return tc_accumulator_add_any(accumulator, head % 2 ? -near : near, 8 * (int)scale, heap,
                                      err);
    }
    tc_big far;
    tc_big_set_bytes(&far, head % 2, bytes, length, (int)scale);
    return tc_accumulator_add_big(accumulator, &far, heap, err);
}
