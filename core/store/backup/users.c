#include "store/backup/users.h"

#include "objects/location.h"
#include "store/backup/files.h"
#include "store/users.h"

static tc_status upload(const tc_user_list *users, const tc_context *context, const char *top,
                        tc_error *err)
{
    tc_backup_file to;
    TC_TRY(tc_backup_file_create(context, top, TC_USERS_NAME, &to, err));
    tc_status status = tc_users_write(users, &to.file, err);
    if (status == TC_OK)
        status = tc_file_publish(&to.file, err);
    tc_file_close(&to.file);
    return status;
}

tc_status tc_backup_save_users(const tc_database *database, const tc_context *context,
                               const char *top, tc_error *err)
{
    tc_user_list users = {.memory = context->memory};
    tc_status status = tc_users_load(database, &users, err);
    if (status == TC_OK && users.last_id != 0)
        status = tc_location_is_object(top) ? upload(&users, context, top, err)
                                            : tc_users_save(&users, context->fs, top, err);
    tc_users_release(&users);
    return status;
}

tc_status tc_backup_restore_users(const tc_context *context, const char *top, const char *folder,
                                  tc_error *err)
{
    tc_backup_file from;
    TC_TRY(tc_backup_file_find(context, top, TC_USERS_NAME, &from, err));
    if (!from.is_open)
        return TC_OK;
    tc_user_list users = {.memory = context->memory};
    tc_status status = tc_users_read(&from.file, &users, err);
    if (status == TC_OK)
        status = tc_users_save(&users, context->fs, folder, err);
    tc_users_release(&users);
    tc_file_close(&from.file);
    return status;
}
