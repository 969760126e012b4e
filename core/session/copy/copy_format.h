/* The options of COPY FROM STDIN and COPY TO STDOUT, which are PostgreSQL's. */
#pragma once
#include "session/append/upsert.h"

typedef enum {
    TC_COPY_TEXT,
    TC_COPY_CSV,
    TC_COPY_BINARY,
    TC_COPY_JSON,
    TC_COPY_JSON_LINES,
} tc_copy_kind;

/* What may be asked of a column's cells. */
enum {
    TC_COPY_FORCE_NULL = 1,     /* the null string is NULL even in quotes */
    TC_COPY_FORCE_NOT_NULL = 2, /* it is itself even without them */
};

typedef struct tc_copy_format {
    tc_copy_kind kind;
    char delimiter, quote, escape;
    const char *null;
    bool has_header, matches_header;
    tc_on_conflict on_conflict;
    const tc_syntax *force_null, *force_not_null; /* a ROW of NAMEs, a STAR, or NULL */
    const uint8_t *forced;                        /* for each column; see tc_copy_format_resolve */
    size_t forced_count;
} tc_copy_format;

typedef enum {
    TC_COPY_WRITES,
    TC_COPY_READS,
    TC_COPY_READS_LIKE_FILE, /* as in tc_copy_input */
} tc_copy_use;

/* The options that are the file reader's go to *reader, which is NULL for writing. */
TC_MUST_CHECK tc_status tc_copy_format_bind(tc_binder *binder, tc_syntax_list options,
                                            tc_copy_use use, tc_copy_format *out,
                                            tc_file_spec *reader);

/* Finds the columns of FORCE_NULL and FORCE_NOT_NULL among those that the rows have. */
TC_MUST_CHECK tc_status tc_copy_format_resolve(tc_binder *binder, const tc_schema *columns,
                                               tc_copy_format *format);

/* Reads the option on_conflict, which every COPY FROM takes. */
TC_MUST_CHECK tc_status tc_copy_on_conflict(tc_binder *binder, const tc_option *option,
                                            tc_on_conflict *out);
