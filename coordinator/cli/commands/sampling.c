/* tercet lttb and tercet m4: look at the files, say what was taken, and run the SQL for it. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "coordinator/cli/autodetect/announcement.h"
#include "coordinator/cli/autodetect/time_order.h"
#include "coordinator/cli/command.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/runner.h"
#include "formats/infer/bad_rows.h"
#include "objects/location.h"
#include "sql/parse.h"

#define DEFAULT_POINTS 1000
#define DEFAULT_WIDTH 1200
#define INPUT_TABLE "input"

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A pattern that cannot be listed names nothing here, and is reported when it is read. */
static bool names_file(const char *operand, const char *path)
{
    const tc_fs fs = {0};
    tc_context context = {.fs = &fs};
    tc_error unreported;
    if (strcmp(operand, "-") == 0)
        return is_same_file("/dev/stdin", path);
    if (tc_location_is_object(operand) != tc_location_is_object(path) ||
        tc_memory_create(NULL, 0, &context.memory, &unreported) != TC_OK)
        return false;
    tc_arena arena = {.memory = context.memory};
    const char **found;
    size_t count;
    bool is_named = false;
    if (tc_location_glob(&context, operand, &arena, &found, &count, &unreported) == TC_OK)
        for (size_t i = 0; i < count; i++)
            is_named |= tc_location_is_object(path) ? strcmp(found[i], path) == 0
                                                    : is_same_file(found[i], path);
    tc_arena_release(&arena);
    tc_memory_destroy(context.memory);
    return is_named;
}

static tc_status check_files(const tc_options *options, tc_error *err)
{
    if (options->operands.count == 0 && isatty(STDIN_FILENO)) {
        tc_error_set(err, TC_ERR_USAGE, "no file was given");
        tc_error_hint(err, "name a CSV, JSON or Parquet file, or pipe one in");
        return TC_ERR_USAGE;
    }
    const tc_words files = options->operands;
    for (size_t i = 0; i < TC_MAX(files.count, 1) && options->output_file; i++)
        if (names_file(files.count ? files.items[i] : "-", options->output_file))
            return tc_fail(err, TC_ERR_USAGE, "-o would replace the input %s by its sample",
                           options->output_file);
    return TC_OK;
}

typedef struct {
    tc_query_builder builder;
    tc_runner runner;
    tc_row_sample sample;
    tc_buffer sql, announcement;
    char title[32];
    bool lacks_columns; /* no time or no numbers, perhaps because of the guessed types */
} job;

static tc_status choose_columns(job *self, tc_probe_types types, tc_error *err)
{
    const tc_words files = self->builder.options->operands;
    tc_buffer_clear(&self->announcement);
    TC_TRY(tc_row_sample_take(&self->sample, self->runner.session, INPUT_TABLE, types, true, err));
    const tc_status status = tc_query_builder_choose_columns(&self->builder, &self->sample, err);
    self->lacks_columns = status == TC_ERR_DATA;
    TC_TRY(status);
    TC_TRY(tc_time_order_find_midnights(&self->builder, self->runner.session, types, err));

    const tc_time_column *time = &self->builder.time;
    snprintf(self->title, sizeof self->title, "%zu files", files.count);
    self->runner.plot_hints =
        (tc_plot_hints){files.count > 1 ? self->title : NULL, time->is_epoch ? time->unit : 0,
                        &self->sample.schema, self->sample.units};
    return tc_announcement_write(&self->builder, &self->sample, &self->announcement, err);
}

static void announce(job *self)
{
    if (self->announcement.length > 0)
        tc_console_say("%s", self->announcement.data);
    tc_buffer_clear(&self->announcement);
}

/* The announcement waits for the result, so that an error comes first; and it follows a table,
 * which would push it off the screen. */
static void observe(void *observer, const tc_result *result)
{
    job *self = observer;
    const tc_options *options = self->builder.options;
    if (self->runner.format != &tc_format_table)
        announce(self);
    if (tc_spool_rows(result->rows) == 0)
        tc_console_say("no row has a value to sample%s",
                       options->from || options->to ? " in the range of --from and --to" : "");
}

