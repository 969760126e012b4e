#include "api/settings.h"

#include <string.h>
#include <sys/stat.h>

#include "base/os/machine.h"
#include "base/text/size.h"
#include "data/numeric/number.h"

static bool set_threads(const char *value, tc_api_settings *out)
{
    int64_t threads = 0;
    const bool is_number = tc_parse_int64(value, strlen(value), &threads);
    out->threads = (unsigned)threads;
    return is_number && threads >= 1 && threads <= TC_MAX_THREADS;
}

static bool set_memory_limit(const char *value, tc_api_settings *out)
{
    uint64_t bytes = 0;
    const bool is_size = tc_size_parse(value, &bytes);
    out->memory_limit = (size_t)bytes;
    return is_size && bytes > 0;
}

static bool set_spill_dir(const char *value, tc_api_settings *out)
{
    struct stat folder;
    out->spill_dir = value;
    return stat(value, &folder) == 0 && S_ISDIR(folder.st_mode);
}

static bool set_intervals(const char *value, tc_api_settings *out)
{
    out->prefers_durations = strcmp(value, "duration") == 0;
    return out->prefers_durations || strcmp(value, "month-day-nano") == 0;
}

static const struct {
    const char *name, *expected;
    bool (*set)(const char *value, tc_api_settings *out);
} settings[] = {
    {"threads", "a number from 1 to 1024", set_threads},
    {"memory-limit", "a size such as 256MiB", set_memory_limit},
    {"spill-dir", "a folder", set_spill_dir},
    {"intervals", "duration or month-day-nano", set_intervals},
};

static tc_status parse_one(const char *text, tc_api_settings *out, tc_error *err)
{
    for (size_t i = 0; i < TC_COUNT(settings); i++) {
        const size_t length = strlen(settings[i].name);
        if (strncmp(text, settings[i].name, length) != 0 || text[length] != '=')
            continue;
        const char *value = text + length + 1;
        return settings[i].set(value, out) ? TC_OK
                                           : tc_fail(err, TC_ERR_USAGE, "%s must be %s, not '%s'",
                                                     settings[i].name, settings[i].expected, value);
    }
    tc_error_set(err, TC_ERR_USAGE, "unknown setting '%s'", text);
    tc_error_hint(
        err, "there are threads=N, memory-limit=SIZE, spill-dir=FOLDER and intervals=duration");
    return TC_ERR_USAGE;
}

tc_status tc_api_settings_parse(const char *const *list, tc_api_settings *out, tc_error *err)
{
    *out = (tc_api_settings){0};
    for (; list && *list; list++)
        TC_TRY(parse_one(*list, out, err));
    return TC_OK;
}
