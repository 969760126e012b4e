/* The text of --help. */
#pragma once
#include <stdio.h>

#include "coordinator/cli/command.h"

extern const char tc_help_summary[];

/* The list of commands if `command` is NULL. */
void tc_help_print(const tc_command *command, FILE *out);
