/* The table of commands. A new one is a file that defines it, and a line in commands.c. */
#pragma once
#include "coordinator/cli/flags.h"

typedef struct {
    const char *purpose, *line;
} tc_example;

typedef struct {
    const char *name;     /* one word, or two with a space */
    const char *operands; /* as in a usage line */
    const char *summary;  /* a short line */
    const char *description;
    tc_example examples[5]; /* ends with a NULL line, or when full */
    unsigned flag_groups;
    size_t most_operands;
    tc_status (*run)(const tc_options *options, tc_error *err);
} tc_command;

/* Ends with NULL. */
extern const tc_command *const tc_commands[];

static inline bool tc_command_takes(const tc_command *command, const tc_flag *flag)
{
    return (command->flag_groups | TC_FLAGS_HELP) & flag->group;
}
