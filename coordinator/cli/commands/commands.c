#include "coordinator/cli/command.h"

extern const tc_command tc_lttb_command, tc_m4_command, tc_query_command, tc_shell_command;

extern const tc_command tc_cluster_status_command, tc_cluster_run_command, tc_keygen_command;

extern const tc_command tc_explore_command, tc_serve_command, tc_restore_command;

const tc_command *const tc_commands[] = {
    &tc_lttb_command,
    &tc_m4_command,
    &tc_explore_command,
    &tc_query_command,
    &tc_shell_command,
    &tc_serve_command,
    &tc_cluster_status_command,
    &tc_cluster_run_command,
    &tc_keygen_command,
    &tc_restore_command,
    NULL,
};
