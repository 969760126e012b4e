/* The dependencies among streams, transforms and views. */
#pragma once
#include "store/write_transaction.h"
#include "stream/definition_set.h"

/* Bounds the nesting of views that read views. */
#define TC_MAX_LIVE_DEPTH 100

/* The streams and tables into which a definition's output function inserts. */
typedef struct {
    char *const *names;
    size_t count;
} tc_targets;

tc_targets tc_targets_of(const tc_definition_set *set, const Tercet__StreamDefinition *definition);

/* Puts each definition after all that feed it. The set must not be shared yet. */
void tc_graph_sort(tc_definition_set *set);

/* Takes a flag for each definition that gets rows, and sets those of all that they feed. */
void tc_graph_spread(const tc_definition_set *set, bool *gets_rows);

/* The next two need the WAL lock, which guards the definitions' marks. */

/* Refuses a transform whose rows would come back to its source, if it had these targets. */
TC_MUST_CHECK tc_status tc_graph_check_cycle(const tc_definition_set *set,
                                             const Tercet__StreamDefinition *transform,
                                             tc_targets targets, tc_error *err);

/* For a transaction that drops `name`. Fails if a transform or a view depends on it. With
 * `cascades` it drops all direct and indirect dependents instead. */
TC_MUST_CHECK tc_status tc_graph_drop_dependents(const tc_definition_set *set,
                                                 const tc_context *context, const char *name,
                                                 bool is_function, bool cascades, tc_write_txn *txn,
                                                 tc_error *err);

/* Drops a definition, and a view's states with it. */
TC_MUST_CHECK tc_status tc_drop_definition(const tc_live_definition *definition, tc_write_txn *txn,
                                           tc_error *err);
