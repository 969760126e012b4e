/* The table of the formats that files are read in. Each but CSV is staged as CSV first. */
#pragma once
#include "formats/source/stage.h"

typedef struct {
    const char *reader;        /* the table function that asks for it */
    const char *extensions[4]; /* with their dots */
    /* Whether a text that starts so is in this format. May be NULL. */
    bool (*recognises)(const char *start);
    /* Makes a row of each record, and sets the input's layout, with names in `arena`. A row may
     * leave out its last cells, and a file some columns. NULL if the text is read as it is. */
    tc_status (*stage)(tc_staging_step *stage, const tc_read_options *options, tc_arena *arena,
                       tc_input *input, tc_error *err);
} tc_file_format_info;

/* The entry of TC_FILES_BY_NAME is empty. */
extern const tc_file_format_info tc_file_formats[TC_FILES_COUNT];

static inline bool tc_input_is_delimited(const tc_input *input)
{
    return !tc_file_formats[input->format].stage;
}

/* TC_FILES_BY_NAME if no reader has that name. */
tc_file_format tc_file_format_of_reader(const char *name);

/* `start` is the first few bytes of a file, and a NUL. */

/* By the extension before that of any compression, else by the text; CSV if neither tells. */
tc_file_format tc_file_format_guess(const char *path, const char *start);
/* Fails, naming it, for a well-known format that is not read. */
TC_MUST_CHECK tc_status tc_file_format_check(const char *path, const char *start, tc_error *err);
