#include "formats/infer/bad_rows.h"

#include <inttypes.h>

bool tc_bad_rows_are_few(uint64_t bad_rows, uint64_t rows)
{
    return bad_rows <= 2 || bad_rows <= rows / 100;
}

static uint64_t count_misfits(const tc_converter *converter, const tc_column_profile *profile)
{
    const uint64_t *counts = profile->counts, values = tc_column_profile_values(profile);
    if (tc_type_is_number(converter->type))
        return values - tc_column_profile_sum(profile, converter->kinds);
    if (tc_type_of(converter->type)->family != TC_FAMILY_TIME)
        return 0;
    if (converter->time_format && counts[TC_PROFILE_FORMATTED] > 0)
        return values - TC_MIN(counts[TC_PROFILE_FORMATTED], values);
    const uint64_t misordered =
        converter->order == TC_ORDER_UNKNOWN
            ? 0
            : counts[TC_PROFILE_NEEDS_ORDER] - counts[TC_PROFILE_FITS_ORDER + converter->order];
    return values - counts[TC_CELL_TIME] + counts[TC_PROFILE_UNKNOWN] + misordered;
}

void tc_bad_rows_hint(const tc_converter *converters, const tc_column_profile *profile,
                      size_t width, tc_error *err)
{
    uint64_t rows = 0, malformed = 0, misfits = 0, most_misfits = 0;
    for (size_t i = 0; i < width; i++) {
        uint64_t count = count_misfits(&converters[i], &profile[i]);
        if (converters[i].clock != TC_NO_CELL)
            count += profile[converters[i].clock].counts[TC_CELL_WORD];
        rows = TC_MAX(rows, tc_column_profile_sum(&profile[i], ~0U));
        malformed += profile[i].counts[TC_PROFILE_MALFORMED_ROWS];
        misfits += count;
        most_misfits = TC_MAX(most_misfits, count);
    }
    rows += malformed;
    /* One row may have a bad cell in every column, so only the worst column's count is certain. */
    const uint64_t least = malformed + most_misfits, most = malformed + misfits;
    if (tc_bad_rows_are_few(least, 0) || tc_bad_rows_are_few(most, rows))
        tc_error_hint(err,
                      "%s; or leave such rows out with skip_bad_rows => true or --skip-bad-rows",
                      err->hint);
    else if (!tc_bad_rows_are_few(least, rows))
        tc_error_hint(err, "%s. About %" PRIu64 "%% of the rows cannot be read as they are",
                      err->hint, TC_MIN((100 * least + rows / 2) / TC_MAX(rows, 1), 100));
}
