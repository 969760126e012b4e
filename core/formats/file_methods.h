/* What every table of files can do besides, whatever its format. */
#pragma once
#include "formats/source/input.h"

struct tc_file_methods {
    /* As their namesakes tc_file_table_*. The last may be NULL. */
    uint64_t (*least_split_bytes)(const tc_table *table);
    tc_status (*find_undeclared)(tc_context *context, const tc_table *table, const char **name,
                                 const char **path, tc_error *err);
    bool (*may_lack_columns)(const tc_table *table);

    /* The rest lets formats/paths add columns to a format's table. */

    /* The path of a file, or NULL past the last. */
    const char *(*path)(const tc_table *table, size_t file);
    /* As `scan`, but as if the files that are flagged had no rows. */
    tc_status (*scan_without)(const tc_table *table, tc_context *context,
                              const tc_scan_request *request, const bool *is_skipped,
                              tc_source **out, tc_error *err);
    /* Of the file that a cursor's last batch came from. */
    const char *(*path_of_batch)(const tc_cursor *cursor);
};
