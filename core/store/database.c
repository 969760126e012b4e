#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/migration/migration.h"
#include "store/snapshot.h"
#include "store/wal/checkpoint.h"

#define TEMPORARY_PREFIX "tercet-tables-"
/* A younger temporary folder may be one that its maker has not locked yet. */
#define ABANDONED_AFTER_SECONDS 60
/* Tables whose ids are equal in this modulus share their locks. */
#define TABLE_LOCKS (UINT64_C(1) << 40)

tc_status tc_folder_list(const char *folder,
                         tc_status (*take)(void *self, const char *name, tc_error *err), void *self,
                         tc_error *err)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT ? TC_OK : tc_fail_errno(err, "cannot list '%s'", folder);
    tc_status status = TC_OK;
    while (status == TC_OK) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            status = errno ? tc_fail_errno(err, "cannot list '%s'", folder) : TC_OK;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            status = take(self, entry->d_name, err);
    }
    closedir(listing);
    return status;
}

tc_status tc_database_sync_folder(const tc_database *database, const char *folder, tc_error *err)
{
    return database->is_temporary ? TC_OK : tc_folder_sync(&database->fs, folder, err);
}

tc_status tc_folder_delete(const char *folder, const char *name, tc_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return unlink(path) == 0 || errno == ENOENT ? TC_OK
                                                : tc_fail_errno(err, "cannot delete '%s'", path);
}

static bool has_entries(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *entry = readdir(listing);
    while (entry && entry->d_name[0] == '.')
        entry = readdir(listing);
    const bool has_any = entry != NULL;
    closedir(listing);
    return has_any;
}

/* Whoever made the folder may not have synced its name yet, or may have failed to. So the writer of
 * its first file does. The markers of loads need not outlast a power cut. */
tc_status tc_database_make_folder(const tc_database *database, const char *folder, tc_error *err)
{
    if (mkdir(folder, 0777) != 0) {
        if (errno != EEXIST)
            return tc_fail_errno(err, "cannot make '%s'", folder);
        if (strcmp(folder, database->loads) == 0 || has_entries(folder))
            return TC_OK;
    }
    return tc_database_sync_folder(database, database->folder, err);
}

tc_status tc_database_create_file(const tc_database *database, const char *path, tc_file *out,
                                  tc_error *err)
{
    *out = (tc_file){&database->fs, open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), path,
                     .is_regular = true};
    return out->fd >= 0 ? TC_OK : tc_fail_errno(err, "cannot write '%s'", path);
}

tc_status tc_draw_id(uint64_t *out, tc_error *err)
{
    if (getentropy(out, sizeof *out) != 0)
        return tc_fail_errno(err, "cannot draw a random number");
    *out = (*out >> 3) + 1;
    return TC_OK;
}

/* Workers may see the folder of the segments, but not the database's link to it. */
static tc_status follow_segments_link(tc_database *database, tc_error *err)
{
    char full[PATH_MAX];
    if (!realpath(database->segments, full))
        return TC_OK; /* whoever needs the folder makes it, or reports it */
    if (strlen(full) >= sizeof database->segments)
        return tc_fail(err, TC_ERR_LIMIT, "the path of the segments' folder is too long");
    memcpy(database->segments, full, strlen(full) + 1);
    return TC_OK;
}

/* By its full path, which stays right in another process or working folder. */
static tc_status set_paths(tc_database *database, const char *folder, tc_error *err)
{
    char full[PATH_MAX];
    struct stat facts;
    if (!realpath(folder, full) || stat(full, &facts) != 0)
        return tc_fail_errno(err, "cannot open the database '%s'", folder);
    if (!S_ISDIR(facts.st_mode))
        return tc_fail(err, TC_ERR_IO, "the database '%s' is not a folder", folder);
    if (strlen(full) >= sizeof database->folder)
        return tc_fail(err, TC_ERR_LIMIT, "the path of the database is too long");
    const char *kept = memcpy(database->folder, full, strlen(full) + 1);
    const int most = sizeof database->folder;
    snprintf(database->catalog_path, sizeof database->catalog_path, "%.*s/catalog.sqlite", most,
             kept);
    snprintf(database->pins_path, sizeof database->pins_path, "%.*s/claims", most, kept);
    snprintf(database->segments, sizeof database->segments, "%.*s/segments", most, kept);
    snprintf(database->loads, sizeof database->loads, "%.*s/loads", most, kept);
    snprintf(database->manifests, sizeof database->manifests, "%.*s/manifests", most, kept);
    snprintf(database->logs, sizeof database->logs, "%.*s/logs", most, kept);
    return follow_segments_link(database, err);
}

