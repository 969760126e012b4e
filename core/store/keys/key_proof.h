/* Cheap proofs that keys are unique, which spare the full check. They are never wrong, but may fail
 * for keys that are unique. */
#pragma once
#include "data/rows.h"
#include "store/table/stored_table.h"

/* Keys whose hashes all differ are distinct. */
TC_MUST_CHECK tc_status tc_hashes_are_distinct(tc_memory *memory, const uint64_t *hashes,
                                               size_t count, bool *out, tc_error *err);

/* Sets *is_proven if the rows' keys have distinct hashes, and the bounds of their times and BIGINTs
 * rule out all of the table's rows. That is the usual case for readings that arrive in order. */
TC_MUST_CHECK tc_status tc_prove_keys_new(tc_context *context, const tc_stored_table *table,
                                          const tc_unique_key *key, const tc_rows *rows,
                                          bool *is_proven, tc_error *err);
