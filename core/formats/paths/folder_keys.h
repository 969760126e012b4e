/* Folders named key=value, as Hive, Spark, pyarrow and DuckDB write them. */
#pragma once
#include "data/value.h"

/* A folder's name, in a path. */
typedef struct {
    const char *key, *value; /* the key ends before the '=' that precedes the value */
    size_t key_length, value_length;
} tc_folder_key;

/* Finds the next one from *path on, and moves *path past it. A file's own name is none. */
bool tc_folder_key_next(const char **path, tc_folder_key *out);

/* Its text without percent escapes, in `arena`. NULL on failure. */
TC_MUST_CHECK const char *tc_folder_key_name(const tc_folder_key *folder, tc_arena *arena,
                                             tc_error *err);

/* The value of the innermost folder with that key, likewise. *out is NULL if there is none, or if
 * it stands for NULL. */
TC_MUST_CHECK tc_status tc_folder_key_find(const char *path, const char *name, tc_arena *arena,
                                           const char **out, tc_error *err);

/* BIGINT, DATE or STRING. */
tc_type tc_folder_value_type(const char *value);

/* The length of the folders that all patterns begin with, spelled out. They say where the table is,
 * and are none of its columns. */
size_t tc_patterns_base_length(const char *const *patterns, size_t count);