static tc_status note_presence(void *has_any, const char *name, tc_error *err)
{
    (void)name, (void)err;
    *(bool *)has_any = true;
    return TC_OK;
}

static bool is_unwritten(const tc_database *database)
{
    struct stat facts;
    return stat(database->state.wal.path, &facts) != 0 && errno == ENOENT &&
           (stat(database->catalog_path, &facts) != 0 || facts.st_size == 0);
}

/* Under the WAL lock. An empty log beside segments would hide that the real one is lost. */
static tc_status create_log(tc_database *database, const tc_context *context, tc_error *err)
{
    bool has_segments = false;
    TC_TRY(tc_folder_list(database->segments, note_presence, &has_segments, err));
    if (has_segments) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                        "'%s' is missing, but there are segments", database->state.wal.path);
        tc_error_hint(err, "restore the database from a backup");
        return TC_ERR_DATA;
    }
    TC_TRY(tc_checkpoint_write(database, context, &(tc_version){0}, err));
    tc_version1_tidy(database, context);
    return TC_OK;
}

static tc_status open_lasting(tc_database *database, const tc_context *context, const char *folder,
                              tc_error *err)
{
    /* This mode guards all that is inside. A folder that exists keeps the one it was given. */
    const bool is_new = mkdir(folder, 0700) == 0;
    if (!is_new && errno != EEXIST)
        return tc_fail_errno(err, "cannot make the database '%s'", folder);
    TC_TRY(set_paths(database, folder, err));
    if (is_new) {
        char parent[PATH_MAX];
        snprintf(parent, sizeof parent, "%s/..", database->folder);
        TC_TRY(tc_database_sync_folder(database, parent, err));
    }
    tc_wal *wal = &database->state.wal;
    TC_TRY(tc_wal_open(wal, &database->fs, database->folder, err));
    if (faccessat(AT_FDCWD, database->folder, W_OK, AT_EACCESS) != 0 ||
        (faccessat(AT_FDCWD, wal->path, W_OK, AT_EACCESS) != 0 && errno != ENOENT))
        database->write_error = errno;
    if (!is_unwritten(database))
        return TC_OK;
    TC_TRY(tc_wal_lock(wal, context, err));
    const tc_status status = is_unwritten(database) ? create_log(database, context, err) : TC_OK;
    tc_wal_unlock(wal);
    return status;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_folder(const char *folder)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

/* The temporary database of a process that was killed. */
static tc_status remove_if_abandoned(void *parent, const char *name, tc_error *err)
{
    char folder[PATH_MAX], pins[PATH_MAX + 8];
    struct stat facts;
    (void)err;
    snprintf(folder, sizeof folder, "%s/%s", (const char *)parent, name);
    if (strncmp(name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) != 0 ||
        lstat(folder, &facts) != 0 || !S_ISDIR(facts.st_mode) || facts.st_uid != geteuid() ||
        time(NULL) - facts.st_mtime < ABANDONED_AFTER_SECONDS)
        return TC_OK;
    snprintf(pins, sizeof pins, "%s/owner", folder);
    tc_file probe = {.fd = open(pins, O_RDONLY | O_CLOEXEC)};
    if (probe.fd >= 0 && !tc_pin_is_held(&probe, 0, 1))
        remove_folder(folder);
    tc_file_close(&probe);
    return TC_OK;
}

tc_status tc_database_need_folder(tc_database *database, tc_error *err)
{
    if (database->folder[0])
        return TC_OK;
    const char *parent = tc_fs_spill_dir(&database->fs);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TEMPORARY_PREFIX "XXXXXX", parent);
    if (!mkdtemp(path)) {
        tc_error_set_errno(err, "cannot make a temporary folder in '%s'", parent);
        tc_error_hint(err, "name a writable folder with --spill-dir, or a database with --db");
        return TC_ERR_IO;
    }
    TC_TRY(set_paths(database, path, err));
    snprintf(path, sizeof path, "%s/owner", database->folder);
    TC_TRY(tc_pin_take(path, 0, 1, &database->presence, err));
    database->presence.name = database->folder;
    return tc_folder_list(parent, remove_if_abandoned, (void *)parent, err);
}

tc_status tc_database_open(const tc_context *context, const char *folder, tc_database **out,
                           tc_error *err)
{
    tc_database *database = *out = tc_alloc_zeroed(context->memory, 1, sizeof *database, err);
    if (!database)
        return TC_ERR_MEMORY;
    database->memory = context->memory;
    database->is_temporary = !folder;
    tc_wal_state_init(&database->state);
    database->fs = *context->fs;
    database->fs.confined = false;
    database->presence = TC_FILE_CLOSED;
    const tc_status status =
        folder ? open_lasting(database, context, folder, err)
               : tc_wal_state_start_empty(&database->state, database->memory, err);
    if (status != TC_OK) {
        tc_database_close(database);
        *out = NULL;
    }
    return status;
}

