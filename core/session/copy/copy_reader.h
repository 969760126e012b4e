/* The incremental reader of COPY data, from a client or a pipe. */
#pragma once
#include "session/append/appender.h"
#include "session/copy/copy_format.h"

typedef struct {
    const char *name; /* for messages */
    const tc_copy_input *input;
    tc_copy_format format;
    tc_file_spec spec; /* the file reader's options */
} tc_copy_data;

/* Reads the input to its end, and gives the rows to the appender. If that commits piecewise, it
 * gets whatever has arrived a few times a second. */
TC_MUST_CHECK tc_status tc_copy_read(tc_statement_attempt *run, const tc_copy_data *data,
                                     tc_appender *appender, tc_error *err);

/* Appends all rows of a table of files. Refuses files that have a column which would be left out,
 * unless the statement lists its columns. */
TC_MUST_CHECK tc_status tc_copy_files(tc_statement_attempt *run, const tc_table *files,
                                      tc_appender *appender, tc_error *err);
