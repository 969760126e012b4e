#include <stdio.h>

#include "base/text/names.h"
#include "data/batch.h"

#define LARGEST_BATCH_BYTES ((size_t)1 << 20)

static void hint_columns(const tc_schema *schema, const char *name, tc_error *err)
{
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < schema->count; i++)
        tc_suggestion_offer(&suggestion, schema->fields[i].name);
    if (tc_suggestion_hint(&suggestion, err) || schema->count == 0)
        return;
    char list[256];
    size_t used = 0, listed = 0;
    for (; listed < schema->count && used + strlen(schema->fields[listed].name) + 3 < sizeof list;
         listed++)
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", listed > 0 ? ", " : "",
                                 schema->fields[listed].name);
    tc_error_hint(err, "the columns are %.*s%s", (int)used, list,
                  listed < schema->count ? ", ..." : "");
}

tc_status tc_schema_find(const tc_schema *schema, const char *name, uint32_t *out, tc_error *err)
{
    for (int any_case = 0; any_case < 2; any_case++) {
        size_t found = 0;
        for (uint32_t i = 0; i < schema->count; i++) {
            const char *candidate = schema->fields[i].name;
            if (any_case ? tc_names_match(name, candidate) : strcmp(name, candidate) == 0) {
                *out = i;
                found++;
            }
        }
        if (found == 1)
            return TC_OK;
        if (found > 1) {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_AMBIGUOUS_COLUMN,
                            "column name \"%s\" is ambiguous", name);
            tc_error_hint(err, "spell it as in the header, or rename one of the columns with AS");
            return TC_ERR_QUERY;
        }
    }
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_COLUMN, "unknown column \"%s\"", name);
    hint_columns(schema, name, err);
    return TC_ERR_QUERY;
}

tc_status tc_schema_pick(const tc_schema *schema, const uint32_t *columns, size_t count,
                         tc_arena *arena, tc_schema *out, tc_error *err)
{
    tc_field *fields = tc_arena_alloc(arena, count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        fields[i] = schema->fields[columns[i]];
    *out = (tc_schema){count, fields};
    return TC_OK;
}

size_t tc_schema_row_bytes(const tc_schema *schema)
{
    size_t bytes = 0;
    for (size_t i = 0; i < schema->count; i++)
        bytes += tc_type_of(schema->fields[i].type)->width + 1;
    return TC_MAX(bytes, 1);
}

size_t tc_schema_batch_rows(const tc_schema *schema, const tc_context *context)
{
    const size_t share = tc_context_work_bytes(context) / 8;
    const size_t rows = TC_MIN(share, LARGEST_BATCH_BYTES) / tc_schema_row_bytes(schema);
    return TC_MIN(TC_MAX(rows, 16), TC_BATCH_ROWS);
}
