#include "data/batch/key_table.h"

#include <math.h>
#include <xxhash.h>

#define CHUNK 256 /* rows hashed ahead of their lookups, so that cache misses overlap */
#define FIRST_SLOT_BITS 10
#define PREFETCH_FROM_BITS 15
#define SLOTS_AHEAD 32
#define CACHED_SLOTS ((size_t)1 << 18)
#define MAX_KEYS (UINT32_MAX / 4)

#define NULL_WORD UINT64_C(0x6a09e667f3bcc909)
#define SALT_LOW UINT64_C(0xbb67ae8584caa73b)
#define SALT_HIGH UINT64_C(0xa54ff53a5f1d36f1)
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

typedef struct {
    uint32_t tag;    /* part of the hash */
    uint32_t number; /* the key's, plus 1; 0 in a free slot */
} slot;

struct tc_key_table {
    tc_memory *memory;
    tc_builder keys;
    uint64_t *hashes;
    size_t hash_capacity;
    slot *slots; /* open addressing, at most half full */
    unsigned slot_bits;
};

tc_status tc_key_table_create(tc_memory *memory, const tc_schema *schema, tc_key_table **out,
                              tc_error *err)
{
    *out = NULL;
    tc_key_table *table = tc_alloc_zeroed(memory, 1, sizeof *table, err);
    if (!table)
        return TC_ERR_MEMORY;
    table->memory = memory;
    table->slot_bits = FIRST_SLOT_BITS;
    table->slots = tc_alloc_zeroed(memory, (size_t)1 << FIRST_SLOT_BITS, sizeof(slot), err);
    if (!table->slots || tc_builder_init(&table->keys, memory, schema, err) != TC_OK) {
        tc_key_table_destroy(table);
        return TC_ERR_MEMORY;
    }
    *out = table;
    return TC_OK;
}

void tc_key_table_destroy(tc_key_table *table)
{
    if (!table)
        return;
    tc_builder_release(&table->keys);
    tc_free(table->hashes);
    tc_free(table->slots);
    tc_free(table);
}

void tc_key_table_clear(tc_key_table *table)
{
    tc_builder_clear(&table->keys);
    memset(table->slots, 0, sizeof(slot) << table->slot_bits);
}

static inline uint64_t fold(uint64_t a, uint64_t b)
{
    return a * b ^ (uint64_t)((__uint128_t)a * b >> 64);
}

static inline uint64_t mix(uint64_t hash, uint64_t low, uint64_t high)
{
    return fold(fold(hash ^ low ^ SALT_LOW, high ^ SALT_HIGH) ^ high, GOLDEN);
}

static inline double canonical(double value)
{
    return isnan(value) ? (double)NAN : value + 0.0;
}

static inline uint64_t float_word(const tc_vector *column, size_t row)
{
    const double value =
        canonical(column->type.id == TC_TYPE_REAL ? (double)((const float *)column->values)[row]
                                                  : ((const double *)column->values)[row]);
    uint64_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

static inline void hash_plain(const char *values, size_t width, size_t count, uint64_t *hashes)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < width; at += 16) {
            uint64_t words[2] = {0, 0};
            memcpy(words, values + i * width + at, TC_MIN(width - at, sizeof words));
            hashes[i] = mix(hashes[i], words[0], words[1]);
        }
    }
}

static void hash_column(const tc_vector *column, size_t count, uint64_t *hashes)
{
    const tc_type_info *type = tc_type_of(column->type);
    if (type->is_variable) {
        const tc_string *strings = column->values;
        for (size_t i = 0; i < count; i++)
            hashes[i] = mix(hashes[i], strings[i].words[0],
                            tc_string_is_inline(&strings[i])
                                ? strings[i].words[1]
                                : XXH3_64bits(strings[i].large.bytes, strings[i].large.length));
    } else if (type->family == TC_FAMILY_FLOAT) {
        for (size_t i = 0; i < count; i++)
            hashes[i] = mix(hashes[i], float_word(column, i), 0);
    } else {
        TC_BY_WIDTH(type->width, hash_plain(column->values, WIDTH, count, hashes));
    }
    for (size_t i = 0; column->nulls && i < count; i++)
        hashes[i] ^= column->nulls[i] ? NULL_WORD : 0;
}

void tc_keys_hash(const tc_batch *keys, size_t first, size_t count, uint64_t *hashes)
{
    memset(hashes, 0, count * sizeof *hashes);
    for (size_t i = 0; i < keys->width; i++) {
        const tc_vector column = tc_vector_from(&keys->columns[i], first);
        hash_column(&column, count, hashes);
    }
}

