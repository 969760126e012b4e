/* What the commands that serve clients share. */
#pragma once
#include "coordinator/cli/options.h"
#include "coordinator/server/server.h"

/* As the flags say; they must outlive the server. */
tc_server_settings tc_serving_settings(const tc_options *options);

/* Call before any thread starts: holds back Ctrl-C and termination for tc_serving_wait. */
void tc_serving_prepare(void);
/* As tc_server_open, which may wait for another process's lock. The signals end such a wait, and
 * the process with it. */
TC_MUST_CHECK tc_status tc_serving_open(const tc_server_settings *settings, tc_server **out,
                                        tc_error *err);
/* Returns on the first of the signals. A second one ends the process at once. */
void tc_serving_wait(void);
