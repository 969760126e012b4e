/* One open Parquet file, with its footer and the chunks of one row group. Single-threaded. */
#pragma once
#include "formats/parquet/metadata/footer.h"
#include "formats/source/input.h"

typedef struct {
    tc_input_reader reader;
    const tc_input *input;
    tc_arena arena;
    tc_parquet_footer footer;
    tc_parquet_chunk *chunks; /* by leaf, of the row group that was chosen last */
    /* Once it is matched: its own for each of the table's columns. */
    tc_parquet_column *columns;
} tc_parquet_file;

/* Not yet open. */
static inline tc_parquet_file tc_parquet_file_closed(const tc_context *context)
{
    return (tc_parquet_file){.reader = {.context = context, .file = TC_FILE_CLOSED},
                             .arena.memory = context->memory};
}

/* Accepts a closed one, and one that failed to open. It can be opened again. */
void tc_parquet_file_close(tc_parquet_file *file);

/* These set the place of a failure. */

/* Borrows the input, and the bytes of the footer, which are read unless they are given. */
TC_MUST_CHECK tc_status tc_parquet_file_open(tc_parquet_file *file, const tc_input *input,
                                             tc_byte_range footer, tc_error *err);
TC_MUST_CHECK tc_status tc_parquet_file_choose_group(tc_parquet_file *file, size_t group,
                                                     tc_error *err);
/* Finds the table's columns by name. The file may have others, and lack some if `may_lack`. */
TC_MUST_CHECK tc_status tc_parquet_file_match(tc_parquet_file *file, const tc_schema *table,
                                              bool may_lack, tc_error *err);
