/* Reading the command line. Flags may stand anywhere before a "--". */
#pragma once
#include "coordinator/cli/command.h"

typedef struct {
    const tc_command *command; /* NULL only with wants_version or options.wants_help */
    bool wants_version;
    tc_options options;
} tc_command_line;

/* `words` excludes the program's name. Lists are allocated in `arena`. */
TC_MUST_CHECK tc_status tc_command_line_parse(size_t count, const char *const *words,
                                              tc_arena *arena, tc_command_line *out, tc_error *err);
