/* Ctrl-C, termination and closed pipes. The first signal asks the work to stop, so that workers
 * and files are cleaned up; a second one ends the process at once. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>

/* For commands that watch the flag which it returns. */
const atomic_bool *tc_signals_watch(void);

bool tc_signals_received(void);

/* Lets work go on after Ctrl-C. False if another signal asks the process to end. */
bool tc_signals_resume(void);

/* Whether the reader of our output has gone. */
bool tc_signals_pipe_closed(void);

/* Ends the process by the signal that stopped its work, so that a calling shell stops too.
 * Returns if there was none. */
void tc_signals_pass_on(void);
