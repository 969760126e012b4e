/* Drops the groups of a view whose ttl has passed. */
#pragma once
#include "stream/bind_context.h"

/* Whether enough have expired in the bind context's snapshot to be worth a purge. */
TC_MUST_CHECK tc_status tc_ttl_is_due(tc_bind_context *binding, const tc_live_definition *view,
                                      bool *out);
/* Goes by the context's time. It works from a snapshot of its own, and holds the WAL lock only to
 * commit. It waits for a flush or a compaction of the view. */
TC_MUST_CHECK tc_status tc_ttl_purge(tc_streams *streams, tc_context *context,
                                     const Tercet__StreamDefinition *view, tc_error *err);
