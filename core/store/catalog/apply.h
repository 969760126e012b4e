/* Applies the entries of WAL records to a version. Commits, replay and the import of format version
 * 1 all change versions in this one way. */
#pragma once
#include "store/catalog/version.h"
#include "store/wal/record.h"

typedef enum {
    TC_CONFLICT_NONE,
    TC_CONFLICT_ROWS_GONE, /* a segment that it drops, or rows that it flushes */
    TC_CONFLICT_REDEFINED, /* a table or a definition was dropped or altered */
} tc_conflict;

/* The caller sets the first group, and zeroes the rest. */
typedef struct {
    tc_version *version; /* not shared yet, and with the record's generation */
    /* The record is yet to be committed, so an entry that does not fit is a conflict with other
     * commits and not damage, and everything is checked at once. */
    bool is_commit;
    /* For checkpoints. */
    const tc_fs *fs;
    const char *manifests;     /* the folder */
    const tc_version *earlier; /* whose decoded entries may be shared; may be NULL */

    tc_conflict conflict;
    bool adds_data; /* some entry does not just drop something */
} tc_applier;

/* The entry is not trusted. After a failure, the version may only be released. */
TC_MUST_CHECK tc_status tc_apply_entry(void *applier, tc_wal_entry entry, tc_error *err);

/* Fails a commit with SQLSTATE 40001. `name` is that of what it touches, or empty. */
tc_status tc_applier_refuse(tc_applier *applier, tc_conflict conflict, const char *name,
                            tc_error *err);
