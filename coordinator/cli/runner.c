#include "coordinator/cli/runner.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coordinator/cli/console.h"
#include "coordinator/cli/signals.h"
#include "coordinator/cli/stats.h"
#include "coordinator/server/password.h"
#include "objects/location.h"
#include "output/file_name.h"

static tc_status check_options(const tc_options *options, tc_error *err)
{
    if (options->workers && options->cluster_file)
        return tc_fail(err, TC_ERR_USAGE, "--workers and --cluster cannot be used together");
    if (options->verify && !options->workers && !options->cluster_file) {
        tc_error_set(err, TC_ERR_USAGE, "--verify has nothing to compare in a single process");
        tc_error_hint(err, "add --workers N or --cluster FILE");
        return TC_ERR_USAGE;
    }
    if (options->plot_title && !options->plot_file)
        return tc_fail(err, TC_ERR_USAGE, "--title needs --plot");
    if (options->plot_file && options->output_file &&
        strcmp(options->plot_file, options->output_file) == 0)
        return tc_fail(err, TC_ERR_USAGE, "-o and --plot name the same file");
    if (options->follows && (options->output_file || options->plot_file || options->workers ||
                             options->cluster_file || !options->database))
        return tc_fail(err, TC_ERR_USAGE,
                       "--follow needs --db, and takes no -o, --plot, --workers or --cluster");
    if (options->follows &&
        (options->format == &tc_format_table || options->format == &tc_format_json))
        return tc_fail(err, TC_ERR_USAGE, "--follow writes csv or jsonl, which need no end");
    tc_picture_format picture;
    if (options->output_file && tc_picture_format_of_path(options->output_file, &picture)) {
        tc_error_set(err, TC_ERR_USAGE, "-o writes rows, not pictures");
        tc_error_hint(err, "use --plot %s", options->output_file);
        return TC_ERR_USAGE;
    }
    struct stat folder;
    if (options->spill_dir && (stat(options->spill_dir, &folder) != 0 || !S_ISDIR(folder.st_mode)))
        return tc_fail(err, TC_ERR_USAGE, "--spill-dir: '%s' is not a folder", options->spill_dir);
    return TC_OK;
}

static tc_status open_atomic(tc_runner *runner, const char *path, tc_file *out, tc_error *err)
{
    /* An upload must notice an interrupt, whereas the wait for a pipe's reader must die of one. */
    const tc_context context = {.memory = runner->memory,
                                .fs = &runner->fs,
                                .cancelled =
                                    tc_location_is_object(path) ? tc_signals_watch() : NULL};
    return tc_location_open_atomic(&context, path, out, err);
}

static tc_status open_output(tc_runner *runner, tc_error *err)
{
    const tc_options *options = runner->options;
    const char *path = options->output_file;
    const bool to_file = path && strcmp(path, "-") != 0;
    const bool for_spreadsheet = options->writing.guard_formulas;

    runner->format = options->format;
    tc_compression compression = TC_COMPRESSION_NONE;
    if (to_file)
        TC_TRY(tc_output_name_parse(path, TC_ERR_USAGE, &runner->format, &compression, err));
    TC_TRY(tc_compressor_create(runner->memory, compression, &runner->compressor, err));
    if (!runner->format)
        runner->format = for_spreadsheet || options->follows || !isatty(STDOUT_FILENO)
                             ? &tc_format_csv
                             : &tc_format_table;
    if (for_spreadsheet && runner->format != &tc_format_csv)
        return tc_fail(err, TC_ERR_USAGE, "--spreadsheet is for CSV, but the format is %s",
                       runner->format->name);
    runner->hides_rows =
        options->plot_file && !path && !options->format && runner->format == &tc_format_table;
    if (options->plot_file)
        TC_TRY(open_atomic(runner, options->plot_file, &runner->picture, err));
    if (to_file)
        return open_atomic(runner, path, &runner->output, err);
    runner->output = (tc_file){.fs = &runner->fs, .fd = STDOUT_FILENO, .name = "standard output"};
    return TC_OK;
}

static bool writes_to_file(const tc_runner *runner)
{
    return runner->output.fd != STDOUT_FILENO;
}

static tc_status open_cluster(tc_runner *runner, tc_error *err)
{
    const tc_options *options = runner->options;
    if (!options->workers && !options->cluster_file)
        return TC_OK;
    const tc_cluster_settings settings = {.memory = runner->memory,
                                          .cluster_file = options->cluster_file,
                                          .local_workers = options->workers,
                                          .verify = options->verify,
                                          .file_options = options->file_options,
                                          .file_option_count = options->file_option_count,
                                          .threads = options->threads,
                                          .memory_limit = options->memory_limit,
                                          .spill_dir = options->spill_dir};
    return tc_cluster_open(&settings, &runner->cluster, err);
}

static tc_status add_table(tc_runner *runner, const char *definition, tc_error *err)
{
    const size_t length = strcspn(definition, "=");
    tc_arena arena = {.memory = runner->memory};
    const char *name = tc_arena_string(&arena, definition, length, err);
    const tc_status status =
        name ? tc_session_add_files(runner->session, name, definition + length + 1, err)
             : TC_ERR_MEMORY;
    tc_arena_release(&arena);
    return status;
}

static void say(void *self, const char *message)
{
    const tc_runner *runner = self;
    if (!runner->hides_notices)
        tc_console_say("%s", message);
}