static bool same_key(const tc_batch *a, size_t a_row, const tc_batch *b, size_t b_row)
{
    for (size_t i = 0; i < a->width; i++) {
        const tc_vector *x = &a->columns[i], *y = &b->columns[i];
        const tc_type_info *type = tc_type_of(x->type);
        const void *left = tc_vector_at(x, a_row), *right = tc_vector_at(y, b_row);
        const bool is_same = type->is_variable ? tc_string_equal(left, right)
                             : type->family == TC_FAMILY_FLOAT
                                 ? float_word(x, a_row) == float_word(y, b_row)
                                 : memcmp(left, right, type->width) == 0;
        if (!is_same || tc_vector_is_null(x, a_row) != tc_vector_is_null(y, b_row))
            return false;
    }
    return true;
}

/* Mixed once more, because the keys that reach one reducer were chosen by their hashes. */
static inline size_t home_of(uint64_t hash, unsigned slot_bits)
{
    return (size_t)(hash * GOLDEN >> (64 - slot_bits));
}

static void place(tc_key_table *table, size_t number)
{
    const size_t mask = ((size_t)1 << table->slot_bits) - 1;
    size_t at = home_of(table->hashes[number], table->slot_bits);
    while (table->slots[at].number != 0)
        at = (at + 1) & mask;
    table->slots[at] = (slot){(uint32_t)table->hashes[number], (uint32_t)number + 1};
}

/* Makes room for `extra` new keys, so that nothing moves while they are looked up. */
static tc_status reserve(tc_key_table *table, size_t extra, tc_error *err)
{
    const size_t count = table->keys.batch.rows, needed = count + extra;
    if (needed > MAX_KEYS)
        return tc_fail(err, TC_ERR_LIMIT, "more than %u distinct keys", MAX_KEYS);
    TC_TRY(tc_builder_reserve(&table->keys, needed, err));
    TC_TRY(tc_grow(table->memory, &table->hashes, &table->hash_capacity, needed,
                   sizeof *table->hashes, err));
    /* A small table stays sparse: it fits the cache anyway, and a collision costs a misprediction.
     */
    const size_t cached = TC_MIN(CACHED_SLOTS, tc_memory_limit(table->memory) / 256 / sizeof(slot));
    const size_t wanted_slots =
        TC_MAX(TC_MAX(needed * 2, TC_MIN(count * 4, cached)), TC_MIN(count * 32, (size_t)1 << 13));
    if (wanted_slots <= (size_t)1 << table->slot_bits)
        return TC_OK;
    slot *slots = tc_alloc_zeroed(table->memory, (size_t)2 << table->slot_bits, sizeof *slots, err);
    if (!slots)
        return TC_ERR_MEMORY;
    tc_free(table->slots);
    table->slots = slots;
    table->slot_bits++;
    for (size_t number = 0; number < count; number++) {
        __builtin_prefetch(
            &slots[home_of(table->hashes[TC_MIN(number + 16, count - 1)], table->slot_bits)], 1);
        place(table, number);
    }
    return TC_OK;
}

static tc_status keep_key(tc_key_table *table, const tc_batch *keys, size_t row, tc_error *err)
{
    const size_t number = table->keys.batch.rows;
    for (size_t i = 0; i < keys->width; i++) {
        const tc_vector *column = &table->keys.batch.columns[i], *from = &keys->columns[i];
        if (tc_vector_is_null(from, row) || tc_type_is_variable(from->type))
            TC_TRY(tc_builder_fill(&table->keys, i, number, from, row, 1, err));
        else
            TC_BY_WIDTH(tc_type_of(from->type)->width,
                        memcpy(tc_vector_at(column, number), tc_vector_at(from, row), WIDTH));
        if (column->type.id == TC_TYPE_DOUBLE)
            ((double *)column->values)[number] = canonical(((double *)column->values)[number]);
        if (column->type.id == TC_TYPE_REAL)
            ((float *)column->values)[number] = (float)canonical(((float *)column->values)[number]);
    }
    table->keys.batch.rows++;
    return TC_OK;
}

/* The key's slot, or the free one where it belongs. */
static inline size_t find_slot(const tc_key_table *table, const tc_batch *keys, size_t row,
                               uint64_t hash)
{
    const size_t mask = ((size_t)1 << table->slot_bits) - 1;
    size_t at = home_of(hash, table->slot_bits);
    while (table->slots[at].number != 0 &&
           (table->slots[at].tag != (uint32_t)hash ||
            !same_key(keys, row, &table->keys.batch, table->slots[at].number - 1)))
        at = (at + 1) & mask;
    return at;
}

