/* Numbers the distinct keys that it sees, from 0. Single-threaded.
 *
 * NULL is a key like any other; both zeros are one key, kept as 0, and so are all NaNs. */
#pragma once
#include "data/batch/builder.h"

typedef struct tc_key_table tc_key_table;

/* A schema without columns has one key. Caller owns *out. */
TC_MUST_CHECK tc_status tc_key_table_create(tc_memory *memory, const tc_schema *schema,
                                            tc_key_table **out, tc_error *err);
/* Accepts NULL. */
void tc_key_table_destroy(tc_key_table *table);
/* Forgets the keys and keeps the room. */
void tc_key_table_clear(tc_key_table *table);

/* Sets ids[i] to the number of row i's key, adding the new ones in order of appearance. */
TC_MUST_CHECK tc_status tc_key_table_add(tc_key_table *table, const tc_batch *keys, uint32_t *ids,
                                         tc_error *err);

#define TC_NO_KEY UINT32_MAX
/* The same for at least one column, but a new key is TC_NO_KEY. Threads may do this at once. */
void tc_key_table_find(const tc_key_table *table, const tc_batch *keys, uint32_t *ids);

/* The keys and their hashes by number, until the next change. A key has the same hash in every
 * process. */
const tc_batch *tc_key_table_keys(const tc_key_table *table);
const uint64_t *tc_key_table_hashes(const tc_key_table *table);
size_t tc_key_table_bytes(const tc_key_table *table);

/* The hashes that a table gives the keys of `count` rows from `first`. */
void tc_keys_hash(const tc_batch *keys, size_t first, size_t count, uint64_t *hashes);
