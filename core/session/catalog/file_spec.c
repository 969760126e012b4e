#include "session/catalog/file_spec.h"

#include <strings.h>

static tc_status keep_name(const char **name, tc_arena *arena, tc_error *err)
{
    *name = tc_arena_string(arena, *name, strlen(*name), err);
    return *name ? TC_OK : TC_ERR_MEMORY;
}

static tc_status copy_schema(const tc_schema *schema, tc_arena *arena, const tc_schema **out,
                             tc_error *err)
{
    tc_schema *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    tc_field *fields = copy ? tc_arena_alloc(arena, schema->count, sizeof *fields, err) : NULL;
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        fields[i] = schema->fields[i];
        TC_TRY(keep_name(&fields[i].name, arena, err));
    }
    *copy = (tc_schema){schema->count, fields};
    *out = copy;
    return TC_OK;
}

tc_status tc_file_spec_copy(const tc_file_spec *spec, tc_arena *arena, tc_file_spec *out,
                            tc_error *err)
{
    const char **patterns = tc_arena_alloc(arena, spec->pattern_count, sizeof *patterns, err);
    tc_option *options =
        patterns ? tc_arena_alloc(arena, spec->option_count, sizeof *options, err) : NULL;
    if (!options)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < spec->pattern_count; i++) {
        patterns[i] = spec->patterns[i];
        TC_TRY(keep_name(&patterns[i], arena, err));
    }
    for (size_t i = 0; i < spec->option_count; i++) {
        options[i] = (tc_option){spec->options[i].name, spec->options[i].value, 0};
        TC_TRY(keep_name(&options[i].name, arena, err));
        if (options[i].value.type.id == TC_TYPE_STRING)
            TC_TRY(tc_strings_keep(&options[i].value.as.string, 1, arena, err));
    }
    *out = (tc_file_spec){patterns, spec->pattern_count, spec->format,
                          options,  spec->option_count,  NULL};
    return spec->declared ? copy_schema(spec->declared, arena, &out->declared, err) : TC_OK;
}

tc_status tc_file_spec_add_defaults(tc_file_spec *spec, const tc_option *defaults, size_t count,
                                    tc_arena *arena, tc_error *err)
{
    const size_t given = spec->option_count;
    tc_option *options = tc_arena_alloc(arena, given + count, sizeof *options, err);
    if (!options)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < given; i++)
        options[i] = spec->options[i];
    spec->options = options;
    for (size_t i = 0; i < count; i++) {
        size_t same = 0;
        while (same < given && strcasecmp(options[same].name, defaults[i].name) != 0)
            same++;
        if (same == given)
            options[spec->option_count++] = defaults[i];
    }
    return TC_OK;
}

static bool options_equal(const tc_option *a, const tc_option *b)
{
    return strcasecmp(a->name, b->name) == 0 && tc_type_equal(a->value.type, b->value.type) &&
           a->value.is_null == b->value.is_null &&
           tc_type_of(a->value.type)->compare(&a->value.as, &b->value.as) == 0;
}

static bool schemas_equal(const tc_schema *a, const tc_schema *b)
{
    if (!a || !b)
        return a == b;
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = tc_type_pack(a->fields[i].type) == tc_type_pack(b->fields[i].type) &&
                strcmp(a->fields[i].name, b->fields[i].name) == 0;
    return equal;
}

bool tc_file_spec_equal(const tc_file_spec *a, const tc_file_spec *b)
{
    bool equal = a->format == b->format && a->pattern_count == b->pattern_count &&
                 a->option_count == b->option_count;
    for (size_t i = 0; equal && i < a->pattern_count; i++)
        equal = strcmp(a->patterns[i], b->patterns[i]) == 0;
    for (size_t i = 0; equal && i < a->option_count; i++)
        equal = options_equal(&a->options[i], &b->options[i]);
    return equal && schemas_equal(a->declared, b->declared);
}
