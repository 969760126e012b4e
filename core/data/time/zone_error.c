/* Why a time zone's name was refused. */
#include <stdlib.h>

#include "data/time/time_zone.h"

tc_status tc_fail_zone(tc_status status, const char *name, size_t length, tc_error *err)
{
    const size_t prefix = tc_zone_prefix_length(name, length);
    int32_t offset;
    if (prefix > 0 && tc_offset_parse(name + prefix, length - prefix, &offset)) {
        const int hours = abs(offset) / 3600, minutes = abs(offset) / 60 % 60;
        tc_error_set_as(err, status, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                        "the time zone '%.*s' is ambiguous: PostgreSQL reverses its sign",
                        (int)length, name);
        tc_error_hint(err,
                      "write '+%02d:%02d' for east of Greenwich, '-%02d:%02d' for west, or a "
                      "region such as 'Europe/Berlin'",
                      hours, minutes, hours, minutes);
        return status;
    }
    const tc_zone *old;
    tc_error_set_as(err, status, TC_SQLSTATE_INVALID_PARAMETER_VALUE, "unknown time zone '%.*s'",
                    (int)length, name);
    tc_error_hint(err,
                  "use a name such as 'Europe/Berlin' or 'UTC', or an offset such as '+05:30'%s",
                  tc_zone_find("US/Eastern", &old)
                      ? ""
                      : "; old names such as 'Asia/Calcutta' need the package tzdata-legacy");
    return status;
}
