/* One file of a table, as UTF-8 text that can be read at any offset. Whatever is not that already
 * (a pipe, compressed data, another encoding) is first staged in a spool. */
#pragma once
#include "formats/csv/syntax.h"
#include "formats/file_table.h"
#include "formats/json/syntax.h"
#include "formats/read_options.h"

/* In place of a cell's number, for a column that a file lacks. */
#define TC_NO_CELL UINT32_MAX
/* As many as a spreadsheet has, since it may write all its empty columns. */
#define TC_MAX_ROW_CELLS 16384
/* The values of a JSON object are not side by side, so in a grid each has marks of its own. */
#define TC_JSON_CELL_MARKS 2

typedef struct {
    tc_dialect dialect;
    uint64_t start;           /* of the first row */
    uint32_t width;           /* the columns; 0 for an empty file */
    uint32_t stride;          /* the cells of a usual row: the columns, then empty ones */
    const char *const *names; /* NULL without a header */
    const char *const *keys;  /* of JSON: the names before they were made distinct */
    /* The rest is known only to the process that found the layout. */
    const char *const *units; /* NULL, or for each column its unit or NULL */
    /* What was passed over on a guess: lines above the header, lines between it and the first row,
     * names at the end of the header that no row has a cell for, and lines after the last row. */
    uint32_t title_lines, remark_lines, unused_names, footer_lines;
    bool ends_cut; /* the one line after the last row is a row that was cut off */
} tc_file_layout;

typedef struct {
    const char *path;
    bool is_stream; /* can be read only once */
    tc_file_stamp stamp;
    uint64_t fingerprint; /* of the bytes at both ends */
    uint64_t inode;       /* 0 if another process opened it */

    tc_file_format format;
    bool is_staged;
    tc_json_form json_form;
    bool lacks_keys;      /* or may: only those at its start are known */
    bool has_features;    /* of GeoJSON */
    const tc_file *spool; /* NULL until it is staged in this process */
    uint64_t spool_offset;
    uint64_t size;         /* of the text, without a footer */
    uint64_t lines_before; /* if it is a piece of a longer one */

    tc_file_layout layout;
    bool ignores_keys; /* that it lacks: the table's columns are declared, and it has them all */
    const uint32_t *cells; /* where each of the table's columns is in a row */
} tc_input;

static inline bool tc_input_is_delimited(const tc_input *input)
{
    return input->format != TC_FILES_JSON && input->format != TC_FILES_LINE_PROTOCOL;
}

static inline uint64_t tc_input_row_bytes(const tc_input *input)
{
    return input->size - input->layout.start;
}

/* Of a table of files that has any. */
const tc_input *tc_file_table_first_input(const tc_table *table);

/* Of a table of files: *name is the first in a header, or the first key, that is none of the
 * table's columns, with the *path of its file; NULL if there is none. JSON is read to its end for
 * this, so the table must not be in a scan. */
TC_MUST_CHECK tc_status tc_file_table_find_undeclared(tc_context *context, const tc_table *table,
                                                      const char **name, const char **path,
                                                      tc_error *err);

/* Whether it is a table of JSON files whose keys are known only from their starts. Then
 * `finalize_types` may add columns. */
bool tc_file_table_may_lack_columns(const tc_table *table);

/* Notes what the newly opened file is like, so that changes to it can be told. */
TC_MUST_CHECK tc_status tc_input_stamp(tc_input *input, const tc_file *file, tc_error *err);
/* Fails if the file is no longer the one that was stamped. Lines added at its end are allowed. */
TC_MUST_CHECK tc_status tc_input_check(const tc_input *input, const tc_file *file, tc_error *err);
TC_MUST_CHECK tc_status tc_input_fail_changed(const tc_input *input, tc_error *err);

/* Keeps one input open at a time. Start with {.context = context, .file = TC_FILE_CLOSED}. */
typedef struct {
    const tc_context *context;
    const tc_input *input;
    tc_file file;
} tc_input_reader;

/* Reads part of the text, and checks that the file was unchanged when it did. */
TC_MUST_CHECK tc_status tc_input_read(tc_input_reader *reader, const tc_input *input,
                                      uint64_t offset, char *bytes, size_t length, tc_error *err);
void tc_input_reader_close(tc_input_reader *reader);

/* Sets the place of a failure to the file, the line that holds `offset`, and the column unless it
 * is NULL. Counts the lines by reading them. */
void tc_input_place(tc_input_reader *reader, const tc_input *input, uint64_t offset,
                    const char *column, tc_error *err);

/* For text that is not UTF-8. The caller sets the place. */
TC_MUST_CHECK tc_status tc_fail_encoding(tc_error *err);
TC_MUST_CHECK tc_status tc_fail_nul_bytes(tc_error *err);
TC_MUST_CHECK tc_status tc_fail_long_record(tc_error *err);
