/* The names of a file's columns, which match in any letter case. */
#pragma once
#include "formats/source/input.h"

/* Hashes spare most comparisons, which are slow for long names in other scripts. */
typedef struct {
    size_t count;
    const char *names[TC_MAX_COLUMNS];
    uint32_t hashes[TC_MAX_COLUMNS];
} tc_name_list;

/* Of these names, which it borrows. Free it with tc_free. NULL on failure. */
TC_MUST_CHECK tc_name_list *tc_name_list_create(tc_memory *memory, const char *const *names,
                                                size_t count, tc_error *err);
/* The list must have room. */
void tc_name_list_add(tc_name_list *list, const char *name);
/* The first that matches, or TC_NO_CELL. */
uint32_t tc_name_list_find(const tc_name_list *list, const char *name);

/* Calls an empty or NULL name column3, by its place, and a repeated one temp_2. */
TC_MUST_CHECK tc_status tc_names_make_distinct(const char **names, size_t count, tc_arena *arena,
                                               tc_error *err);
