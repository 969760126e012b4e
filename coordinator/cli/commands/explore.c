/* tercet explore */
#include <stdio.h>

#include "coordinator/cli/command.h"
#include "coordinator/cli/commands/explore_load.h"
#include "coordinator/cli/commands/serving.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/signals.h"
#include "coordinator/server/http/http.h"
#include "store/database.h"

static tc_status check_options(const tc_options *options, tc_error *err)
{
    const bool has_files = options->operands.count > 0;
    if (has_files == (options->database || options->cluster_file)) {
        tc_error_set(err, TC_ERR_USAGE, "give either files, or --db DIR or --cluster FILE");
        tc_error_hint(err, "for example, tercet explore data.csv");
        return TC_ERR_USAGE;
    }
    if (!has_files && (options->time_column || options->by.count || options->file_option_count))
        return tc_fail(err, TC_ERR_USAGE, "--time, --by and the reading flags are only for files");
    if (options->segment_dir && !options->database)
        return tc_fail(err, TC_ERR_USAGE, "--segment-dir needs --db");
    return TC_OK;
}

static tc_status serve(const tc_options *options, const tc_http_settings *listening,
                       const tc_column_unit *units, tc_error *err)
{
    tc_server_settings settings = tc_serving_settings(options);
    settings.units = units;
    tc_server *server;
    tc_http *http;
    tc_serving_prepare();
    if (tc_signals_received())
        return tc_fail(err, TC_ERR_CANCELLED, "interrupted");
    TC_TRY(tc_serving_open(&settings, &server, err));
    const tc_status status = tc_http_open(server, listening, &http, err);
    if (status == TC_OK) {
        tc_console_say("Open this address in a browser. Ctrl-C stops.");
        puts(tc_http_url(http));
        fflush(stdout);
        tc_serving_wait();
    }
    tc_server_stop(server);
    tc_http_close(http);
    tc_server_close(server);
    return status;
}

/* The handle only keeps the folder, and removes it; every session opens that by its path. */
static tc_status serve_temporary(tc_options options, const tc_http_settings *listening,
                                 tc_error *err)
{
    const tc_fs fs = {.spill_dir = options.spill_dir};
    tc_context context = {.fs = &fs, .threads = 1, .cancelled = tc_signals_watch()};
    tc_database *database = NULL;
    TC_TRY(tc_memory_create(NULL, options.memory_limit, &context.memory, err));
    tc_arena arena = {.memory = context.memory};
    const tc_column_unit *units = NULL;
    tc_status status = tc_database_open(&context, NULL, &database, err);
    if (status == TC_OK)
        status = tc_database_folder(database, &options.database, err);
    if (status == TC_OK && options.operands.count)
        status = tc_explore_load(&options, &arena, &units, err);
    if (status == TC_OK)
        status = serve(&options, listening, units, err);
    tc_arena_release(&arena);
    tc_database_close(database);
    tc_memory_destroy(context.memory);
    return status;
}

static tc_status run(const tc_options *options, tc_error *err)
{
    const tc_http_settings listening = {.address =
                                            options->http_address ? options->http_address : "0",
                                        .token_file = options->token_file};
    TC_TRY(check_options(options, err));
    TC_TRY(tc_http_check(&listening, err));
    return options->database ? serve(options, &listening, NULL, err)
                             : serve_temporary(*options, &listening, err);
}

const tc_command tc_explore_command = {
    .name = "explore",
    .operands = "FILE... | --db DIR | --cluster FILE [FLAGS]",
    .summary = "Zoom through data in a browser",
    .description = "Prints a local address, and serves a page there until Ctrl-C. Every zoom "
                   "samples the raw rows again, and a box runs SQL. Files are first loaded into "
                   "temporary tables; those with the same columns become one.",
    .examples = {{"Look at a file", "tercet explore data.csv"},
                 {"A folder of files, with a line for each sensor",
                  "tercet explore data/*.csv --by sensor"},
                 {"Stored tables, at a port of your choice",
                  "tercet explore --db sensors.db --http 8080"}},
    .flag_groups = TC_FLAGS_DATABASE | TC_FLAGS_HTTP | TC_FLAGS_SERIES | TC_FLAGS_READING |
                   TC_FLAGS_STATEMENTS | TC_FLAGS_CLUSTER_FILE | TC_FLAGS_RESOURCES,
    .most_operands = SIZE_MAX,
    .run = run,
};