static tc_status run_built_query(job *self, tc_error *err)
{
    tc_buffer_clear(&self->sql);
    TC_TRY(tc_query_builder_write_sql(&self->builder, &self->sql, err));
    return tc_runner_run(&self->runner, self->sql.data, self->sql.length, err);
}

static tc_status count_rows(void *count, const tc_result *result, tc_error *err)
{
    (void)err;
    *(uint64_t *)count = tc_spool_rows(result->rows);
    return TC_OK;
}

/* 0 also if the files cannot be read. */
static uint64_t count_timeless(job *self)
{
    uint64_t count = 0;
    tc_error ignored;
    tc_buffer_clear(&self->sql);
    self->runner.hides_notices = true;
    const bool is_counted =
        tc_query_builder_write_timeless(&self->builder, &self->sql, &ignored) == TC_OK &&
        tc_session_run(self->runner.session, self->sql.data, self->sql.length, count_rows, &count,
                       &ignored) == TC_OK;
    self->runner.hides_notices = false;
    return is_counted ? count : 0;
}

/* After bad data that the reader did not place in a file: perhaps rows without a time. They are
 * counted only now, because it takes another scan. */
static tc_status deal_with_timeless(job *self, tc_error *err)
{
    const tc_counters *counters = tc_session_counters(self->runner.session);
    const uint64_t scanned = counters->rows_scanned, count = count_timeless(self);
    const uint64_t rows = counters->rows_scanned - scanned;
    const char *name = self->builder.time.name, *plural = count == 1 ? "" : "s";
    if (count == 0)
        return err->status;
    if (!tc_options_have_file_option(self->builder.options, "skip_bad_rows")) {
        tc_error_set(err, TC_ERR_DATA, "the time column \"%s\" is empty in %" PRIu64 " row%s", name,
                     count, plural);
        if (tc_bad_rows_are_few(count, rows))
            tc_error_hint(
                err, "leave such rows out with --skip-bad-rows, or choose a column with --time");
        else
            tc_error_hint(err,
                          "that is too many of the %" PRIu64
                          " to leave out; choose another column with --time",
                          rows);
        return TC_ERR_DATA;
    }
    self->builder.skips_timeless = true;
    TC_TRY(run_built_query(self, err));
    tc_console_say("skipped %" PRIu64 " row%s without a time", count, plural);
    return TC_OK;
}

/* The sampler counts it if it has to sort times, but not on workers or once it spills. Files that
 * begin with the newest row always need sorting. */
static bool may_step_back(const job *self)
{
    const tc_counters *counters = tc_session_counters(self->runner.session);
    const tc_query_builder *builder = &self->builder;
    if (builder->ties.series.count > 0)
        return false;
    if (!builder->time.falls && !self->runner.cluster && counters->bytes_spilled == 0)
        return counters->steps_back > 0;
    return tc_time_order_is_worth_a_scan(builder, &self->sample);
}

static tc_status choose_and_run(job *self, tc_probe_types types, tc_error *err)
{
    TC_TRY(choose_columns(self, types, err));
    tc_status status = run_built_query(self, err);
    if (status == TC_ERR_DATA && !err->place[0])
        status = deal_with_timeless(self, err);
    /* The time is all that the SQL computes. */
    const tc_time_column *time = &self->builder.time;
    if (status == TC_ERR_DATA && err->sql_position && time->notation)
        tc_error_wrap(err, "the time column \"%s\" is read as %s", time->name,
                      time->notation->description);
    else if (status == TC_ERR_DATA && err->sql_position && tc_time_column_is_computed(time))
        tc_error_wrap(err, "the time is put together from several columns");
    else if (status == TC_ERR_DATA && err->sql_position)
        return tc_fail(err, TC_ERR_DATA, "the time column \"%s\" holds NaN or too large a number",
                       time->name);
    TC_TRY(status);
    announce(self);
    if (may_step_back(self))
        tc_time_order_announce_step(&self->builder, self->runner.session, types);
    return TC_OK;
}

