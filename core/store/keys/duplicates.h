/* Looks for two rows of a table's segments that have the same value of a unique key. */
#pragma once
#include "store/table/stored_table.h"

typedef enum {
    TC_SEGMENT_IGNORED,
    TC_SEGMENT_TRUSTED, /* it is compared only with suspects */
    TC_SEGMENT_SUSPECT,
} tc_segment_role;

typedef struct {
    tc_segment_list segments;
    tc_segment_role (*role_of)(const void *self, const tc_segment_entry *segment);
    const void *self;
    bool suspects_agree; /* they are known to have no key twice among themselves */
} tc_duplicate_search;

/* Fails with SQLSTATE 23505 if it finds any. */
TC_MUST_CHECK tc_status tc_refuse_duplicates(tc_context *context, const tc_stored_table *table,
                                             const tc_unique_key *key, tc_duplicate_search search,
                                             tc_error *err);
