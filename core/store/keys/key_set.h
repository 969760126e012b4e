/* Values of a table's unique key in memory, and the probe that finds the stored rows that have
 * them. Values are equal as in SQL: both zeros are one, and so are all NaNs. Single-threaded. */
#pragma once
#include "data/batch/key_table.h"
#include "store/keys/key_reader.h"

typedef struct {
    const tc_stored_table *table;
    const tc_unique_key *key;
    tc_key_table *values; /* numbers them */
    tc_key_reader reader;
    tc_key_range range;
    tc_vector *views;
    tc_arena arena;
} tc_key_set;

/* Caller owns *out, which the table and the key must outlive. */
TC_MUST_CHECK tc_status tc_key_set_create(tc_context *context, const tc_stored_table *table,
                                          const tc_unique_key *key, tc_key_set **out,
                                          tc_error *err);
/* Accepts NULL. */
void tc_key_set_destroy(tc_key_set *set);
/* The numbers of its values are below this. */
size_t tc_key_set_count(const tc_key_set *set);

/* The key's columns of some of the table's rows, lent until the following call. */
tc_batch tc_key_set_view(tc_key_set *set, const tc_batch *rows, size_t first, size_t count);
/* As tc_key_table_add, but a value that a NULL makes unlike all others gets TC_NO_KEY. */
TC_MUST_CHECK tc_status tc_key_set_add(tc_key_set *set, const tc_batch *keys, uint32_t *ids,
                                       tc_error *err);

/* ids[i] is the number of the value in row i of reader->keys, or TC_NO_KEY. */
typedef tc_status (*tc_match_visitor)(void *self, tc_key_reader *reader, const uint32_t *ids,
                                      tc_error *err);

/* Shows each page that has any of the values, among some segments or, with NULL, in the whole
 * table. It reads only the pages whose zone maps leave that open. */
TC_MUST_CHECK tc_status tc_key_set_probe(tc_key_set *set, const tc_segment_list *among,
                                         tc_match_visitor visit, void *self, tc_error *err);

/* The error for a second row with the value of that number. */
tc_status tc_key_set_refuse(const tc_key_set *set, uint32_t id, tc_error *err);
