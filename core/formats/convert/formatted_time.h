/* Times that are spelled as the option time_format says: strptime's notation, with %f for the
 * digits of a fraction of a second. */
#pragma once
#include "formats/convert/lenient_time.h"

bool tc_time_format_has_date(const char *format);

/* Takes a trimmed cell. A date may be followed by a space and a time of day in a usual spelling. */
bool tc_formatted_time_parse(const char *format, tc_cell cell, tc_lenient_time *out);
