#include "formats/file_list.h"

#include <unistd.h>

#include "objects/location.h"

#define STANDARD_INPUT "standard input"

static tc_status match_pattern(const tc_context *context, const char *pattern, bool may_be_empty,
                               tc_arena *arena, tc_file_list *out, tc_error *err)
{
    static const char *standard_input[] = {"-"};
    *out = (tc_file_list){pattern, standard_input, 1};
    if (strcmp(pattern, "-") != 0)
        TC_TRY(tc_location_glob(context, pattern, arena, &out->paths, &out->count, err));
    if (out->count > 0 || may_be_empty)
        return TC_OK;
    if (strpbrk(pattern, "*?[") || tc_location_is_object(pattern))
        return tc_fail_as(err, TC_ERR_IO, TC_SQLSTATE_UNDEFINED_FILE, "no file matches %s",
                          pattern);
    /* Opening it tells why it is not there. */
    tc_file file = TC_FILE_CLOSED;
    TC_TRY(tc_file_open(context->fs, pattern, &file, err));
    tc_file_close(&file);
    return tc_fail_as(err, TC_ERR_IO, TC_SQLSTATE_UNDEFINED_FILE, "no file matches %s", pattern);
}

tc_status tc_file_list_make(const tc_context *context, const tc_file_spec *spec, bool may_be_empty,
                            tc_arena *arena, tc_file_list *out, tc_error *err)
{
    const char *name = spec->pattern_count == 0          ? "files"
                       : !strcmp(spec->patterns[0], "-") ? STANDARD_INPUT
                                                         : spec->patterns[0];
    tc_file_list *found = tc_arena_alloc(arena, spec->pattern_count, sizeof *found, err);
    *out = (tc_file_list){.name = tc_arena_string(arena, name, strlen(name), err)};
    if (!found || !out->name)
        return TC_ERR_MEMORY;
    size_t total = 0;
    for (size_t i = 0; i < spec->pattern_count; i++) {
        TC_TRY(match_pattern(context, spec->patterns[i], may_be_empty, arena, &found[i], err));
        total += found[i].count;
    }
    if (!(out->paths = tc_arena_alloc(arena, total, sizeof *out->paths, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < spec->pattern_count; i++)
        for (size_t j = 0; j < found[i].count; j++)
            out->paths[out->count++] = found[i].paths[j];
    return TC_OK;
}

tc_status tc_file_list_open(const tc_context *context, const char **path, tc_file *out,
                            tc_error *err)
{
    if (strcmp(*path, "-") != 0)
        return tc_location_open(context, *path, NULL, out, err);
    if (context->fs->confined)
        return tc_fail(err, TC_ERR_DENIED, "standard input cannot be read here");
    *path = STANDARD_INPUT;
    *out = (tc_file){.fs = context->fs, .fd = dup(STDIN_FILENO), .name = *path};
    return out->fd >= 0 ? TC_OK : tc_fail_errno(err, "could not read standard input");
}

bool tc_path_names_own_descriptor(const char *path)
{
    return strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/", 11) == 0;
}
