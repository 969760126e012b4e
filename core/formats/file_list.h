/* Finding and opening the files of a table, whatever their format. */
#pragma once
#include "formats/file_table.h"

/* For files whose columns differ. */
#define TC_UNION_HINT \
    "union_by_name => true or --union-by-name reads a column that a file lacks as NULL"

typedef struct {
    const char *name; /* of the table: its first pattern */
    const char **paths;
    size_t count;
} tc_file_list;

/* What the spec's patterns match, in order, allocated in `arena`. Unless `may_be_empty`, each must
 * match something. */
TC_MUST_CHECK tc_status tc_file_list_make(const tc_context *context, const tc_file_spec *spec,
                                          bool may_be_empty, tc_arena *arena, tc_file_list *out,
                                          tc_error *err);

/* Opens one of them. For "-" that is standard input, and *path becomes its name. */
TC_MUST_CHECK tc_status tc_file_list_open(const tc_context *context, const char **path,
                                          tc_file *out, tc_error *err);

/* To another process, such a path means another file. */
bool tc_path_names_own_descriptor(const char *path);
