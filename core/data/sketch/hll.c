/* Building sketches. Adding only appends to a list; it is sorted when it might have many repeats,
 * and at the end. */
#include "data/sketch/hll_form.h"

#include "base/isa.h"

#define FIRST_CAPACITY 16
/* After a list turned out to have few repeats, it may grow this much before the next look. */
#define PATIENCE 64
#define CHUNK 256
#define MOST_BUCKET_BITS 12
#define SEEN_BITS 16
#define MOST_SLOT_BITS 13

/* Hashes are even, so after a counting sort by their top bits few are out of place. Writes the
 * distinct ones to `out`, and returns their number. */
static uint32_t sort_entries(const uint32_t *entries, uint32_t count, uint32_t *out)
{
    if (count == 0)
        return 0;
    const int bits = TC_MIN(33 - __builtin_clz(count), MOST_BUCKET_BITS), shift = 32 - bits;
    uint16_t starts[1 << MOST_BUCKET_BITS];
    memset(starts, 0, sizeof *starts << bits);
    for (uint32_t i = 0; i < count; i++)
        starts[entries[i] >> shift]++;
    for (uint32_t bucket = 0, total = 0; bucket < UINT32_C(1) << bits; bucket++) {
        const uint32_t size = starts[bucket];
        starts[bucket] = (uint16_t)total;
        total += size;
    }
    for (uint32_t i = 0; i < count; i++)
        out[starts[entries[i] >> shift]++] = entries[i];

    uint32_t kept = 1;
    for (uint32_t i = 1; i < count; i++) {
        const uint32_t entry = out[i];
        uint32_t at = kept;
        while (at > 0 && out[at - 1] > entry)
            at--;
        if (at > 0 && out[at - 1] == entry)
            continue;
        for (uint32_t moved = entry; at <= kept; at++) {
            const uint32_t next = out[at];
            out[at] = moved;
            moved = next;
        }
        kept++;
    }
    return kept;
}

/* Entries that differ in their top bits differ, and those are counted without sorting. */
static bool is_surely_too_long(const tc_hll *sketch)
{
    const uint32_t *entries = sketch->room, longest = tc_hll_longest_list(sketch->precision);
    if (sketch->count <= longest)
        return false;
    uint64_t seen[(1 << SEEN_BITS) / 64] = {0};
    uint32_t distinct = 0;
    for (uint32_t i = 0; i < sketch->count && distinct <= longest; i++) {
        const uint32_t top = entries[i] >> (32 - SEEN_BITS);
        distinct += !(seen[top / 64] >> top % 64 & 1);
        seen[top / 64] |= UINT64_C(1) << top % 64;
    }
    return distinct > longest;
}

__attribute__((always_inline)) static inline void raise_each(uint8_t *registers, unsigned precision,
                                                             const void *entries, size_t count)
{
    for (size_t first = 0; first < count; first += CHUNK) {
        const size_t size = TC_MIN(count - first, CHUNK);
        uint32_t indexes[CHUNK], ranks[CHUNK];
        for (size_t i = 0; i < size; i++) {
            const uint32_t entry = tc_hll_entry_at(entries, first + i);
            indexes[i] = entry >> (32 - precision);
            ranks[i] = tc_hll_rank(entry, precision);
        }
        for (size_t i = 0; i < size; i++)
            tc_hll_raise(registers, indexes[i], ranks[i]);
    }
}

#ifdef __x86_64__
TC_TARGET_AVX2 static void raise_all_avx2(uint8_t *registers, unsigned precision,
                                          const void *entries, size_t count)
{
    raise_each(registers, precision, entries, count);
}
#endif

static void raise_all(uint8_t *registers, unsigned precision, const void *entries, size_t count)
{
#ifdef __x86_64__
    if (tc_isa_active() >= TC_ISA_AVX2) {
        raise_all_avx2(registers, precision, entries, count);
        return;
    }
#endif
    raise_each(registers, precision, entries, count);
}

/* The rank that a register stands for, when the low bits of its index join the ranked ones. */
static uint8_t lower_rank(uint32_t index, uint8_t rank, unsigned bits)
{
    const uint32_t low = index & ((UINT32_C(1) << bits) - 1);
    return (uint8_t)(rank == 0 ? 0 : low ? bits + (unsigned)__builtin_clz(low) - 31 : bits + rank);
}