tc_status tc_runner_start(tc_runner *runner, const tc_options *options, tc_error *err)
{
    *runner = (tc_runner){.options = options,
                          .fs = {.spill_dir = options->spill_dir},
                          .output = TC_FILE_CLOSED,
                          .picture = TC_FILE_CLOSED};
    TC_TRY(check_options(options, err));
    TC_TRY(tc_memory_create(NULL, options->memory_limit, &runner->memory, err));
    TC_TRY(open_output(runner, err));
    const atomic_bool *cancelled = tc_signals_watch();
    TC_TRY(open_cluster(runner, err));

    tc_engine *engine = runner->cluster ? tc_cluster_engine(runner->cluster) : NULL;
    const tc_session_settings settings = {.memory = runner->memory,
                                          .fs = &runner->fs,
                                          .threads = options->threads,
                                          .zone = options->zone,
                                          .timeout_ns = options->timeout_ns,
                                          .cancelled = cancelled,
                                          .listener = {say, runner},
                                          .engine = engine,
                                          .make_verifier = tc_password_make_verifier,
                                          .database = options->database,
                                          .segment_dir = options->segment_dir,
                                          .publish_addresses = options->publish_addresses.items,
                                          .publish_address_count = options->publish_addresses.count,
                                          .follows = options->follows,
                                          .file_options = options->file_options,
                                          .file_option_count = options->file_option_count};
    TC_TRY(tc_session_create(&settings, &runner->session, err));
    for (size_t i = 0; i < options->tables.count; i++)
        TC_TRY(add_table(runner, options->tables.items[i], err));
    return TC_OK;
}

static tc_status draw_result(tc_runner *runner, const tc_result *result, tc_error *err)
{
    if (runner->is_drawn)
        return tc_fail(err, TC_ERR_QUERY, "--plot draws one result, but there is a second query");
    const tc_rows rows = tc_spool_as_rows(result->rows);
    if (runner->options->plot_title)
        runner->plot_hints.title = runner->options->plot_title;
    TC_TRY(tc_result_plot(result->context, result->plan, &rows, runner->plot_hints,
                          runner->options->plot_format, &runner->picture, err));
    runner->is_drawn = true;
    return TC_OK;
}

static tc_status write_result(tc_runner *runner, const tc_result *result, tc_error *err)
{
    const tc_output_format *format = runner->format;
    const bool shows_text = format == &tc_format_table || format == &tc_format_csv;
    const tc_rows rows = tc_spool_as_rows(result->rows);
    tc_write_options writing = runner->options->writing;
    writing.continues = result->continues;
    writing.compressor = runner->compressor;
    if (runner->has_written && format == &tc_format_parquet) {
        tc_error_set(err, TC_ERR_QUERY, "a Parquet file holds one result, but there is a second");
        tc_error_hint(err, "write each with COPY (query) TO 'file.parquet'");
        return TC_ERR_QUERY;
    }

    /* Even through a pipe, the rows may be bound for the terminal that shows the bar. */
    if (!writes_to_file(runner))
        tc_console_stop_progress();
    runner->has_written = true;
    if (runner->results++ > 0 && format == &tc_format_table)
        TC_TRY(tc_compressor_write(runner->compressor, &runner->output, "\n", 1, err));
    TC_TRY(tc_write_rows(result->context, &rows,
                         result->is_text && shows_text ? &tc_format_lines : format, writing,
                         &runner->output, err));
    if (!runner->options->follows)
        tc_console_start_progress(tc_session_counters(runner->session));
    return TC_OK;
}

static tc_status take_result(void *self, const tc_result *result, tc_error *err)
{
    tc_runner *runner = self;
    const bool draws = runner->options->plot_file && result->plan && !result->is_text;
    if (runner->observe)
        runner->observe(runner->observer, result);
    if (draws)
        TC_TRY(draw_result(runner, result, err));
    return draws && runner->hides_rows ? TC_OK : write_result(runner, result, err);
}

tc_status tc_runner_run(tc_runner *runner, const char *sql, size_t length, tc_error *err)
{
    runner->results = 0;
    tc_console_start_progress(tc_session_counters(runner->session));
    const tc_status status = tc_session_run(runner->session, sql, length, take_result, runner, err);
    tc_console_stop_progress();
    return status;
}

static tc_status publish(const tc_runner *runner, tc_error *err)
{
    const char *plot_file = runner->options->plot_file;
    if (plot_file && !runner->is_drawn)
        return tc_fail(err, TC_ERR_QUERY, "--plot has nothing to draw: no statement is a query");
    if (writes_to_file(runner) && !runner->has_written) {
        tc_console_say("did not write %s: no statement is a query", runner->options->output_file);
        return TC_OK;
    }
    TC_TRY(tc_compressor_finish(runner->compressor, &runner->output, err));
    if (writes_to_file(runner))
        TC_TRY(tc_file_publish(&runner->output, err));
    if (plot_file)
        TC_TRY(tc_file_publish(&runner->picture, err));
    if (runner->hides_rows)
        tc_console_say("drew %s", plot_file);
    return TC_OK;
}

tc_status tc_runner_finish(tc_runner *runner, tc_status status, tc_error *err)
{
    if (status == TC_OK)
        status = publish(runner, err);
    else if (runner->is_drawn && tc_signals_pipe_closed()) /* only the rows were not wanted */
        status = tc_file_publish(&runner->picture, err) == TC_OK ? status : err->status;
    if (writes_to_file(runner))
        tc_file_close(&runner->output);
    tc_file_close(&runner->picture);
    tc_compressor_destroy(runner->compressor);
    if (runner->session && runner->options->stats)
        tc_stats_keep(tc_session_counters(runner->session), runner->cluster);
    tc_session_destroy(runner->session);
    tc_cluster_close(runner->cluster);
    tc_memory_destroy(runner->memory);
    return status;
}
