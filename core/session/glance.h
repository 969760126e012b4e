/* What a statement reads of the continuous views and of the logged rows of tables. Each is copied
 * when the statement first names it. If a copy would not belong to the same moment as the snapshot
 * and the earlier copies, the attempt fails, all are made anew together, and it starts again. */
#pragma once
#include "plan/bind.h"

typedef struct tc_store tc_store; /* session/store.h */

/* Start with {0}. */
typedef struct {
    struct tc_sighting *sightings;
    uint64_t version; /* the hub's, at the moment of the copies */
    bool is_outdated; /* why the attempt failed */
    bool met_stream;  /* as is this: it tried to read a stream */
    bool only_describes;
} tc_glance;

/* As a catalog's bind_live. With `wants_segments`, a table's logged rows are moved into those. */
TC_MUST_CHECK tc_status tc_glance_bind(tc_store *store, bool wants_segments, tc_binder *binder,
                                       const tc_syntax *relation, const tc_plan **out);
/* For statements about a table's segments: sees to it that the snapshot has all its rows in those.
 */
TC_MUST_CHECK tc_status tc_glance_at_segments(tc_store *store, const char *table, tc_error *err);

/* After an attempt that was outdated. Voids the snapshot's tables. */
TC_MUST_CHECK tc_status tc_glance_renew(tc_store *store, tc_error *err);
/* At the end of the statement. */
void tc_glance_release(tc_glance *glance);
