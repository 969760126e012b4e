#include "store/users.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/os/atomic_file.h"
#include "base/text/names.h"
#include "store/database_state.h"

#define MAGIC "TercetUs"
#define VERSION 1
/* No table has this id, so its flush lock is free to make changes of users take turns. */
#define NO_TABLE 0

typedef struct {
    char magic[8];
    uint32_t version, last_id;
    uint64_t checksum; /* of the users that follow, seeded with last_id */
} header;

_Static_assert(sizeof(header) == 24 && sizeof(tc_user) == 232, "these are the file's format");

tc_access_level tc_user_level(const tc_user *user)
{
    return user->grants & TC_GRANTED_WRITE  ? TC_LEVEL_WRITER
           : user->grants & TC_GRANTED_READ ? TC_LEVEL_READER
                                            : TC_LEVEL_NONE;
}

static uint64_t checksum_of(const tc_user_list *list)
{
    return XXH3_64bits_withSeed(list->items, list->count * sizeof(tc_user), list->last_id);
}

static tc_status fail_damaged(const tc_file *file, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "'%s' is damaged", file->name);
    tc_error_hint(err, "take it from a backup, or remove it and create the users again");
    return TC_ERR_DATA;
}

tc_status tc_users_read(const tc_file *file, tc_user_list *list, tc_error *err)
{
    header head;
    if (file->stamp.size < sizeof head)
        return fail_damaged(file, err);
    TC_TRY(tc_file_read(file, 0, &head, sizeof head, err));
    if (memcmp(head.magic, MAGIC, sizeof head.magic) != 0)
        return fail_damaged(file, err);
    if (head.version != VERSION) {
        tc_error_set(err, TC_ERR_DATA,
                     "'%s' has format version %" PRIu32 ", but this Tercet reads only %d",
                     file->name, head.version, VERSION);
        tc_error_hint(err, "use a newer Tercet");
        return TC_ERR_DATA;
    }
    const uint64_t bytes = file->stamp.size - sizeof head, count = bytes / sizeof(tc_user);
    if (bytes % sizeof(tc_user) != 0 || count > TC_MAX_USERS)
        return fail_damaged(file, err);
    TC_TRY(tc_grow(list->memory, &list->items, &list->capacity, count + 1, sizeof(tc_user), err));
    TC_TRY(tc_file_read(file, sizeof head, list->items, bytes, err));
    list->count = count;
    list->last_id = head.last_id;
    bool is_sound = checksum_of(list) == head.checksum;
    for (const tc_user *user = list->items; user < list->items + count; user++)
        is_sound &= user->id != 0 && !user->name[sizeof user->name - 1] &&
                    !user->verifier.text[sizeof user->verifier.text - 1];
    return is_sound ? TC_OK : fail_damaged(file, err);
}

tc_status tc_users_load(const tc_database *database, tc_user_list *list, tc_error *err)
{
    char path[PATH_MAX];
    tc_file file;
    if (database->is_temporary)
        return TC_OK;
    snprintf(path, sizeof path, "%s/" TC_USERS_NAME, database->folder);
    tc_error failure;
    if (tc_file_open(&database->fs, path, &file, &failure) != TC_OK)
        return failure.sqlstate == TC_SQLSTATE_UNDEFINED_FILE ? TC_OK : (*err = failure).status;
    const tc_status status = tc_users_read(&file, list, err);
    tc_file_close(&file);
    return status;
}

void tc_users_release(tc_user_list *list)
{
    tc_free(list->items);
    *list = (tc_user_list){.memory = list->memory};
}

tc_user *tc_users_find(const tc_user_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++)
        if (tc_names_match(list->items[i].name, name))
            return &list->items[i];
    return NULL;
}

tc_status tc_users_write(const tc_user_list *list, const tc_file *file, tc_error *err)
{
    header head = {.version = VERSION, .last_id = list->last_id, .checksum = checksum_of(list)};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    TC_TRY(tc_file_write(file, 0, &head, sizeof head, err));
    return tc_file_write(file, sizeof head, list->items, list->count * sizeof(tc_user), err);
}

/* Not by tc_file_open_atomic, which gives a new file the usual mode, and keeps that of an old one.
 */
tc_status tc_users_save(const tc_user_list *list, const tc_fs *fs, const char *folder,
                        tc_error *err)
{
    char path[PATH_MAX], pending[PATH_MAX + 8];
    if (snprintf(path, sizeof path, "%s/" TC_USERS_NAME, folder) >= (int)sizeof path)
        return tc_fail(err, TC_ERR_LIMIT, "the path of the folder is too long");
    snprintf(pending, sizeof pending, "%s.new", path);
    unlink(pending);
    tc_file file = {fs, open(pending, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), path,
                    .is_regular = true};
    if (file.fd < 0)
        return tc_fail_errno(err, "cannot write '%s'", path);
    tc_status status = tc_users_write(list, &file, err);
    if (status == TC_OK)
        status = tc_file_sync(&file, err);
    if (status == TC_OK && rename(pending, path) != 0)
        status = tc_fail_errno(err, "cannot write '%s'", path);
    if (status == TC_OK)
        status = tc_file_sync_folder(&file, folder, err);
    else
        unlink(pending);
    tc_file_close(&file);
    return status;
}

tc_status tc_users_change(tc_database *database, const tc_context *context,
                          tc_status (*change)(void *self, tc_user_list *list, tc_error *err),
                          void *self, tc_error *err)
{
    if (database->is_temporary) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                        "a temporary database has no users");
        tc_error_hint(err, "name a database with --db");
        return TC_ERR_QUERY;
    }
    if (!tc_database_is_writable(database))
        return tc_database_refuse_writing(database, err);
    tc_user_list list = {.memory = context->memory};
    tc_file lock;
    TC_TRY(tc_table_lock(database, context, NO_TABLE, TC_LOCK_FLUSH, true, &lock, err));
    tc_status status = tc_users_load(database, &list, err);
    if (status == TC_OK)
        status = change(self, &list, err);
    if (status == TC_OK && list.last_id != 0)
        status = tc_users_save(&list, &database->fs, database->folder, err);
    tc_users_release(&list);
    tc_file_close(&lock);
    return status;
}
