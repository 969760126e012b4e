#include "coordinator/cli/command.h"

extern const tc_command tc_query_command;

const tc_command *const tc_commands[] = {
    &tc_query_command,
    NULL,
};
