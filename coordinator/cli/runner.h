/* A session set up as the flags say, and the place where its results go. */
#pragma once
#include "coordinator/cli/options.h"
#include "coordinator/cli/result_plot.h"
#include "coordinator/cluster.h"
#include "session/session.h"

typedef struct {
    const tc_options *options;
    tc_memory *memory;
    tc_fs fs;
    tc_cluster *cluster; /* NULL when standalone */
    tc_session *session;
    const tc_output_format *format;
    tc_file output;
    tc_compressor *compressor; /* of the output; NULL for none */
    bool hides_rows, hides_notices;
    size_t results;   /* written so far */
    bool has_written; /* in any run */

    tc_file picture;
    bool is_drawn;
    tc_plot_hints plot_hints; /* a command may set them */

    /* Sees each result before it is written. A command may set it. */
    void (*observe)(void *observer, const tc_result *result);
    void *observer;
} tc_runner;

/* The runner must not move. Finish it whether or not this succeeds. */
TC_MUST_CHECK tc_status tc_runner_start(tc_runner *runner, const tc_options *options,
                                        tc_error *err);

/* Runs a script and writes its results. */
TC_MUST_CHECK tc_status tc_runner_run(tc_runner *runner, const char *sql, size_t length,
                                      tc_error *err);

/* Given the command's status so far, publishes its files or drops them, and frees everything.
 * Returns the final status. */
TC_MUST_CHECK tc_status tc_runner_finish(tc_runner *runner, tc_status status, tc_error *err);
