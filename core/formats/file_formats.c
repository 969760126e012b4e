#include "formats/file_formats.h"

#include <strings.h>

#include "base/text/byte_order_mark.h"
#include "formats/file_methods.h"
#include "formats/json/layout.h"
#include "formats/parquet/parquet.h"
#include "formats/paths/paths.h"
#include "formats/text/text.h"

const tc_file_format_info tc_file_formats[TC_FILES_COUNT] = {
    [TC_FILES_CSV] = {"read_csv", {".csv"}, tc_text_table_open, tc_text_table_decode},
    [TC_FILES_JSON] = {"read_json",
                       {".json", ".jsonl", ".ndjson", ".geojson"},
                       tc_text_table_open,
                       tc_text_table_decode},
    [TC_FILES_PARQUET] = {"read_parquet",
                          {".parquet", ".parq", ".pq"},
                          tc_parquet_table_open,
                          tc_parquet_table_decode},
    [TC_FILES_LINE_PROTOCOL] = {"read_line_protocol",
                                {".lp"},
                                tc_text_table_open,
                                tc_text_table_decode},
};

tc_file_format tc_file_format_of_reader(const char *name)
{
    for (tc_file_format format = TC_FILES_CSV; format < TC_FILES_COUNT; format++)
        if (strcasecmp(name, tc_file_formats[format].reader) == 0)
            return format;
    return TC_FILES_BY_NAME;
}

/* Takes it off *length if it is there. */
static bool has_extension(const char *path, size_t *length, const char *extension)
{
    const size_t size = strlen(extension);
    const bool found = *length > size && !strncasecmp(path + *length - size, extension, size);
    *length -= found ? size : 0;
    return found;
}

/* TC_FILES_BY_NAME if its extension does not tell. */
static tc_file_format format_of_path(const char *path)
{
    size_t length = strlen(path);
    (void)(has_extension(path, &length, ".gz") || has_extension(path, &length, ".zst"));
    for (tc_file_format format = TC_FILES_CSV; format < TC_FILES_COUNT; format++) {
        const tc_file_format_info *info = &tc_file_formats[format];
        for (size_t i = 0; i < TC_COUNT(info->extensions) && info->extensions[i]; i++)
            if (has_extension(path, &length, info->extensions[i]))
                return format;
    }
    return TC_FILES_BY_NAME;
}

tc_file_format tc_file_format_guess(const char *path, const char *start)
{
    const tc_file_format named = format_of_path(path);
    if (named != TC_FILES_BY_NAME && named != TC_FILES_PARQUET)
        return named;
    /* Standard input has no name to go by. */
    start += tc_byte_order_mark(start, strlen(start));
    return tc_starts_as_json(start) ? TC_FILES_JSON : TC_FILES_CSV;
}

tc_file_format tc_file_format_of_spec(const tc_file_spec *spec)
{
    tc_file_format format = spec->format;
    if (format == TC_FILES_BY_NAME && spec->pattern_count > 0)
        format = format_of_path(spec->patterns[0]);
    return format == TC_FILES_BY_NAME ? TC_FILES_CSV : format;
}

tc_status tc_file_table_open(tc_context *context, const tc_file_spec *spec, tc_table **out,
                             tc_error *err)
{
    return tc_path_table_open(context, spec, tc_file_formats[tc_file_format_of_spec(spec)].open,
                              out, err);
}

uint64_t tc_file_table_least_split_bytes(const tc_table *table)
{
    return table->methods->files->least_split_bytes(table);
}

tc_status tc_file_table_find_undeclared(tc_context *context, const tc_table *table,
                                        const char **name, const char **path, tc_error *err)
{
    const struct tc_file_methods *files = table->methods->files;
    *name = NULL;
    return files ? files->find_undeclared(context, table, name, path, err) : TC_OK;
}

bool tc_file_table_may_lack_columns(const tc_table *table)
{
    const struct tc_file_methods *files = table->methods->files;
    return files && files->may_lack_columns && files->may_lack_columns(table);
}

void tc_file_format_encode(tc_file_format format, tc_buffer *out)
{
    tc_buffer_append(out, &(uint8_t){(uint8_t)format}, 1);
}

tc_status tc_file_table_check_reach(const tc_table *table, tc_error *err)
{
    if (table->reach == TC_REACH_PRIVATE)
        return tc_fail(err, TC_ERR_QUERY, "%s can be read only by the process that opened it",
                       table->name);
    return TC_OK;
}

tc_status tc_file_table_decode(tc_context *context, const void *bytes, size_t length,
                               tc_table **out, tc_error *err)
{
    const uint8_t *format = bytes;
    *out = NULL;
    if (length == 0 || *format >= TC_FILES_COUNT)
        return tc_fail(err, TC_ERR_DATA, "the description of a table of files names no format");
    if (*format == TC_FILES_BY_NAME)
        return tc_path_table_decode(context, format + 1, length - 1, out, err);
    return tc_file_formats[*format].decode(context, format + 1, length - 1, out, err);
}

tc_status tc_file_format_check(const char *path, const char *start, tc_error *err)
{
    static const char *const formats[][2] = {
        {"PK\x03\x04", "a zip archive or an Excel workbook"},
        {"\xd0\xcf\x11\xe0", "an Excel workbook"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"BZh91AY&SY", "compressed with bzip2"},
    };
    if (tc_starts_as_parquet(start)) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_WRONG_OBJECT_TYPE, "%s is a Parquet file",
                        path);
        tc_error_hint(err, "read it with read_parquet");
        return TC_ERR_DATA;
    }
    for (size_t i = 0; i < TC_COUNT(formats); i++) {
        if (!strncmp(start, formats[i][0], strlen(formats[i][0]))) {
            tc_error_set(err, TC_ERR_DATA, "%s is %s", path, formats[i][1]);
            tc_error_hint(
                err,
                "save it as Parquet, or as CSV or JSON, plain or compressed with gzip or zstd");
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}
