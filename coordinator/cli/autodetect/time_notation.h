/* Ways of writing a time that a file's reader leaves as numbers or text, since only a column that
 * is known to be the time can be taken so. */
#pragma once
#include "base/buffer.h"
#include "data/batch.h"

typedef struct {
    const char *description;
    const char *sql; /* with # for the column */
    tc_type_id gives;
    bool is_clock; /* then the SQL gives the INTERVAL since midnight, which needs a date */
} tc_time_notation;

/* The one that fits all the values, or NULL. A spreadsheet's day numbers look like any others, so
 * they count only with `may_count_days`. */
const tc_time_notation *tc_time_notation_find(const tc_vector *values, size_t rows,
                                              bool may_count_days);
void tc_time_notation_add_sql(const tc_time_notation *notation, const char *column, tc_buffer *sql);
/* A number or a time as it is; for text in any notation, a number that rises with it, which is in
 * seconds for a time of day. Else NaN. */
long double tc_time_notation_position(const tc_vector *values, size_t row);
/* Whether it is 22:30.5, as a spreadsheet shows a time with a fraction. Takes NULL too. */
bool tc_time_notation_lacks_hours(const tc_time_notation *notation);