static tc_status find_or_add(tc_key_table *table, const tc_batch *keys, size_t row, uint64_t hash,
                             uint32_t *id, tc_error *err)
{
    const size_t at = find_slot(table, keys, row, hash);
    *id = table->slots[at].number - 1;
    if (*id != TC_NO_KEY)
        return TC_OK;
    *id = (uint32_t)table->keys.batch.rows;
    TC_TRY(keep_key(table, keys, row, err));
    table->hashes[*id] = hash;
    table->slots[at] = (slot){(uint32_t)hash, *id + 1};
    return TC_OK;
}

/* The usual case: a small table of one column without NULLs, whose key is known, lies in its home
 * slot and has the same bytes. Returns the number of other rows, and lists them in `missed`. */
static inline size_t find_known(const tc_key_table *table, const char *values, size_t width,
                                const uint64_t *hashes, size_t count, uint32_t *ids,
                                uint16_t *missed)
{
    const char *known = table->keys.batch.columns[0].values;
    const slot *slots = table->slots;
    const unsigned slot_bits = table->slot_bits;
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        const slot found = slots[home_of(hashes[i], slot_bits)];
        const uint32_t id = ids[i] = found.number - 1;
        if (found.number == 0 || found.tag != (uint32_t)hashes[i] ||
            memcmp(known + id * width, values + i * width, width) != 0)
            missed[miss_count++] = (uint16_t)i;
    }
    return miss_count;
}

/* Marks the rows whose cell in this column may differ from that of their key. */
static inline void mark_unlike_cells(const char *known, const char *values, size_t width,
                                     const uint32_t *ids, size_t count, uint8_t *differs)
{
    for (size_t i = 0; i < count; i++)
        differs[i] |= memcmp(known + ids[i] * width, values + i * width, width) != 0;
}

static void mark_unlike(const tc_vector *known, const tc_vector *column, const uint32_t *ids,
                        size_t count, uint8_t *differs)
{
    const tc_string *known_strings = known->values, *strings = column->values;
    if (tc_type_is_variable(column->type))
        for (size_t i = 0; i < count; i++)
            differs[i] |= !tc_string_equal(&known_strings[ids[i]], &strings[i]);
    else
        TC_BY_WIDTH(tc_type_of(column->type)->width,
                    mark_unlike_cells(known->values, column->values, WIDTH, ids, count, differs));
    for (size_t i = 0; (known->nulls || column->nulls) && i < count; i++)
        differs[i] |= tc_vector_is_null(known, ids[i]) != tc_vector_is_null(column, i);
}

/* As find_known, for any columns: guesses each row's key by its tag, then checks column by column.
 * The table has a key. */
static size_t find_likely(const tc_key_table *table, const tc_batch *keys, size_t first,
                          const uint64_t *hashes, size_t count, uint32_t *ids, uint16_t *missed)
{
    const slot *slots = table->slots;
    const unsigned slot_bits = table->slot_bits;
    const size_t mask = ((size_t)1 << slot_bits) - 1;
    uint8_t differs[CHUNK] = {0};
    /* A few at a time, because some processors drop the prefetches that they have no room for. */
    const size_t fetched = slot_bits >= PREFETCH_FROM_BITS ? count : 0;
    for (size_t i = 0; i < TC_MIN(fetched, SLOTS_AHEAD); i++)
        __builtin_prefetch(&slots[home_of(hashes[i], slot_bits)]);
    for (size_t i = 0; i < count; i++) {
        if (i + SLOTS_AHEAD < fetched)
            __builtin_prefetch(&slots[home_of(hashes[i + SLOTS_AHEAD], slot_bits)]);
        size_t at = home_of(hashes[i], slot_bits);
        at = (at + (slots[at].tag != (uint32_t)hashes[i])) & mask; /* too common for a branch */
        while (slots[at].tag != (uint32_t)hashes[i] && slots[at].number != 0)
            at = (at + 1) & mask;
        ids[i] = slots[at].number - (slots[at].number != 0);
    }
    for (size_t i = 0; i < keys->width; i++) {
        const tc_vector column = tc_vector_from(&keys->columns[i], first);
        mark_unlike(&table->keys.batch.columns[i], &column, ids, count, differs);
    }
    size_t miss_count = 0;
    for (size_t i = 0; i < count; i++) {
        missed[miss_count] = (uint16_t)i;
        miss_count += differs[i];
    }
    return miss_count;
}

