#include "coordinator/cli/command.h"

extern const tc_command tc_lttb_command, tc_m4_command, tc_query_command, tc_shell_command;

const tc_command *const tc_commands[] = {
    &tc_lttb_command, &tc_m4_command, &tc_query_command, &tc_shell_command, NULL,
};
