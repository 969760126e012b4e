/* What the commands that serve clients share. */
#pragma once
#include "coordinator/cli/options.h"
#include "coordinator/server/server.h"

/* As the flags say; they must outlive the server. */
tc_server_settings tc_serving_settings(const tc_options *options);

/* Call before any thread starts: holds back Ctrl-C and termination for tc_serving_wait. */
void tc_serving_prepare(void);
/* Returns on the first of them. A second one ends the process at once. */
void tc_serving_wait(void);
