#include "base/text/size.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"

static const struct {
    const char *names[2];
    uint64_t bytes;
} units[] = {
    {{"B", ""}, 1},
    {{"KiB", "K"}, UINT64_C(1) << 10},
    {{"MiB", "M"}, UINT64_C(1) << 20},
    {{"GiB", "G"}, UINT64_C(1) << 30},
    {{"TiB", "T"}, UINT64_C(1) << 40},
    {{"KB", "KB"}, UINT64_C(1000)},
    {{"MB", "MB"}, UINT64_C(1000000)},
    {{"GB", "GB"}, UINT64_C(1000000000)},
    {{"TB", "TB"}, UINT64_C(1000000000000)},
};
#define BINARY_UNITS 5

bool tc_size_parse(const char *text, uint64_t *out)
{
    uint64_t digits = 0, scale = 1;
    size_t count = 0;
    for (bool in_fraction = false; (*text >= '0' && *text <= '9') || (*text == '.' && !in_fraction);
         text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        digits = digits * 10 + (uint64_t)(*text - '0');
        scale *= in_fraction ? 10 : 1;
        count++;
    }
    if (count == 0 || count > 18)
        return false;
    text += strspn(text, " ");
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (strcasecmp(text, units[i].names[0]) == 0 || strcasecmp(text, units[i].names[1]) == 0) {
            const __uint128_t bytes = (__uint128_t)digits * units[i].bytes / scale;
            *out = (uint64_t)bytes;
            return bytes <= INT64_MAX;
        }
    }
    return false;
}

tc_size_text tc_size_print(uint64_t bytes)
{
    size_t unit = 0;
    while (unit + 1 < BINARY_UNITS && bytes >= units[unit + 1].bytes)
        unit++;
    tc_size_text out;
    snprintf(out.text, sizeof out.text, "%.*f %s", bytes % units[unit].bytes != 0,
             (double)bytes / (double)units[unit].bytes, units[unit].names[0]);
    return out;
}
