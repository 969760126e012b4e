/* What a statement sees of streams and continuous views. They are read from its snapshot, as tables
 * are, so it takes no lock, and opens only the views that it names. */
#pragma once
#include "stream/bind_context.h"

typedef struct tc_store tc_store; /* session/catalog/store.h */

/* Start with {0}. */
typedef struct {
    tc_bind_context binding; /* from when it is first needed */
    bool met_stream;         /* the attempt failed because it read a stream */
    bool only_describes;
} tc_read_snapshot;

/* They last until the statement ends. */
TC_MUST_CHECK tc_status tc_read_snapshot_definitions(tc_store *store, const tc_definition_set **out,
                                                     tc_error *err);
/* The stream, transform or continuous view of that name. *out is NULL if there is none. */
TC_MUST_CHECK tc_status tc_read_snapshot_find(tc_store *store, const char *name,
                                              const tc_live_definition **out, tc_error *err);
/* For statements that need a stored table: refuses the name of any of those. */
TC_MUST_CHECK tc_status tc_read_snapshot_check_table(tc_store *store, const char *name,
                                                     tc_error *err);

/* As tc_catalog.bind_relation, for those, for output_of and for the schema pipelinedb. */
TC_MUST_CHECK tc_status tc_read_snapshot_bind(tc_store *store, tc_binder *binder,
                                              const tc_syntax *relation, const tc_plan **out);

/* At the end of the statement, before its snapshot is released. */
void tc_read_snapshot_release(tc_read_snapshot *read_snapshot);
