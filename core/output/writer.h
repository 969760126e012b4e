/* Writing a result, as text or as Parquet. */
#pragma once
#include "data/rows.h"
#include "output/compressor.h"

typedef struct tc_printer tc_printer;

typedef struct {
    /* For CSV: text that a spreadsheet would run as a formula gets an apostrophe before it. */
    bool guard_formulas;
    bool continues;            /* for CSV: the header is written already */
    tc_compressor *compressor; /* may be NULL; the caller finishes it */
} tc_write_options;

/* How one result is written: prepared by a format, then shared by the writing threads. */
struct tc_printer {
    const tc_schema *schema;
    const tc_zone *zone;
    tc_write_options options;
    tc_arena arena;
    void *state;        /* the format's own, in `arena` */
    size_t flush_bytes; /* at which the output should be written out */
};

typedef struct {
    const char *name;
    const char *extensions[3];
    /* Appends what comes before the rows, and may read them to prepare the printer. May be NULL. */
    tc_status (*begin)(tc_printer *printer, tc_context *context, const tc_rows *rows,
                       tc_buffer *out, tc_error *err);
    /* Appends a batch's rows from `from`: at least one, and then until the batch ends or `out` has
     * flush_bytes. Returns the next row. `is_first` is for the result's first batch. Called from
     * several threads. */
    size_t (*write)(const tc_printer *printer, const tc_batch *batch, size_t from, bool is_first,
                    tc_buffer *out);
    /* Appends what follows the rows. May be NULL. */
    void (*end)(const tc_printer *printer, uint64_t row_count, tc_buffer *out);
    /* In place of those three, for a format whose file holds one result and compresses itself.
     * Reads the rows once, through one cursor. */
    tc_status (*write_file)(tc_context *context, const tc_rows *rows, const tc_file *file,
                            uint64_t *row_count, tc_error *err);
} tc_output_format;

/* Defines a format's `write` for a format that goes row by row. */
#define TC_WRITE_BY_ROW(name, add_row)                                               \
    static size_t name(const tc_printer *printer, const tc_batch *batch, size_t row, \
                       bool is_first, tc_buffer *out)                                \
    {                                                                                \
        do                                                                           \
            add_row(printer, batch, row, is_first &&row == 0, out);                  \
        while (++row < batch->rows && out->length < printer->flush_bytes);           \
        return row;                                                                  \
    }

extern const tc_output_format tc_format_table, tc_format_csv, tc_format_json, tc_format_jsonl,
    tc_format_parquet;
/* The first column alone, a line a row, without a header. */
extern const tc_output_format tc_format_lines;

/* Those that users choose from. Ends with NULL. */
extern const tc_output_format *const tc_output_formats[];

/* NULL if there is none. */
const tc_output_format *tc_output_format_named(const char *name);

/* Formats on all the context's threads, and writes in order at the file's current offset. */
TC_MUST_CHECK tc_status tc_write_rows(tc_context *context, const tc_rows *rows,
                                      const tc_output_format *format, tc_write_options options,
                                      const tc_file *file, tc_error *err);
