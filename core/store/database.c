#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/segment/entry.h"

#define TEMPORARY_PREFIX "tercet-tables-"
/* A younger temporary folder may be one that its maker has not locked yet. */
#define ABANDONED_AFTER_SECONDS 60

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
    if (database->is_temporary)
        return TC_OK;
    tc_file file = {&database->fs, open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                    .name = folder};
    const tc_status status =
        file.fd < 0 ? tc_fail_errno(err, "cannot open '%s'", folder) : tc_file_sync(&file, err);
    tc_file_close(&file);
    return status;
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
    return follow_segments_link(database, err);
}

static tc_status note_presence(void *has_any, const char *name, tc_error *err)
{
    (void)name, (void)err;
    *(bool *)has_any = true;
    return TC_OK;
}

/* An empty catalog beside segments would hide that the real one is lost. */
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
    struct stat facts;
    bool has_segments = false;
    if (stat(database->catalog_path, &facts) != 0 || facts.st_size == 0)
        TC_TRY(tc_folder_list(database->segments, note_presence, &has_segments, err));
    /* Another process may have made both just now. */
    if (has_segments && (stat(database->catalog_path, &facts) != 0 || facts.st_size == 0)) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                        "'%s' is missing or empty, but there are segments", database->catalog_path);
        tc_error_hint(err, "restore the database from a backup");
        return TC_ERR_DATA;
    }
    return tc_catalog_open(&database->catalog, context, database->catalog_path, err);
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

static tc_status open_temporary(tc_database *database, const tc_context *context, tc_error *err)
{
    const char *parent = tc_fs_spill_dir(&database->fs);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" TEMPORARY_PREFIX "XXXXXX", parent);
    if (!mkdtemp(path)) {
        tc_error_set_errno(err, "cannot make a temporary folder in '%s'", parent);
        tc_error_hint(err, "name a writable folder with --spill-dir, or a database with --db");
        return TC_ERR_IO;
    }
    database->is_temporary = true;
    TC_TRY(set_paths(database, path, err));
    snprintf(path, sizeof path, "%s/owner", database->folder);
    TC_TRY(tc_pin_take(path, 0, 1, &database->presence, err));
    database->presence.name = database->folder;
    TC_TRY(tc_folder_list(parent, remove_if_abandoned, (void *)parent, err));
    return tc_catalog_open(&database->catalog, context, NULL, err);
}

tc_status tc_database_open(const tc_context *context, const char *folder, tc_database **out,
                           tc_error *err)
{
    tc_database *database = *out = tc_alloc_zeroed(context->memory, 1, sizeof *database, err);
    if (!database)
        return TC_ERR_MEMORY;
    database->fs = *context->fs;
    database->fs.confined = false;
    database->presence = TC_FILE_CLOSED;
    const tc_status status = folder ? open_lasting(database, context, folder, err)
                                    : open_temporary(database, context, err);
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

const char *tc_database_folder(const tc_database *database)
{
    return database->folder;
}

void tc_database_close(tc_database *database)
{
    if (!database)
        return;
    tc_catalog_close(&database->catalog);
    if (database->is_temporary && database->folder[0])
        remove_folder(database->folder);
    tc_file_close(&database->presence);
    tc_free(database);
}

tc_status tc_database_generation(tc_database *database, const tc_context *context, int64_t *out,
                                 tc_error *err)
{
    return tc_catalog_generation(&database->catalog, context, out, err);
}

tc_status tc_database_has_load(tc_database *database, const tc_context *context, uint64_t id,
                               bool *out, tc_error *err)
{
    const tc_segment_name first = tc_segment_name_of((tc_segment_id){id, 0});
    const tc_catalog_statement find = {"SELECT 1 FROM segments WHERE file = ?",
                                       .parameters = {{.text = first.text}}};
    int64_t is_listed = false;
    TC_TRY(tc_catalog_number(&database->catalog, context, find, &is_listed, err));
    *out = is_listed;
    return TC_OK;
}

static tc_status expect_ok(void *catalog, sqlite3_stmt *row, tc_error *err)
{
    const char *finding = (const char *)sqlite3_column_text(row, 0);
    if (finding && strcmp(finding, "ok") == 0)
        return TC_OK;
    return tc_catalog_blame(catalog, tc_fail(err, TC_ERR_DATA, "%s", finding ? finding : ""), err);
}

tc_status tc_database_check(tc_database *database, const tc_context *context, tc_error *err)
{
    const tc_catalog_statement check = {"PRAGMA integrity_check(1)", .take_row = expect_ok,
                                        .self = &database->catalog};
    return tc_catalog_run(&database->catalog, context, check, err);
}