/* `to` may be `from`, if it is not to be kept. */
static void fold_registers(uint8_t *to, bool keeps, unsigned precision, const uint8_t *from,
                           unsigned bits)
{
    for (uint32_t i = 0; i < UINT32_C(1) << precision; i++) {
        uint8_t highest = keeps ? to[i] : 0;
        for (uint32_t index = i << bits; index < (i + 1) << bits; index++)
            highest = TC_MAX(highest, lower_rank(index, from[index], bits));
        to[i] = highest;
    }
}

static void unite_registers(uint8_t *restrict to, const uint8_t *restrict from, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = TC_MAX(to[i], from[i]);
}

void tc_hll_limit_precision(tc_hll *sketch, unsigned precision)
{
    if (sketch->precision != 0 && sketch->precision <= precision)
        return;
    if (sketch->has_registers)
        fold_registers(sketch->room, false, precision, sketch->room, sketch->precision - precision);
    sketch->precision = (uint8_t)precision;
}

static tc_status take_registers(tc_hll *sketch, tc_pool *pool, tc_error *err)
{
    uint8_t *registers = tc_arena_alloc(&pool->arena, (size_t)1 << sketch->precision, 1, err);
    if (!registers)
        return TC_ERR_MEMORY;
    raise_all(registers, sketch->precision, sketch->room, sketch->count);
    tc_pool_give(pool, sketch->room, sketch->capacity * TC_HLL_ENTRY_BYTES);
    sketch->room = registers;
    sketch->has_registers = true;
    return TC_OK;
}

static tc_status drop_repeats(tc_hll *sketch, tc_memory *memory, tc_error *err)
{
    uint32_t *sorted = tc_alloc(memory, sketch->count, sizeof *sorted, err);
    if (!sorted)
        return TC_ERR_MEMORY;
    sketch->count = sort_entries(sketch->room, sketch->count, sorted);
    memcpy(sketch->room, sorted, sketch->count * sizeof *sorted);
    tc_free(sorted);
    return TC_OK;
}

static tc_status grow_list(tc_hll *sketch, uint32_t entries, tc_pool *pool, tc_error *err)
{
    const size_t size = tc_pool_fit(entries * TC_HLL_ENTRY_BYTES);
    void *room = tc_pool_take(pool, size, err);
    if (!room)
        return TC_ERR_MEMORY;
    if (sketch->count > 0)
        memcpy(room, sketch->room, sketch->count * TC_HLL_ENTRY_BYTES);
    tc_pool_give(pool, sketch->room, sketch->capacity * TC_HLL_ENTRY_BYTES);
    sketch->room = room;
    sketch->capacity = (uint32_t)(size / TC_HLL_ENTRY_BYTES);
    return TC_OK;
}

/* Leaves it with registers, or with room for one entry and if possible for all the `wanted`. */
static tc_status reserve(tc_hll *sketch, uint32_t wanted, tc_pool *pool, tc_error *err)
{
    const uint32_t longest = tc_hll_longest_list(sketch->precision), capacity = sketch->capacity;
    const bool is_largest = capacity >= 2 * longest;
    if (sketch->count > 0 && (is_largest || (wanted == 1 && capacity >= sketch->next_tidying))) {
        if (!is_surely_too_long(sketch))
            TC_TRY(drop_repeats(sketch, pool->arena.memory, err));
        if (sketch->count > longest)
            return take_registers(sketch, pool, err);
        if (sketch->count <= capacity / 2)
            return TC_OK;
        sketch->next_tidying = capacity * (sketch->count > capacity / 8 * 7 ? PATIENCE : 1);
    }
    const uint32_t grown = TC_MAX(capacity + wanted, FIRST_CAPACITY);
    return is_largest ? TC_OK : grow_list(sketch, TC_MIN(grown, 2 * longest), pool, err);
}

tc_status tc_hll_make_room(tc_hll *sketch, tc_pool *pool, tc_error *err)
{
    return reserve(sketch, 1, pool, err);
}