static tc_status sample(job *self, tc_error *err)
{
    const tc_words files = self->builder.options->operands;
    for (size_t i = 0; i < TC_MAX(files.count, 1); i++)
        TC_TRY(tc_session_add_files(self->runner.session, INPUT_TABLE,
                                    files.count ? files.items[i] : "-", err));
    self->runner.observe = observe;
    self->runner.observer = self;
    /* The query is built for the guessed types. If they may be wrong, it is built once more. */
    const tc_status status = choose_and_run(self, TC_PROBE_PINNED, err);
    if (status == TC_OK || !(self->lacks_columns || tc_session_types_changed(self->runner.session)))
        return status;
    self->builder.skips_timeless = false;
    return choose_and_run(self, TC_PROBE_FINAL, err);
}

static tc_status run(tc_query_builder builder, tc_error *err)
{
    TC_TRY(check_files(builder.options, err));
    const tc_options options = tc_options_for_charts(*builder.options);
    builder.options = &options;
    builder.input = INPUT_TABLE;
    job self = {.builder = builder};
    tc_status status = tc_runner_start(&self.runner, builder.options, err);
    self.sql.memory = self.announcement.memory = self.runner.memory;
    if (status == TC_OK)
        status = sample(&self, err);
    if (status != TC_OK)
        tc_sql_hide_from_error(err);
    tc_buffer_release(&self.sql);
    tc_buffer_release(&self.announcement);
    tc_row_sample_release(&self.sample);
    return tc_runner_finish(&self.runner, status, err);
}

static tc_status run_lttb(const tc_options *options, tc_error *err)
{
    const int64_t points = options->points ? options->points : DEFAULT_POINTS;
    return run((tc_query_builder){options, "LTTB", "N", .amount = points}, err);
}

static tc_status run_m4(const tc_options *options, tc_error *err)
{
    const int64_t width = options->width ? options->width : DEFAULT_WIDTH;
    return run((tc_query_builder){options, "M4", "WIDTH", .amount = width}, err);
}

#define SHARED_FLAGS (TC_FLAGS_SERIES | TC_FLAGS_SAMPLING | TC_FLAGS_SESSION | TC_FLAGS_DESTINATION)
#define SHARED_DESCRIPTION                                                                    \
    "\nFinds the time column, samples every column of numbers, and prints the rows that any " \
    "of them picked, in the file's own columns. Files are Parquet, or CSV or JSON, plain or " \
    "compressed; "                                                                            \
    "without one, reads standard input."

const tc_command tc_lttb_command = {
    .name = "lttb",
    .operands = "FILE... [-n N] [FLAGS]",
    .summary = "Keep the N points that best show a series' shape",
    .description = "Keeps the N points of each column that best show its shape, by "
                   "Largest-Triangle-Three-Buckets." SHARED_DESCRIPTION,
    .examples = {{"Draw a file", "tercet lttb data.csv -n 1000 --plot chart.png"},
                 {"Save 500 points of each sensor's temperature",
                  "tercet lttb data.csv -n 500 --by sensor --columns temp -o small.csv"},
                 {"One day, with the line broken where readings are missing",
                  "tercet lttb data.csv --from 2026-03-01 --to 2026-03-02 --gap 10m \\\n"
                  "--plot day.svg"}},
    .flag_groups = TC_FLAGS_LTTB | SHARED_FLAGS,
    .most_operands = SIZE_MAX,
    .run = run_lttb,
};

const tc_command tc_m4_command = {
    .name = "m4",
    .operands = "FILE... [-w PIXELS] [FLAGS]",
    .summary = "Keep every peak: up to four points for each pixel",
    .description = "Keeps the first, last, lowest and highest point in each pixel column of a "
                   "chart, so that the line looks as it would with all points." SHARED_DESCRIPTION,
    .examples = {{"Reduce a file for a chart 1200 pixels wide",
                  "tercet m4 data.csv -w 1200 -o small.csv"},
                 {"Draw a folder of files, with a line for each sensor",
                  "tercet m4 data/*.csv --by sensor --plot chart.png"}},
    .flag_groups = TC_FLAGS_M4 | SHARED_FLAGS,
    .most_operands = SIZE_MAX,
    .run = run_m4,
};
