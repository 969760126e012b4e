/* tercet lttb and tercet m4: look at the files, say what was taken, and run the SQL for it. */
#include <sys/stat.h>
#include <unistd.h>

#include "coordinator/cli/command.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/recipe.h"
#include "coordinator/cli/runner.h"
#include "output/display.h"

#define DEFAULT_POINTS 1000
#define DEFAULT_WIDTH 1200
#define MOST_NAMES_LISTED 12
#define WIDEST_NAME 60

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static tc_status check_files(const tc_options *options, tc_error *err)
{
    if (options->operands.count == 0 && isatty(STDIN_FILENO)) {
        tc_error_set(err, TC_ERR_USAGE, "no file was given");
        tc_error_hint(err, "name a CSV or JSON file, or pipe one in");
        return TC_ERR_USAGE;
    }
    for (size_t i = 0; i < options->operands.count && options->output_file; i++)
        if (is_same_file(options->operands.items[i], options->output_file))
            return tc_fail(err, TC_ERR_USAGE, "-o would replace the input %s by its sample",
                           options->operands.items[i]);
    return TC_OK;
}

static void add_name(const char *name, tc_text *out)
{
    tc_text_add(out, "\"");
    tc_display_within(name, strlen(name), WIDEST_NAME, out);
    tc_text_add(out, "\"");
}

static void list_columns(const tc_recipe *recipe, tc_column_use use, const char *heading,
                         tc_text *out)
{
    size_t count = 0;
    for (size_t i = 0; i < recipe->schema->count; i++) {
        if (recipe->uses[i] == use && count++ < MOST_NAMES_LISTED) {
            tc_text_add(out, count == 1 ? heading : ", ");
            add_name(recipe->schema->fields[i].name, out);
        }
    }
    if (count > MOST_NAMES_LISTED)
        tc_text_printf(out, " and %zu more", count - MOST_NAMES_LISTED);
}

/* The name as one word for a shell. */
static void add_shell_word(const char *name, tc_text *out)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const char *quote = name[strspn(name, plain)] ? "'" : "";
    tc_text_add(out, quote);
    while (*name) {
        const size_t length = strcspn(name, "'");
        tc_display(name, length, out);
        tc_text_add(out, name[length] ? "'\\''" : "");
        name += length + (name[length] != '\0');
    }
    tc_text_add(out, quote);
}

static tc_status announce(const tc_recipe *recipe, const tc_glimpse *glimpse, tc_error *err)
{
    const char *series = NULL;
    if (recipe->options->by.count == 0)
        TC_TRY(tc_glimpse_find_series(glimpse, recipe->time.column, &series, err));
    tc_text text = {.memory = glimpse->arena.memory};
    list_columns(recipe, TC_COLUMN_TIME, "time: ", &text);
    tc_text_add(&text, " (");
    tc_time_column_describe(&recipe->time, &text);
    tc_text_add(&text, ")");
    list_columns(recipe, TC_COLUMN_KEY, "\nby: ", &text);
    list_columns(recipe, TC_COLUMN_SAMPLED, "\nsampling: ", &text);
    if (series) {
        tc_text_add(&text, "\nhint: times repeat across the values of ");
        add_name(series, &text);
        tc_text_add(&text, "; to sample each on its own, add --by ");
        add_shell_word(series, &text);
    }
    const tc_status status = tc_text_check(&text, err);
    if (status == TC_OK)
        tc_console_say("%s", text.data);
    tc_text_release(&text);
    return status;
}

static tc_status add_files(tc_runner *runner, tc_error *err)
{
    const tc_words files = runner->options->operands;
    for (size_t i = 0; i < TC_MAX(files.count, 1); i++)
        TC_TRY(tc_session_add_files(runner->session, TC_RECIPE_TABLE,
                                    files.count ? files.items[i] : "-", err));
    return TC_OK;
}

static void warn_if_empty(void *unused, const tc_result *result)
{
    (void)unused;
    if (tc_spool_rows(result->rows) == 0)
        tc_console_say("no row with a value lies in the range of --from and --to");
}

static tc_status sample_files(tc_runner *runner, tc_recipe *recipe, tc_glimpse *glimpse,
                              tc_text *sql, tc_error *err)
{
    TC_TRY(add_files(runner, err));
    TC_TRY(tc_lookout_look(runner->lookout, runner->session,
                           "SELECT * FROM \"" TC_RECIPE_TABLE "\"", glimpse, err));
    TC_TRY(tc_recipe_choose_columns(recipe, glimpse, err));
    TC_TRY(tc_recipe_write_sql(recipe, sql, err));
    TC_TRY(announce(recipe, glimpse, err));
    runner->observe = runner->options->from || runner->options->to ? warn_if_empty : NULL;
    runner->epoch_unit = recipe->time.is_epoch ? recipe->time.unit : 0;
    return tc_runner_run(runner, sql->data, sql->length, err);
}

static tc_status run(tc_recipe recipe, tc_error *err)
{
    TC_TRY(check_files(recipe.options, err));
    tc_lookout lookout;
    tc_runner runner;
    tc_glimpse glimpse = {0};
    tc_status status = tc_runner_start(&runner, recipe.options, &lookout, err);
    tc_text sql = {.memory = runner.memory};
    if (status == TC_OK)
        status = sample_files(&runner, &recipe, &glimpse, &sql, err);
    /* The user never saw the SQL. */
    if (status != TC_OK && err->sql_position)
        err->place[0] = '\0';
    tc_text_release(&sql);
    tc_glimpse_release(&glimpse);
    return tc_runner_finish(&runner, status, err);
}

static tc_status run_lttb(const tc_options *options, tc_error *err)
{
    const int64_t points = options->points ? options->points : DEFAULT_POINTS;
    return run((tc_recipe){options, "LTTB", "N", .amount = points}, err);
}

static tc_status run_m4(const tc_options *options, tc_error *err)
{
    const int64_t width = options->width ? options->width : DEFAULT_WIDTH;
    return run((tc_recipe){options, "M4", "WIDTH", .amount = width}, err);
}

#define SHARED_FLAGS (TC_FLAGS_SAMPLING | TC_FLAGS_SESSION | TC_FLAGS_DESTINATION)
#define SHARED_DESCRIPTION                                                                    \
    "\nFinds the time column, samples every column of numbers, and prints the rows that any " \
    "of them picked, in the file's own columns. Files are CSV or JSON, plain or compressed; " \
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
