/* One step of staging: reads a range of a file, and appends what it makes of it to another. */
#pragma once
#include "formats/source/input.h"

#define TC_STAGING_BYTES (128 * 1024)

typedef struct {
    tc_context *context;
    const char *name;
    const tc_file *from;
    uint64_t at, end; /* what is still to be read */
    tc_buffer in;
    size_t used; /* of `in` */
    const tc_file *to;
    uint64_t written; /* the end of `to` */
    tc_buffer out;
} tc_staging_step;

/* Drops the used input, and reads at least as much again as is left, unless the range ends. */
TC_MUST_CHECK tc_status tc_staging_fill(tc_staging_step *stage, tc_error *err);
/* Writes the output once there is enough of it, or with `all` in any case. */
TC_MUST_CHECK tc_status tc_staging_flush(tc_staging_step *stage, bool all, tc_error *err);

static inline size_t tc_staging_available(const tc_staging_step *stage)
{
    return stage->in.length - stage->used;
}

static inline bool tc_staging_is_done(const tc_staging_step *stage)
{
    return stage->at == stage->end && tc_staging_available(stage) == 0;
}

/* The steps. The first reads a pipe or a device to its end, whatever the range. */
TC_MUST_CHECK tc_status tc_staging_copy(tc_staging_step *stage, tc_error *err);
TC_MUST_CHECK tc_status tc_staging_gunzip(tc_staging_step *stage, tc_error *err);
TC_MUST_CHECK tc_status tc_staging_unzstd(tc_staging_step *stage, tc_error *err);
TC_MUST_CHECK tc_status tc_staging_collapse_blanks(tc_staging_step *stage, tc_error *err);
TC_MUST_CHECK tc_status tc_staging_recode(tc_staging_step *stage, const char *encoding,
                                          tc_error *err);
