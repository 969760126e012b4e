/* The rows that an open transaction has inserted. They wait in spools until it commits. */
#pragma once
#include "session/streams.h"

/* Start with {0}. */
struct tc_deferred {
    struct tc_deferred_rows *first;
};

/* Copies the rows to the store's `deferred`. After a failure, only release is allowed. */
TC_MUST_CHECK tc_status tc_deferred_add(tc_store *store, const tc_insertion *insertions,
                                        size_t count, tc_error *err);
/* Adds a stored table's waiting rows to *plan, which has its other rows, or is NULL for its scan.
 */
TC_MUST_CHECK tc_status tc_deferred_bind(tc_store *store, tc_binder *binder, const tc_syntax *name,
                                         const tc_plan **plan);
/* All of them or none, as one statement of the store, which must no longer defer. */
TC_MUST_CHECK tc_status tc_deferred_commit(tc_deferred *deferred, tc_store *store, bool prefers_log,
                                           tc_error *err);
void tc_deferred_release(tc_deferred *deferred);
