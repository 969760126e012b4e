#include "formats/name_list.h"

#include <stdio.h>

#include "base/text/names.h"

tc_name_list *tc_name_list_create(tc_memory *memory, const char *const *names, size_t count,
                                  tc_error *err)
{
    tc_name_list *list = tc_alloc(memory, 1, sizeof *list, err);
    if (!list)
        return NULL;
    list->count = 0;
    for (size_t i = 0; i < count; i++)
        tc_name_list_add(list, names[i] ? names[i] : "");
    return list;
}

void tc_name_list_add(tc_name_list *list, const char *name)
{
    list->names[list->count] = name;
    list->hashes[list->count++] = tc_name_hash(name);
}

uint32_t tc_name_list_find(const tc_name_list *list, const char *name)
{
    const uint32_t hash = tc_name_hash(name);
    for (uint32_t i = 0; i < list->count; i++)
        if (list->hashes[i] == hash && tc_names_match(list->names[i], name))
            return i;
    return TC_NO_CELL;
}

/* `numbers` holds the last one tried for each name, at the place where that first appears, and
 * then the last one for empty names. */
static tc_status rename_repeats(tc_name_list *list, uint32_t *numbers, const char **names,
                                tc_arena *arena, tc_error *err)
{
    for (uint32_t i = 0; i < list->count; i++) {
        const char *stem = list->names[i];
        const uint32_t first = tc_name_list_find(list, stem);
        if (stem[0] && first == i)
            continue;
        const size_t size = strlen(stem) + 32;
        char *name = tc_arena_take(arena, size, 1, err);
        if (!name)
            return TC_ERR_MEMORY;
        uint32_t *number = &numbers[stem[0] ? first : TC_MAX_COLUMNS];
        *number = TC_MAX(*number, stem[0] ? 1 : i);
        do
            snprintf(name, size, "%s%s%u", stem, stem[0] ? "_" : "column", ++*number);
        while (tc_name_list_find(list, name) != TC_NO_CELL);
        names[i] = list->names[i] = name;
        list->hashes[i] = tc_name_hash(name);
    }
    return TC_OK;
}

tc_status tc_names_make_distinct(const char **names, size_t count, tc_arena *arena, tc_error *err)
{
    uint32_t numbers[TC_MAX_COLUMNS + 1] = {0};
    tc_name_list *list = tc_name_list_create(arena->memory, names, count, err);
    const tc_status status =
        list ? rename_repeats(list, numbers, names, arena, err) : TC_ERR_MEMORY;
    tc_free(list);
    return status;
}
