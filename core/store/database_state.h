/* The members of a tc_database. Private to this layer. */
#pragma once
#include <limits.h>

#include "store/database.h"
#include "store/wal/wal_state.h"

struct tc_database {
    tc_memory *memory;
    tc_fs fs; /* not confined: the operator chose the folder, and no statement names its files */
    bool is_temporary;
    int write_error;  /* errno, if this process may not write to it */
    tc_file presence; /* locks a temporary database's folder while it is in use */
    tc_wal_state state;
    _Atomic int64_t next_checkpoint; /* after a failed one, the earliest on tc_clock_steady */
    /* These leave room for a file's name. All are empty until a temporary database needs them. */
    char folder[PATH_MAX - 128];
    char catalog_path[PATH_MAX - 64], pins_path[PATH_MAX - 64];
    char segments[PATH_MAX - 64], loads[PATH_MAX - 64];
    char manifests[PATH_MAX - 64], logs[PATH_MAX - 64];
};

/* The error for a database that is not writable. */
tc_status tc_database_refuse_writing(const tc_database *database, tc_error *err);

/* Gives a temporary database its folder, unless it has one. */
TC_MUST_CHECK tc_status tc_database_need_folder(tc_database *database, tc_error *err);

/* Makes one of the database's sub-folders, unless it exists. */
TC_MUST_CHECK tc_status tc_database_make_folder(const tc_database *database, const char *folder,
                                                tc_error *err);
/* Makes the names in a folder durable. */
TC_MUST_CHECK tc_status tc_database_sync_folder(const tc_database *database, const char *folder,
                                                tc_error *err);
/* Opens a file that must be new, for writing. `path` must outlive *out. */
TC_MUST_CHECK tc_status tc_database_create_file(const tc_database *database, const char *path,
                                                tc_file *out, tc_error *err);

/* Offers the name of each entry but "." and "..". A missing folder is empty. */
TC_MUST_CHECK tc_status tc_folder_list(const char *folder,
                                       tc_status (*take)(void *self, const char *name,
                                                         tc_error *err),
                                       void *self, tc_error *err);
/* A missing file is no error. */
TC_MUST_CHECK tc_status tc_folder_delete(const char *folder, const char *name, tc_error *err);

/* A random number from 1 to 2^61. */
TC_MUST_CHECK tc_status tc_draw_id(uint64_t *out, tc_error *err);
