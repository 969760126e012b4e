/* The users of a database. They are kept apart from the log, in a file that only the database's
 * owner can read. The file is small, and is read anew whenever it is needed, so that a change
 * counts at once in every process. */
#pragma once
#include "store/database.h"

#define TC_USERS_NAME "tercet.users"
#define TC_MAX_USERS 1000
#define TC_USER_NAME_BYTES 64

/* Each level has the rights of those before it. */
typedef enum {
    TC_LEVEL_NONE,
    TC_LEVEL_READER,
    TC_LEVEL_WRITER,
    TC_LEVEL_OWNER,
} tc_access_level;

/* The bits are stored. */
enum {
    TC_GRANTED_READ = 1,  /* pg_read_all_data */
    TC_GRANTED_WRITE = 2, /* pg_write_all_data */
};

/* A SCRAM verifier as PostgreSQL spells it. */
typedef struct {
    char text[160];
} tc_verifier_text;

/* Stored as it is, so the texts are padded with zeros. */
typedef struct {
    uint32_t id; /* from 1, and never used again */
    uint32_t grants;
    char name[TC_USER_NAME_BYTES];
    tc_verifier_text verifier; /* empty for a user who cannot log in */
} tc_user;

/* Start with the budget. */
typedef struct {
    tc_memory *memory;
    tc_user *items;
    size_t count, capacity;
    uint32_t last_id; /* 0 if there has never been a user */
} tc_user_list;

tc_access_level tc_user_level(const tc_user *user);

/* Release *list also after a failure. */
TC_MUST_CHECK tc_status tc_users_load(const tc_database *database, tc_user_list *list,
                                      tc_error *err);
void tc_users_release(tc_user_list *list);
/* NULL if there is none. */
tc_user *tc_users_find(const tc_user_list *list, const char *name);

/* Loads the list, has `change` edit it, and stores it durably, while other changes wait. */
TC_MUST_CHECK tc_status tc_users_change(tc_database *database, const tc_context *context,
                                        tc_status (*change)(void *self, tc_user_list *list,
                                                            tc_error *err),
                                        void *self, tc_error *err);

/* The rest is for backups. */

TC_MUST_CHECK tc_status tc_users_read(const tc_file *file, tc_user_list *list, tc_error *err);
TC_MUST_CHECK tc_status tc_users_write(const tc_user_list *list, const tc_file *file,
                                       tc_error *err);
/* Replaces the folder's file of users. One thread or process at a time. */
TC_MUST_CHECK tc_status tc_users_save(const tc_user_list *list, const tc_fs *fs, const char *folder,
                                      tc_error *err);
