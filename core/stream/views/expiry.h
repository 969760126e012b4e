/* Drops the steps that have left sliding windows, and the groups whose ttl has passed. Readers
 * filter those out anyway, so this only frees their memory and tells the output streams. */
#pragma once
#include "stream/wal/wal_state.h"

/* Takes the WAL lock, then expires the views that are due. Only a failure to lock is an error. Any
 * other is a notice, and that view is tried again later. */
TC_MUST_CHECK tc_status tc_wal_state_lock_and_expire(tc_wal_state *wal_state,
                                                     const tc_context *context,
                                                     tc_database *database, tc_error *err);
