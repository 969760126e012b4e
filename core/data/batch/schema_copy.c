#include "data/batch/schema_copy.h"

const tc_schema *tc_schema_copy(const tc_schema *schema, tc_arena *arena, tc_error *err)
{
    return tc_schema_copy_with(schema, NULL, arena, err);
}

const tc_schema *tc_schema_copy_with(const tc_schema *schema, const tc_field *last, tc_arena *arena,
                                     tc_error *err)
{
    const size_t count = schema->count + (last != NULL);
    tc_schema *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    tc_field *fields = copy ? tc_arena_alloc(arena, count, sizeof *fields, err) : NULL;
    if (!fields)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        fields[i] = last && i == schema->count ? *last : schema->fields[i];
        if (!(fields[i].name = tc_arena_string(arena, fields[i].name, strlen(fields[i].name), err)))
            return NULL;
    }
    *copy = (tc_schema){count, fields};
    return copy;
}
