/* Writing a version as a new log. Private to this layer. */
#pragma once
#include "store/catalog/version.h"
#include "store/database.h"

/* Under the WAL lock: replaces the log by one that holds the version, as the next generation. The
 * caller then reloads it. */
TC_MUST_CHECK tc_status tc_checkpoint_write(tc_database *database, const tc_context *context,
                                            const tc_version *version, tc_error *err);

typedef struct {
    tc_database *database; /* a temporary one with a folder, and with nothing in that */
    uint64_t id;           /* of the database that the version belongs to */
    tc_status (*take_manifest)(void *self, tc_segment_id id, tc_error *err);
    void *self;
} tc_checkpoint_export;

/* For a backup: writes the version's log and all its manifests into another folder. */
TC_MUST_CHECK tc_status tc_checkpoint_write_copy(const tc_context *context,
                                                 const tc_version *version, tc_checkpoint_export to,
                                                 tc_error *err);

/* The name in the folder of replaced logs of the one that begins with this generation. */
tc_segment_name tc_replaced_log_name(int64_t generation);
