/* Files as a table. */
#pragma once
#include "data/table.h"
#include "data/value.h"

/* The numbers travel between processes: append only. See formats/file_formats.h. */
typedef enum {
    TC_FILES_BY_NAME, /* by each file's extension, else by its first bytes */
    TC_FILES_CSV,
    TC_FILES_JSON,
    TC_FILES_PARQUET,
    TC_FILES_LINE_PROTOCOL,
    TC_FILES_COUNT,
} tc_file_format;

typedef struct {
    const char *const *patterns; /* paths or globs, in order; "-" is standard input */
    size_t pattern_count;
    tc_file_format format;
    const tc_option *options; /* as given to read_csv */
    size_t option_count;
    const tc_schema *declared; /* matched to the header by name; NULL to infer */
} tc_file_spec;

/* Finds the files, notes their stamps and guesses the types from a sample. Standard input and
 * pipes are spooled to a temporary file first, so that the table can be scanned again.
 * Copies the spec. Caller owns *out, which holds on to context->memory and ->fs only. */
TC_MUST_CHECK tc_status tc_file_table_open(tc_context *context, const tc_file_spec *spec,
                                           tc_table **out, tc_error *err);

/* Text that came from a client, and lies in a temporary file. */
typedef struct {
    const char *name;
    const tc_file *file;
    uint64_t size;
    uint64_t lines_before; /* for the places of errors */
    /* Unless 0, nothing is detected: each line is a row of the declared columns, with this between
     * its cells. */
    char separator;
    /* Times are read as a cast reads them: a type without a zone ignores their offsets. */
    bool ignores_offsets;
} tc_received_text;

/* The spec's patterns are ignored, and it must declare the columns, so the types are final. The
 * name and the file must outlive *out, which the caller owns. */
TC_MUST_CHECK tc_status tc_file_table_open_received(tc_context *context, const tc_file_spec *spec,
                                                    const tc_received_text *text, tc_table **out,
                                                    tc_error *err);

/* Rebuilds a table from its `encode`. The bytes are not trusted. */
TC_MUST_CHECK tc_status tc_file_table_decode(tc_context *context, const void *bytes, size_t length,
                                             tc_table **out, tc_error *err);

/* The size from which the cost of opening a split is small beside that of reading it. */
uint64_t tc_file_table_least_split_bytes(const tc_table *table);

/* Schema discovery for shards. Files that only one process can read are profiled there, and the
 * results are combined into one table, whose types fit them all. */

typedef struct {
    const void *bytes;
    size_t length;
} tc_shard_schema;

/* Appends the files' names, stamps and kinds of cells, from a sample or from `every_cell`.
 * Patterns that match nothing give an empty shard. */
TC_MUST_CHECK tc_status tc_file_discover_schema(tc_context *context, const tc_file_spec *spec,
                                                bool every_cell, tc_buffer *out, tc_error *err);

/* The spec's patterns are ignored, and no file is touched. The types are final if every shard
 * profiled every cell. To make them final later, discover and combine again: `finalize_types`
 * cannot. A scan must ask for split {i, count}, which is exactly the files of shard i. */
TC_MUST_CHECK tc_status tc_file_table_combine(tc_context *context, const tc_file_spec *spec,
                                              const tc_shard_schema *schemas, size_t count,
                                              tc_table **out, tc_error *err);
