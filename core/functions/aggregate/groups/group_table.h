/* The groups of an aggregation, with their states, in memory. Groups are numbered from 0 as they
 * appear. Single-threaded. After a failure it may only be cleared or destroyed. */
#pragma once
#include "data/batch/builder.h"
#include "functions/aggregate/aggregation.h"
#include "functions/aggregate/ordered/rows.h"

typedef struct tc_group_table tc_group_table;

/* `output` has the output's keys first. The aggregation must outlive *out, which the caller owns;
 * whether it takes or gives states does not matter here. */
TC_MUST_CHECK tc_status tc_group_table_create(tc_memory *memory, const tc_aggregation *aggregation,
                                              const tc_schema *output, tc_group_table **out,
                                              tc_error *err);
/* Accepts NULL. */
void tc_group_table_destroy(tc_group_table *table);
/* Forgets the groups and keeps most of the room. */
void tc_group_table_clear(tc_group_table *table);

/* Takes rows of the aggregation's input. */
TC_MUST_CHECK tc_status tc_group_table_add(tc_group_table *table, const tc_batch *rows,
                                           tc_error *err);
/* Adds the groups that exist even without rows: those that have no keys. */
TC_MUST_CHECK tc_status tc_group_table_add_totals(tc_group_table *table, tc_error *err);
/* Takes rows of keys and states. A malformed state is TC_ERR_DATA. */
TC_MUST_CHECK tc_status tc_group_table_merge(tc_group_table *table, const tc_batch *rows,
                                             tc_error *err);

/* Merges some groups of another table of the same aggregation. Rows that calls keep are borrowed,
 * so `other` must not change until `table` is cleared. `states` is room for keys and states. */
TC_MUST_CHECK tc_status tc_group_table_merge_table(tc_group_table *table,
                                                   const tc_group_table *other,
                                                   const uint32_t *groups, size_t count,
                                                   tc_builder *states, tc_error *err);

/* Appends a row for each of these groups: its keys, then its states or its results. */
TC_MUST_CHECK tc_status tc_group_table_write(const tc_group_table *table, const uint32_t *groups,
                                             size_t count, bool as_states, tc_builder *out,
                                             tc_error *err);

/* Whether any call keeps the rows of its groups. */
bool tc_aggregation_keeps_rows(const tc_aggregation *aggregation);

/* For such aggregations. Appends a row of the group's keys and one piece of its states. The other
 * calls have all their state in piece 0. */
TC_MUST_CHECK tc_status tc_group_table_write_piece(const tc_group_table *table, uint32_t group,
                                                   size_t piece, tc_builder *out, tc_error *err);
size_t tc_group_table_pieces(const tc_group_table *table, uint32_t group);
/* The memory that finishing the group takes for its kept rows. */
size_t tc_group_table_cost(const tc_group_table *table, uint32_t group);
/* NULL unless the call keeps rows, and is the first of those that share them. */
tc_row_state *tc_group_table_rows(const tc_group_table *table, uint32_t group, size_t call);
/* What the states point into. */
tc_pool *tc_group_table_heap(tc_group_table *table);

/* Sets groups[i] to the group of row i's keys, or to TC_NO_KEY (data/batch/key_table.h). The rows
 * may have further columns. */
void tc_group_table_find(const tc_group_table *table, const tc_batch *rows, uint32_t *groups);

/* By group, until the next change. */
const tc_batch *tc_group_table_keys(const tc_group_table *table);
size_t tc_group_table_bytes(const tc_group_table *table);
