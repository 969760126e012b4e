#include "functions/aggregate/tally.h"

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

static bool add_at(tc_tally *tally, __int128_t value, int exponent, int common)
{
    __int128_t near = tally->near;
    if (!shift_left(&near, tally->exponent - common) || !shift_left(&value, exponent - common) ||
        __builtin_add_overflow(near, value, &near))
        return false;
    tally->near = near;
    tally->exponent = common;
    return true;
}

tc_status tc_tally_add_big(tc_tally *tally, const tc_big *value, tc_pool *heap, tc_error *err)
{
    if (!tally->far && !(tally->far = tc_arena_alloc(&heap->arena, 1, sizeof *tally->far, err)))
        return TC_ERR_MEMORY;
    tc_big_add(tally->far, value);
    return TC_OK;
}

tc_status tc_tally_add_any(tc_tally *tally, __int128_t value, int exponent, tc_pool *heap,
                           tc_error *err)
{
    if (value == 0)
        return TC_OK;
    const bool keeps_exponent = tally->near != 0 && tally->exponent <= exponent;
    if (add_at(tally, value, exponent, keeps_exponent ? tally->exponent : exponent - SLACK) ||
        add_at(tally, value, exponent, keeps_exponent ? tally->exponent : exponent))
        return TC_OK;
    tc_big near;
    tc_big_set(&near, tally->near, tally->exponent);
    TC_TRY(tc_tally_add_big(tally, &near, heap, err));
    tally->near = value;
    tally->exponent = exponent;
    return TC_OK;
}

void tc_tally_total(const tc_tally *tallies, size_t count, tc_big *out)
{
    tc_big_set(out, tallies->near, tallies->exponent);
    for (const tc_tally *tally = tallies; tally < tallies + count; tally++) {
        if (tally > tallies) {
            tc_big near;
            tc_big_set(&near, tally->near, tally->exponent);
            tc_big_add(out, &near);
        }
        if (tally->far)
            tc_big_add(out, tally->far);
    }
}

void tc_tally_save(const tc_tally *tallies, size_t count, tc_text *out)
{
    tc_big total;
    tc_tally_total(tallies, count, &total);
    if (total.size == 0) {
        tc_state_put_number(out, 0);
        return;
    }
    const int first = __builtin_ctzll(total.limbs[0]) / 8, scale = 8 * total.scale + first;
    const size_t length =
        (size_t)(8 * total.size - __builtin_clzll(total.limbs[total.size - 1]) / 8 - first);
    tc_state_put_number(out, 2 * length + total.is_negative);
    tc_state_put_number(out, (uint64_t)(scale < 0 ? -2 * scale - 1 : 2 * scale));
    tc_text_append(out, (const char *)total.limbs + first, length);
}

tc_status tc_tally_merge(tc_tally *tally, tc_state_reader *in, tc_pool *heap, tc_error *err)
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
        return tc_tally_add_any(tally, head % 2 ? -near : near, 8 * (int)scale, heap, err);
    }
    tc_big far;
    tc_big_set_bytes(&far, head % 2, bytes, length, (int)scale);
    return tc_tally_add_big(tally, &far, heap, err);
}
