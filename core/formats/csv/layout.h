/* Finds a file's dialect, its header and its first row, from the lines at its top, and its footer.
 */
#pragma once
#include "formats/source/input.h"

/* Sets input->layout. Names are allocated in `arena`, or are those of `previous`, which may be
 * NULL, if they are the same.
 *
 * If runs of blanks separate the cells, only the dialect is set. Then collapse them
 * (formats/csv/blanks.h), and call this again. */
TC_MUST_CHECK tc_status tc_file_layout_find(tc_context *context, const tc_read_options *options,
                                            const tc_file_layout *previous, tc_arena *arena,
                                            tc_input *input, tc_error *err);

static inline bool tc_layout_splits_at_blanks(const tc_file_layout *layout,
                                              const tc_read_options *options)
{
    return layout->dialect.separator == ' ' && options->separator != ' ';
}

TC_MUST_CHECK tc_status tc_fail_many_columns(const char *path, tc_error *err);
