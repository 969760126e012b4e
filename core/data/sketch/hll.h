/* HyperLogLog sketches, which estimate how many distinct hashes they were given.
 *
 * An HLL value is stored, so its layout is fixed. It depends only on the set of hashes and the
 * precision p, whatever the order of adding and merging:
 *
 *     1 byte    the version, 1
 *     1 byte    p, from 4 to 16
 *     1 byte    0 for a list, 1 for registers
 *     a list        up to 2^p / 8 distinct entries of 4 bytes, little-endian, in rising order
 *     registers     2^p bytes, once there are more entries than that
 *
 * An entry is a hash's top 26 bits, then in 6 bits the rank of the other 38: the place of their
 * first 1, counting from 1. It holds all that any precision needs (Heule, Nunkesser and Hall,
 * "HyperLogLog in Practice"). A register is the highest rank of the bits after the top p, among the
 * hashes whose top p bits are its index. Sketches of different precision merge at the lower one. */
#pragma once
#include "base/pool.h"
#include "data/type.h"

#define TC_HLL_LEAST_PRECISION 4
#define TC_HLL_GREATEST_PRECISION 16
/* A standard error of 1.04 / sqrt(2^14), which is 0.81%. */
#define TC_HLL_PRECISION 14

/* A sketch being built. Start with {0}. Its memory comes from the pool that the calls are given.
 */
typedef struct {
    void *room;               /* registers, or entries in no order and with repeats */
    uint32_t count, capacity; /* of the entries */
    uint32_t next_tidying;    /* the capacity from which it is worth looking for repeats */
    uint8_t precision;        /* 0 until one is set */
    bool has_registers;
} tc_hll;

/* Sets the precision, unless it has a lower one. Must precede adding. */
void tc_hll_limit_precision(tc_hll *sketch, unsigned precision);

static inline uint32_t tc_hll_entry(uint64_t hash)
{
    return (uint32_t)(hash >> 38 << 6) + (uint32_t)__builtin_clzll(hash << 26 | 1 << 25) + 1;
}

/* A float's exponent finds the first 1, which unlike counting zeros vectorises everywhere. */
static inline uint32_t tc_hll_rank(uint32_t entry, unsigned precision)
{
    const uint32_t width = 26 - precision, rest = entry >> 6 & ((UINT32_C(1) << width) - 1);
    uint32_t bits;
    memcpy(&bits, &(float){(float)(int32_t)rest}, sizeof bits);
    const uint32_t has_one = -(uint32_t)(rest != 0);
    return width + (((127 - (bits >> 23)) & has_one) | (entry & 63 & ~has_one));
}

/* Without the branch that compilers make of a maximum: it could not be predicted. */
static inline void tc_hll_raise(uint8_t *registers, uint32_t index, uint32_t rank)
{
    const uint32_t held = registers[index], is_lower = -((held - rank) >> 31);
    registers[index] = (uint8_t)(held ^ ((held ^ rank) & is_lower));
}

/* Leaves it with registers, or with room for an entry. */
TC_MUST_CHECK tc_status tc_hll_make_room(tc_hll *sketch, tc_pool *pool, tc_error *err);

TC_MUST_CHECK static inline tc_status tc_hll_add(tc_hll *sketch, uint64_t hash, tc_pool *pool,
                                                 tc_error *err)
{
    if (!sketch->has_registers && sketch->count == sketch->capacity)
        TC_TRY(tc_hll_make_room(sketch, pool, err));
    const uint32_t entry = tc_hll_entry(hash);
    if (sketch->has_registers)
        tc_hll_raise(sketch->room, entry >> (32 - sketch->precision),
                     tc_hll_rank(entry, sketch->precision));
    else
        ((uint32_t *)sketch->room)[sketch->count++] = entry;
    return TC_OK;
}

/* Adds a value or a partial sketch. The bytes are not trusted: TC_ERR_DATA if they are neither. */
TC_MUST_CHECK tc_status tc_hll_merge(tc_hll *sketch, const void *bytes, size_t length,
                                     tc_pool *pool, tc_error *err);

/* The estimate of a short list, which is quicker than making its value. False for other sketches.
 */
bool tc_hll_count_list(const tc_hll *sketch, uint32_t *out);

/* Appends a partial sketch. It is laid out as a value, but its list may be unsorted, have repeats
 * and be longer. The precision must be set. */
void tc_hll_write_partial(const tc_hll *sketch, tc_buffer *out);
/* The value, in `arena`. The precision must be set. */
TC_MUST_CHECK tc_status tc_hll_finish(const tc_hll *sketch, tc_arena *arena, tc_string *out,
                                      tc_error *err);

/* Of a value; a whole number. */
TC_MUST_CHECK tc_status tc_hll_estimate(const tc_string *value, double *out, tc_error *err);

/* For the table of types. The text is \x and the bytes in hexadecimal. */
tc_status tc_hll_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                      tc_arena *arena, tc_string *out, tc_error *err);
void tc_hll_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);
