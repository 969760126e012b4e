/* What a table with columns from paths is made of. Private to this folder. */
#pragma once
#include "base/text/names.h"
#include "formats/file_methods.h"
#include "formats/paths/paths.h"

/* Where a column comes from, unless that is a column of the files. The numbers travel. */
#define TC_FROM_FILENAME UINT32_MAX
#define TC_FROM_FOLDER (UINT32_MAX - 1)

typedef struct {
    tc_table table;
    tc_arena arena;
    tc_table *files;
    const uint32_t *sources; /* for each column */
    /* The columns that the paths offer. One gives way to a column of the files with its name. */
    tc_schema offered;
    bool offers_filename; /* as the last of them */
    bool is_declared;
} tc_path_table;

static inline bool tc_is_from_path(uint32_t source)
{
    return source >= TC_FROM_FOLDER;
}

static inline bool tc_schema_has(const tc_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++)
        if (tc_names_match(schema->fields[i].name, name))
            return true;
    return false;
}

/* Without files or columns. NULL on failure. */
TC_MUST_CHECK tc_path_table *tc_path_table_create(tc_memory *memory, tc_error *err);
/* Takes the name, the size and so on from the files. */
void tc_path_table_follow(tc_path_table *self);
/* Unless the columns are declared: makes them the files', then those offered. */
TC_MUST_CHECK tc_status tc_path_table_list_columns(tc_path_table *self, tc_error *err);

/* What a column that comes from paths holds for one. It may borrow from the path and `arena`. */
TC_MUST_CHECK tc_status tc_path_table_value(const tc_path_table *self, uint32_t column,
                                            const char *path, const tc_zone *zone, tc_arena *arena,
                                            tc_value *out, tc_error *err);

/* Its methods. */
TC_MUST_CHECK tc_status tc_path_table_scan(const tc_table *table, tc_context *context,
                                           const tc_scan_request *request, tc_source **out,
                                           tc_error *err);
void tc_path_table_place_row(tc_cursor *base, size_t row, tc_error *err);
TC_MUST_CHECK tc_status tc_path_table_encode(const tc_table *table, tc_buffer *out, tc_error *err);
