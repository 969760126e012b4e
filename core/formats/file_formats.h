/* The registry of the formats that files are read in. A format opens a table of its own kind, and
 * rebuilds that table on a worker. */
#pragma once
#include "formats/source/input.h"

typedef struct {
    const char *reader;        /* the table function that asks for it */
    const char *extensions[4]; /* with their dots */
    /* As tc_file_table_open. The table's `encode` must begin with tc_file_format_encode. */
    tc_status (*open)(tc_context *context, const tc_file_spec *spec, tc_table **out, tc_error *err);
    /* As tc_file_table_decode, given the bytes that follow that beginning. */
    tc_status (*decode)(tc_context *context, const void *bytes, size_t length, tc_table **out,
                        tc_error *err);
} tc_file_format_info;

/* The entry of TC_FILES_BY_NAME is empty. */
extern const tc_file_format_info tc_file_formats[TC_FILES_COUNT];

/* Appends which format decodes what follows. */
void tc_file_format_encode(tc_file_format format, tc_buffer *out);

/* Fails for a table that no other process can read, such as standard input. */
TC_MUST_CHECK tc_status tc_file_table_check_reach(const tc_table *table, tc_error *err);

/* For an encoding that cannot be decoded. */
static inline tc_status tc_fail_table_encoding(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "the description of a table of files is malformed");
}

/* TC_FILES_BY_NAME if no reader has that name. */
tc_file_format tc_file_format_of_reader(const char *name);

/* The one that the spec names, else that of its first pattern's extension, else CSV. */
tc_file_format tc_file_format_of_spec(const tc_file_spec *spec);

/* `start` is the first few bytes of a file, and a NUL. */

/* Whether a file in a table of text is CSV or JSON: by the extension before that of any
 * compression, else by the text. */
tc_file_format tc_file_format_guess(const char *path, const char *start);
/* Fails, naming it, for a well-known format that is not text. */
TC_MUST_CHECK tc_status tc_file_format_check(const char *path, const char *start, tc_error *err);

static inline bool tc_starts_as_parquet(const char *start)
{
    return strncmp(start, "PAR1\x15", 5) == 0;
}

/* Whether reading files as text failed because one of them is Parquet. */
static inline bool tc_met_parquet(tc_status status, const tc_error *err)
{
    return status == TC_ERR_DATA && err->sqlstate == TC_SQLSTATE_WRONG_OBJECT_TYPE;
}
