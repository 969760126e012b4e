/* The members of a tc_database. Private to this layer. */
#pragma once
#include <limits.h>

#include "store/catalog/catalog.h"
#include "store/database.h"

struct tc_database {
    tc_fs fs; /* not confined: the operator chose the folder, and no statement names its files */
    bool is_temporary;
    tc_file presence; /* locks a temporary database's folder while it is in use */
    tc_catalog_file catalog;
    /* These leave room for a file's name. */
    char folder[PATH_MAX - 128];
    char catalog_path[PATH_MAX - 64], pins_path[PATH_MAX - 64];
    char segments[PATH_MAX - 64], loads[PATH_MAX - 64];
};

/* Makes the names in a folder durable. */
TC_MUST_CHECK tc_status tc_database_sync_folder(const tc_database *database, const char *folder,
                                                tc_error *err);

/* Offers the name of each entry but "." and "..". A missing folder is empty. */
TC_MUST_CHECK tc_status tc_folder_list(const char *folder,
                                       tc_status (*take)(void *self, const char *name,
                                                         tc_error *err),
                                       void *self, tc_error *err);
