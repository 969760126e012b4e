/* Schema discovery for shards, whatever their format: see formats/file_table.h. */
#include "formats/file_formats.h"
#include "formats/parquet/parquet.h"
#include "formats/paths/paths.h"
#include "formats/text/text.h"

tc_status tc_file_discover_schema(tc_context *context, const tc_file_spec *spec, bool every_cell,
                                  tc_buffer *out, tc_error *err)
{
    if (tc_file_format_of_spec(spec) != TC_FILES_PARQUET) {
        const tc_status status = tc_text_discover_schema(context, spec, every_cell, out, err);
        if (!tc_met_parquet(status, err))
            return status;
    }
    return tc_parquet_discover_schema(context, spec, out, err);
}

static tc_status combine_files(tc_context *context, const tc_file_spec *spec,
                               const tc_shard_schema *schemas, size_t count, tc_table **out,
                               tc_error *err)
{
    bool has_parquet = false;
    *out = NULL;
    for (size_t i = 0; i < count; i++)
        has_parquet |= tc_parquet_is_shard(&schemas[i]);
    for (size_t i = 0; has_parquet && i < count; i++)
        if (!tc_parquet_is_shard(&schemas[i]))
            TC_TRY(tc_text_shard_check_empty(context->memory, &schemas[i], err));
    if (has_parquet)
        return tc_parquet_table_combine(context, spec, schemas, count, out, err);
    return tc_text_table_combine(context, spec, schemas, count, out, err);
}

tc_status tc_file_table_combine(tc_context *context, const tc_file_spec *spec,
                                const tc_shard_schema *schemas, size_t count, tc_table **out,
                                tc_error *err)
{
    TC_TRY(combine_files(context, spec, schemas, count, out, err));
    if (spec->declared)
        return TC_OK;
    /* The table's name is the pattern of one of its shards. */
    tc_file_spec named = *spec;
    named.patterns = &(*out)->name;
    named.pattern_count = 1;
    return tc_path_table_wrap(context, &named, out, err);
}
