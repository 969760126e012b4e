/* The dependencies among streams, transforms and views. All of this needs the WAL lock. */
#pragma once
#include "stream/wal/wal_state.h"

/* Bounds the nesting of views that read views. */
#define TC_MAX_LIVE_DEPTH 100

/* The streams and tables into which a definition's output function inserts. */
typedef struct {
    char *const *names;
    size_t count;
} tc_targets;

tc_targets tc_targets_of(const tc_wal_state *state, const Tercet__StreamDefinition *definition);

/* Puts each definition after all that feed it. */
void tc_wal_state_sort_definitions(tc_wal_state *state);

/* Refuses a transform whose rows would come back to its source, if it had these targets. */
TC_MUST_CHECK tc_status tc_wal_state_check_cycle(tc_wal_state *state,
                                                 const Tercet__StreamDefinition *transform,
                                                 tc_targets targets, tc_error *err);

/* Call before dropping `name`. Fails if a transform or a view depends on it. With `cascades` it
 * adds entries to the record that drop all direct and indirect dependents instead. */
TC_MUST_CHECK tc_status tc_wal_state_drop_dependents(tc_wal_state *state, const tc_context *context,
                                                     const char *name, bool is_function,
                                                     bool cascades, tc_buffer *record,
                                                     tc_error *err);