static tc_status link_segments(tc_database *database, const char *folder, tc_error *err)
{
    char full[PATH_MAX], parent[PATH_MAX + 8];
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || !realpath(folder, full))
        return tc_fail_errno(err, "cannot make the folder '%s'", folder);
    snprintf(parent, sizeof parent, "%s/..", full);
    TC_TRY(tc_database_sync_folder(database, parent, err));
    if (symlink(full, database->segments) != 0 && errno != EEXIST)
        return tc_fail_errno(err, "cannot make the link '%s'", database->segments);
    return tc_database_sync_folder(database, database->folder, err);
}

tc_status tc_database_place_segments(tc_database *database, const char *folder, tc_error *err)
{
    char full[PATH_MAX];
    struct stat facts;
    if (lstat(database->segments, &facts) != 0)
        TC_TRY(link_segments(database, folder, err));
    TC_TRY(follow_segments_link(database, err));
    if (realpath(folder, full) && strcmp(full, database->segments) == 0)
        return TC_OK;
    tc_error_set(err, TC_ERR_IO, "the database keeps its segments in '%s', not in '%s'",
                 database->segments, folder);
    tc_error_hint(err, "to change that, move the files and remove '%s/segments'", database->folder);
    return TC_ERR_IO;
}

tc_status tc_database_folder(tc_database *database, const char **out, tc_error *err)
{
    *out = database->folder;
    return tc_database_need_folder(database, err);
}

bool tc_database_is_writable(const tc_database *database)
{
    return database->write_error == 0;
}

tc_status tc_database_refuse_writing(const tc_database *database, tc_error *err)
{
    errno = database->write_error;
    return tc_fail_errno(err, "cannot write '%s'", database->state.wal.path);
}

void tc_database_close(tc_database *database)
{
    if (!database)
        return;
    tc_wal_state_release(&database->state);
    if (database->is_temporary && database->folder[0])
        remove_folder(database->folder);
    tc_file_close(&database->presence);
    tc_free(database);
}

tc_status tc_database_migrate(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_snapshot *snapshot;
    TC_TRY(tc_snapshot_take(database, context, &snapshot, err));
    const bool is_imported = tc_snapshot_version(snapshot)->is_imported;
    tc_snapshot_release(snapshot);
    if (!is_imported || !tc_database_is_writable(database))
        return TC_OK;
    TC_TRY(tc_wal_state_lock(database, context, err));
    tc_wal_state_unlock(database);
    return TC_OK;
}

static tc_status read_manifest(const tc_table_version *table, const tc_context *context,
                               tc_error *err)
{
    const tc_partition_list *list;
    tc_buffer block = {.memory = context->memory};
    tc_status status = tc_segment_set_partitions(table ? table->segments : NULL, &list, err);
    for (size_t i = 0; status == TC_OK && i < list->count; i++) {
        tc_buffer_clear(&block);
        status = tc_partition_encode(list->partitions[i], &block, err);
    }
    tc_buffer_release(&block);
    return status;
}

tc_status tc_database_check(const tc_database *database, const tc_context *context, uint64_t table,
                            tc_error *err)
{
    tc_database *again;
    tc_snapshot *snapshot;
    if (database->is_temporary)
        return TC_OK;
    TC_TRY(tc_database_open(context, database->folder, &again, err));
    tc_status status = tc_snapshot_take(again, context, &snapshot, err);
    if (status == TC_OK)
        status =
            read_manifest(tc_version_table(tc_snapshot_version(snapshot), table), context, err);
    tc_snapshot_release(snapshot);
    tc_database_close(again);
    return status;
}

uint64_t tc_table_lock_number(uint64_t table)
{
    return table % TABLE_LOCKS;
}

/* It migrates first, because the rows of an imported memtable have no generations to flush by. */
tc_status tc_table_lock(tc_database *database, const tc_context *context, uint64_t table,
                        tc_table_lock_kind kind, bool waits, tc_file *out, tc_error *err)
{
    const int64_t byte =
        TC_FIRST_TABLE_LOCK + (int64_t)(kind * TABLE_LOCKS + tc_table_lock_number(table));
    *out = TC_FILE_CLOSED;
    TC_TRY(tc_database_migrate(database, context, err));
    TC_TRY(tc_database_need_folder(database, err));
    return tc_lock_take(database->pins_path, context, byte, waits, out, err);
}
