#include "output/file_name.h"

#include <strings.h>

static const char *const gzip_extensions[] = {"gz", "gzip"};
static const char *const zstd_extensions[] = {"zst", "zstd"};
static const char *const foreign_compressions[] = {
    "7z", "br", "bz2", "lz", "lz4", "lzma", "lzo", "snappy", "rar", "tar", "tgz", "xz", "zip"};
static const char *const foreign_formats[] = {
    "arrow", "arrows", "avro", "db",   "duckdb", "feather", "geojson", "h5",
    "hdf5",  "htm",    "html", "jpeg", "jpg",    "mat",     "nc",      "npy",
    "npz",   "ods",    "orc",  "pdf",  "png",    "psv",     "sqlite",  "svg",
    "tab",   "tsv",    "xls",  "xlsx", "xml",    "yaml",    "yml"};

/* Whether the first `length` bytes of the path end in a dot and one of the extensions, which may be
 * NULL. If so, they are taken off *length. */
static bool take_extension(const char *path, size_t *length, const char *const *extensions,
                           size_t count)
{
    for (size_t i = 0; i < count && extensions[i]; i++) {
        const size_t size = strlen(extensions[i]);
        if (*length > size && path[*length - size - 1] == '.' &&
            strncasecmp(path + *length - size, extensions[i], size) == 0) {
            *length -= size + 1;
            return true;
        }
    }
    return false;
}

#define TAKE_EXTENSION(path, length, list) take_extension(path, length, list, TC_COUNT(list))

tc_status tc_output_name_parse(const char *path, tc_status refusal, const tc_output_format **format,
                               tc_compression *compression, tc_error *err)
{
    size_t length = strlen(path);
    *compression = TC_COMPRESSION_NONE;
    if (TAKE_EXTENSION(path, &length, gzip_extensions))
        *compression = TC_COMPRESSION_GZIP;
    else if (TAKE_EXTENSION(path, &length, zstd_extensions))
        *compression = TC_COMPRESSION_ZSTD;

    if (TAKE_EXTENSION(path, &length, foreign_compressions) ||
        (!*format && TAKE_EXTENSION(path, &length, foreign_formats))) {
        tc_error_set_as(err, refusal, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "cannot write '%s': %s files are not supported", path, path + length);
        tc_error_hint(err, "end the name in .parquet, or in .csv, .json or .jsonl and add .gz or "
                           ".zst to compress");
        return refusal;
    }
    for (const tc_output_format *const *known = tc_output_formats; !*format && *known; known++)
        if (TAKE_EXTENSION(path, &length, (*known)->extensions))
            *format = *known;
    if (!*format)
        *format = &tc_format_csv;
    if (*format == &tc_format_parquet && *compression != TC_COMPRESSION_NONE) {
        tc_error_set_as(err, refusal, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "cannot write '%s': Parquet is compressed inside", path);
        tc_error_hint(err, "end the name in .parquet");
        return refusal;
    }
    return TC_OK;
}