static tc_status merge_list(tc_hll *sketch, tc_hll_form list, tc_pool *pool, tc_error *err)
{
    while (list.count > 0 && !sketch->has_registers) {
        if (sketch->count == sketch->capacity) {
            TC_TRY(reserve(sketch, (uint32_t)list.count, pool, err));
            continue;
        }
        const size_t count = TC_MIN(list.count, sketch->capacity - sketch->count);
        memcpy((uint32_t *)sketch->room + sketch->count, list.bytes, count * TC_HLL_ENTRY_BYTES);
        sketch->count += (uint32_t)count;
        list.bytes += count * TC_HLL_ENTRY_BYTES;
        list.count -= count;
    }
    raise_all(sketch->room, sketch->precision, list.bytes, list.count);
    return TC_OK;
}

tc_status tc_hll_merge(tc_hll *sketch, const void *bytes, size_t length, tc_pool *pool,
                       tc_error *err)
{
    tc_hll_form other;
    TC_TRY(tc_hll_open(bytes, length, &other, err));
    tc_hll_limit_precision(sketch, other.precision);
    if (!other.has_registers)
        return merge_list(sketch, other, pool, err);
    if (!sketch->has_registers)
        TC_TRY(take_registers(sketch, pool, err));
    if (other.precision > sketch->precision)
        fold_registers(sketch->room, true, sketch->precision, other.bytes,
                       other.precision - sketch->precision);
    else
        unite_registers(sketch->room, other.bytes, other.count);
    return TC_OK;
}

static size_t content_bytes(const tc_hll *sketch)
{
    return sketch->has_registers ? (size_t)1 << sketch->precision
                                 : sketch->count * TC_HLL_ENTRY_BYTES;
}

bool tc_hll_count_list(const tc_hll *sketch, uint32_t *out)
{
    if (sketch->has_registers || sketch->count > tc_hll_longest_list(sketch->precision) ||
        sketch->count > (1 << MOST_SLOT_BITS) / 4)
        return false;
    const uint32_t *entries = sketch->room;
    const int bits = TC_MIN(35 - __builtin_clz(sketch->count | 1), MOST_SLOT_BITS);
    uint32_t slots[1 << MOST_SLOT_BITS], distinct = 0; /* no entry is 0 */
    memset(slots, 0, sizeof *slots << bits);
    for (uint32_t i = 0; i < sketch->count; i++) {
        uint32_t at = entries[i] >> (32 - bits);
        while (slots[at] != 0 && slots[at] != entries[i])
            at = (at + 1) & ((UINT32_C(1) << bits) - 1);
        distinct += slots[at] == 0;
        slots[at] = entries[i];
    }
    *out = distinct;
    return true;
}

void tc_hll_write_partial(const tc_hll *sketch, tc_buffer *out)
{
    const uint8_t header[] = {TC_HLL_VERSION, sketch->precision, sketch->has_registers};
    tc_buffer_append(out, header, sizeof header);
    if (content_bytes(sketch) > 0)
        tc_buffer_append(out, sketch->room, content_bytes(sketch));
}

tc_status tc_hll_finish(const tc_hll *sketch, tc_arena *arena, tc_string *out, tc_error *err)
{
    /* The header ends where the entries are aligned. */
    uint32_t *room = tc_arena_take(arena, sizeof *room + content_bytes(sketch), sizeof *room, err);
    if (!room)
        return TC_ERR_MEMORY;
    tc_hll tidy = *sketch;
    tidy.room = room + 1;
    if (tidy.has_registers || is_surely_too_long(sketch))
        memcpy(tidy.room, sketch->room, content_bytes(sketch));
    else
        tidy.count = sort_entries(sketch->room, sketch->count, tidy.room);
    if (!tidy.has_registers && tidy.count > tc_hll_longest_list(tidy.precision)) {
        uint8_t *registers =
            tc_arena_alloc(arena, 1, TC_HLL_HEADER_BYTES + ((size_t)1 << tidy.precision), err);
        if (!registers)
            return TC_ERR_MEMORY;
        raise_all(registers + TC_HLL_HEADER_BYTES, tidy.precision, tidy.room, tidy.count);
        tidy.room = registers + TC_HLL_HEADER_BYTES;
        tidy.has_registers = true;
    }
    const uint8_t header[] = {TC_HLL_VERSION, tidy.precision, tidy.has_registers};
    *out = tc_string_borrow(memcpy((char *)tidy.room - sizeof header, header, sizeof header),
                            sizeof header + content_bytes(&tidy));
    return TC_OK;
}