/* Hashes the rows, and then does as find_known. */
static inline size_t start_chunk(const tc_key_table *table, const tc_batch *keys, size_t first,
                                 size_t count, uint64_t *hashes, uint32_t *ids, uint16_t *missed)
{
    tc_keys_hash(keys, first, count, hashes);

    size_t miss_count = count;
    if (keys->width == 1 && table->slot_bits < PREFETCH_FROM_BITS && !keys->columns[0].nulls &&
        !table->keys.batch.columns[0].nulls) {
        const char *values = tc_vector_at(&keys->columns[0], first);
        TC_BY_WIDTH(tc_type_of(keys->columns[0].type)->width,
                    miss_count = find_known(table, values, WIDTH, hashes, count, ids, missed));
    } else if (table->keys.batch.rows > 0) {
        miss_count = find_likely(table, keys, first, hashes, count, ids, missed);
    } else {
        for (size_t i = 0; i < count; i++)
            missed[i] = (uint16_t)i;
    }
    return miss_count;
}

void tc_key_table_find(const tc_key_table *table, const tc_batch *keys, uint32_t *ids)
{
    for (size_t first = 0; first < keys->rows; first += CHUNK, ids += CHUNK) {
        uint64_t hashes[CHUNK];
        uint16_t missed[CHUNK];
        const size_t miss_count =
            start_chunk(table, keys, first, TC_MIN(CHUNK, keys->rows - first), hashes, ids, missed);
        for (size_t i = 0; i < miss_count; i++)
            ids[missed[i]] =
                table->slots[find_slot(table, keys, first + missed[i], hashes[missed[i]])].number -
                1;
    }
}

static tc_status add_chunk(tc_key_table *table, const tc_batch *keys, size_t first, size_t count,
                           uint32_t *ids, tc_error *err)
{
    TC_TRY(reserve(table, count, err));
    uint64_t hashes[CHUNK];
    uint16_t missed[CHUNK];
    const size_t miss_count = start_chunk(table, keys, first, count, hashes, ids, missed);
    for (size_t i = 0; i < miss_count; i++)
        TC_TRY(
            find_or_add(table, keys, first + missed[i], hashes[missed[i]], &ids[missed[i]], err));
    return TC_OK;
}

/* If each row has the same bytes as the one `period` rows before it, copies their ids. */
static bool repeat_ids(const tc_batch *keys, size_t first, size_t count, size_t period,
                       uint32_t *ids)
{
    if (period == 0 || period > first)
        return false;
    for (const tc_vector *at = keys->columns; at < keys->columns + keys->width; at++)
        if (memcmp(tc_vector_at(at, first), tc_vector_at(at, first - period),
                   count * tc_type_of(at->type)->width) != 0 ||
            (at->nulls && memcmp(at->nulls + first, at->nulls + first - period, count) != 0))
            return false;
    /* Each copy doubles the stretch that is known to repeat. */
    for (size_t done = 0, step; done < count; done += step) {
        step = TC_MIN(period + done, count - done);
        memcpy(ids + first + done, ids + first - period, step * sizeof *ids);
    }
    return true;
}

tc_status tc_key_table_add(tc_key_table *table, const tc_batch *keys, uint32_t *ids, tc_error *err)
{
    if (keys->width == 0 && keys->rows > 0) {
        memset(ids, 0, keys->rows * sizeof *ids);
        return add_chunk(table, keys, 0, 1, ids, err);
    }
    for (size_t first = 0; first < keys->rows; first += CHUNK) {
        const size_t count = TC_MIN(CHUNK, keys->rows - first);
        /* Series mostly come one after another, or take turns. Then no key needs hashing. */
        if (!repeat_ids(keys, first, count, 1, ids) &&
            !repeat_ids(keys, first, count, table->keys.batch.rows, ids))
            TC_TRY(add_chunk(table, keys, first, count, ids + first, err));
    }
    return TC_OK;
}

const tc_batch *tc_key_table_keys(const tc_key_table *table)
{
    return &table->keys.batch;
}

const uint64_t *tc_key_table_hashes(const tc_key_table *table)
{
    return table->hashes;
}

size_t tc_key_table_bytes(const tc_key_table *table)
{
    return tc_builder_bytes(&table->keys) + table->hash_capacity * sizeof *table->hashes +
           (sizeof(slot) << table->slot_bits);
}
