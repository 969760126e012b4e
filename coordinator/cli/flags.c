#include "coordinator/cli/flags.h"

#include <inttypes.h>

#include "base/os/machine.h"
#include "base/text/size.h"
#include "data/numeric/number.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "data/time/time_zone.h"
#include "net/launch.h"

static void *member(const tc_flag *flag, tc_options *options)
{
    return (char *)options + flag->offset;
}

static tc_status refuse(const tc_flag *flag, const char *text, const char *wanted, tc_error *err)
{
    return tc_fail(err, TC_ERR_USAGE, "%s takes %s, not '%s'", flag->name, wanted, text);
}

static tc_status read_integer(const tc_flag *flag, const char *text, int64_t least, int64_t most,
                              int64_t *out, tc_error *err)
{
    if (tc_parse_int64(text, strlen(text), out) && *out >= least && *out <= most)
        return TC_OK;
    if (most == INT64_MAX)
        return tc_fail(err, TC_ERR_USAGE,
                       "%s takes a whole number of at least %" PRId64 ", not '%s'", flag->name,
                       least, text);
    return tc_fail(err, TC_ERR_USAGE,
                   "%s takes a whole number from %" PRId64 " to %" PRId64 ", not '%s'", flag->name,
                   least, most, text);
}

static tc_status set_true(const tc_flag *flag, const char *text, tc_options *options, tc_error *err)
{
    (void)text, (void)err;
    *(bool *)member(flag, options) = true;
    return TC_OK;
}

static tc_status set_text(const tc_flag *flag, const char *text, tc_options *options, tc_error *err)
{
    if (!*text)
        return tc_fail(err, TC_ERR_USAGE, "%s was given an empty value", flag->name);
    *(const char **)member(flag, options) = text;
    return TC_OK;
}

static tc_status add_word(const tc_flag *flag, const char *text, tc_options *options, tc_error *err)
{
    (void)err;
    tc_words *words = member(flag, options);
    words->items[words->count++] = text;
    return TC_OK;
}

static tc_status add_table(const tc_flag *flag, const char *text, tc_options *options,
                           tc_error *err)
{
    const char *sign = strchr(text, '=');
    if (!sign || sign == text || !sign[1])
        return refuse(flag, text, "NAME=GLOB, such as sensors='data/*.csv'", err);
    return add_word(flag, text, options, err);
}

static tc_status set_format(const tc_flag *flag, const char *text, tc_options *options,
                            tc_error *err)
{
    options->format = tc_output_format_named(text);
    return options->format ? TC_OK : refuse(flag, text, flag->value, err);
}

static tc_status set_count(const tc_flag *flag, const char *text, tc_options *options,
                           tc_error *err)
{
    unsigned *target = member(flag, options);
    int64_t count;
    TC_TRY(read_integer(flag, text, 1,
                        target == &options->workers ? TC_MAX_LOCAL_WORKERS : TC_MAX_THREADS, &count,
                        err));
    *target = (unsigned)count;
    return TC_OK;
}

static tc_status set_points(const tc_flag *flag, const char *text, tc_options *options,
                            tc_error *err)
{
    return read_integer(flag, text, 3, INT64_MAX, &options->points, err);
}

static tc_status set_width(const tc_flag *flag, const char *text, tc_options *options,
                           tc_error *err)
{
    return read_integer(flag, text, 1, INT64_MAX, &options->width, err);
}

static tc_status set_plot(const tc_flag *flag, const char *text, tc_options *options, tc_error *err)
{
    options->plot_file = text;
    if (!tc_picture_format_of_path(text, &options->plot_format))
        return refuse(flag, text, "a name that ends in .png or .svg", err);
    return TC_OK;
}

static tc_status set_memory_limit(const tc_flag *flag, const char *text, tc_options *options,
                                  tc_error *err)
{
    uint64_t bytes;
    if (!tc_size_parse(text, &bytes) || bytes < 1024 * 1024)
        return refuse(flag, text, "a size of at least 1MiB, such as 256MiB or 4GiB", err);
    options->memory_limit = bytes;
    return TC_OK;
}

static tc_status set_duration(const tc_flag *flag, const char *text, tc_options *options,
                              tc_error *err)
{
    const double longest = 1e18;
    double nanos = 0;
    tc_interval interval;
    if (tc_parse_double(text, strlen(text), &nanos))
        nanos *= TC_NANOS_PER_SECOND;
    else if (tc_interval_parse(text, strlen(text), &interval))
        nanos = (double)tc_interval_nanos(&interval);
    if (!(nanos >= 1))
        return refuse(flag, text, "a positive duration, such as 30s or 5m", err);
    *(int64_t *)member(flag, options) = (int64_t)TC_MIN(nanos, longest);
    return TC_OK;
}

static tc_status set_zone(const tc_flag *flag, const char *text, tc_options *options, tc_error *err)
{
    if (tc_zone_find(text, &options->zone))
        return TC_OK;
    const tc_status status = tc_fail_zone(TC_ERR_USAGE, text, strlen(text), err);
    tc_error_wrap(err, "%s", flag->name);
    return status;
}

bool tc_options_have_file_option(const tc_options *options, const char *name)
{
    for (size_t i = 0; i < options->file_option_count; i++)
        if (strcmp(options->file_options[i].name, name) == 0)
            return true;
    return false;
}

static void switch_on(tc_options *options, const char *name)
{
    const tc_option option = {name, .value = {TC_TYPE(BOOLEAN), .as.boolean = true}};
    if (!tc_options_have_file_option(options, name))
        options->file_options[options->file_option_count++] = option;
}

static bool lists_filename(const char *list)
{
    const size_t length = strlen("filename");
    for (; *(list += strspn(list, ", ")); list += strcspn(list, ","))
        if (!strncasecmp(list, "filename", length) &&
            strchr(",", list[length + strspn(list + length, " ")]))
            return true;
    return false;
}

tc_options tc_options_for_charts(tc_options options)
{
    switch_on(&options, "skip_footer");
    for (size_t i = 0; i < options.by.count; i++)
        if (lists_filename(options.by.items[i]))
            switch_on(&options, "filename");
    return options;
}

static tc_status add_file_option(const tc_flag *flag, tc_value value, tc_options *options,
                                 tc_error *err)
{
    if (tc_options_have_file_option(options, flag->file_option))
        return tc_fail(err, TC_ERR_USAGE, "%s contradicts an earlier flag", flag->name);
    options->file_options[options->file_option_count++] = (tc_option){flag->file_option, value, 0};
    return TC_OK;
}

static tc_status pass_text(const tc_flag *flag, const char *text, tc_options *options,
                           tc_error *err)
{
    const tc_value value = {TC_TYPE(STRING), .as.string = tc_string_borrow(text, strlen(text))};
    return add_file_option(flag, value, options, err);
}

static tc_status pass_count(const tc_flag *flag, const char *text, tc_options *options,
                            tc_error *err)
{
    tc_value value = {.type = TC_TYPE(INT64)};
    TC_TRY(read_integer(flag, text, 0, INT64_MAX, &value.as.int64, err));
    return add_file_option(flag, value, options, err);
}

static tc_status pass_boolean(const tc_flag *flag, const char *text, tc_options *options,
                              tc_error *err)
{
    (void)text;
    const bool is_negated = strncmp(flag->name, "--no-", strlen("--no-")) == 0;
    return add_file_option(flag, (tc_value){TC_TYPE(BOOLEAN), .as.boolean = !is_negated}, options,
                           err);
}

#define STORE(setter, name) .set = (setter), .offset = offsetof(tc_options, name)
#define PASS(setter, option) .set = (setter), .file_option = (option)

const tc_flag tc_flags[] = {
    {TC_FLAGS_SCRIPT, 'f', "--file", "FILE", "Read the SQL from a file.",
     STORE(set_text, script_file)},
    {TC_FLAGS_SCRIPT, 0, "--follow", NULL,
     "Go on printing the last query's rows as its table grows.", STORE(set_true, follows)},
    {TC_FLAGS_TABLES, 0, "--table", "NAME=GLOB", "Name files as a table. May be repeated.",
     STORE(add_table, tables)},
    {TC_FLAGS_DATABASE, 0, "--db", "DIR",
     "Keep stored tables in this folder, which is made if new.", STORE(set_text, database)},
    {TC_FLAGS_DATABASE, 0, "--segment-dir", "DIR",
     "Keep the data of --db here, for workers to read.", STORE(set_text, segment_dir)},
    {TC_FLAGS_DATABASE, 0, "--publish", "ADDRESS",
     "Let transforms publish at this ZeroMQ address. May be repeated.",
     STORE(add_word, publish_addresses)},

    {TC_FLAGS_SERVING, 0, "--pg", "HOST:PORT",
     "Speak PostgreSQL's protocol here. Port 0 takes a free one.", STORE(set_text, pg_address)},
    {TC_FLAGS_SERVING, 0, "--password-file", "FILE",
     "The password of --pg, which is required beyond loopback.", STORE(set_text, password_file)},
    {TC_FLAGS_HTTP, 0, "--http", "HOST:PORT",
     "Serve the HTTP API and the page here. Port 0 takes a free one.",
     STORE(set_text, http_address)},
    {TC_FLAGS_HTTP, 0, "--token-file", "FILE",
     "The token of --http, which is required beyond loopback.", STORE(set_text, token_file)},
    {TC_FLAGS_SERVING, 0, "--tls-cert", "FILE", "Require TLS, with this chain of PEM certificates.",
     STORE(set_text, tls_certificate)},
    {TC_FLAGS_SERVING, 0, "--tls-key", "FILE", "The private key of --tls-cert.",
     STORE(set_text, tls_key)},
    {TC_FLAGS_SERVING, 0, "--root", "DIR",
     "Let clients read and write files under this folder or s3:// prefix. May be repeated.",
     STORE(add_word, roots)},
    {TC_FLAGS_SERVING, 0, "--max-connections", "N", "Clients at once; by default 100.",
     STORE(set_count, max_connections)},
    {TC_FLAGS_SERVING, 0, "--log-slow", "DURATION",
     "Log the statements that take this long; by default 1s.", STORE(set_duration, slow_ns)},

    {TC_FLAGS_LTTB, 'n', "--points", "N", "Points to keep of each column; by default 1000.",
     .set = set_points},
    {TC_FLAGS_M4, 'w', "--width", "PIXELS", "The width of the chart; by default 1200.",
     .set = set_width},
    {TC_FLAGS_SERIES, 0, "--time", "COLUMN", "The time column; by default it is found.",
     STORE(set_text, time_column)},
    {TC_FLAGS_SERIES, 0, "--by", "COLUMNS",
     "Sample each value of these columns on its own. Commas separate names.", STORE(add_word, by)},
    {TC_FLAGS_SAMPLING, 0, "--columns", "COLUMNS",
     "Keep only these, beside the time and --by columns.", STORE(add_word, columns)},
    {TC_FLAGS_SAMPLING, 0, "--from", "TIME", "Leave out the rows before this time.",
     STORE(set_text, from)},
    {TC_FLAGS_SAMPLING, 0, "--to", "TIME", "Leave out the rows at and after this time.",
     STORE(set_text, to)},
    {TC_FLAGS_SAMPLING, 0, "--gap", "DURATION",
     "Break the line where rows are further apart than this, such as 10m.", STORE(set_text, gap)},

    {TC_FLAGS_OUTPUT, 0, "--format", "table|csv|json|jsonl|parquet",
     "By default a table on a terminal, else CSV.", .set = set_format},
    {TC_FLAGS_DESTINATION, 'o', "--output", "FILE",
     "Write to a file, which appears whole or not at all. A name ending in .json, .jsonl or "
     ".parquet "
     "chooses that format.",
     STORE(set_text, output_file)},
    {TC_FLAGS_DESTINATION, 0, "--plot", "FILE",
     "Draw the result as a .png or .svg file. A terminal then shows no rows.", .set = set_plot},
    {TC_FLAGS_DESTINATION, 0, "--title", "TEXT", "The title of the picture from --plot.",
     STORE(set_text, plot_title)},
    {TC_FLAGS_OUTPUT, 0, "--spreadsheet", NULL,
     "Write CSV in which text beginning with = + - or @ is not read as a formula.",
     STORE(set_true, writing.guard_formulas)},

    {TC_FLAGS_READING, 0, "--separator", "CHAR", "The character between cells, or tab, or blanks.",
     PASS(pass_text, "separator")},
    {TC_FLAGS_READING, 0, "--decimal", "CHAR", "The decimal mark: a point or a comma.",
     PASS(pass_text, "decimal")},
    {TC_FLAGS_READING, 0, "--header", NULL, "The first row holds the column names.",
     PASS(pass_boolean, "header")},
    {TC_FLAGS_READING, 0, "--no-header", NULL, "The first row is data.",
     PASS(pass_boolean, "header")},
    {TC_FLAGS_READING, 0, "--skip", "N", "Ignore the first N lines of each file.",
     PASS(pass_count, "skip")},
    {TC_FLAGS_READING, 0, "--na", "WORDS", "More markers of a missing value, separated by commas.",
     PASS(pass_text, "na")},
    {TC_FLAGS_READING, 0, "--date-order", "dmy|mdy|ymd", "How to read a date such as 01/02/03.",
     PASS(pass_text, "date_order")},
    {TC_FLAGS_READING, 0, "--time-format", "FORMAT",
     "How times are spelled, as for strptime: '%Y%m%d:%H%M'.", PASS(pass_text, "time_format")},
    {TC_FLAGS_READING, 0, "--encoding", "NAME", "The text encoding, such as latin1, if not UTF-8.",
     PASS(pass_text, "encoding")},
    {TC_FLAGS_READING, 0, "--text-columns", "COLUMNS", "Read these columns as text.",
     PASS(pass_text, "text_columns")},
    {TC_FLAGS_READING, 0, "--all-text", NULL, "Read every column as text.",
     PASS(pass_boolean, "all_text")},
    {TC_FLAGS_READING, 0, "--pad-rows", NULL, "Read the cells that a short row lacks as NULL.",
     PASS(pass_boolean, "pad_rows")},
    {TC_FLAGS_READING, 0, "--skip-bad-rows", NULL, "Skip and count the rows that cannot be read.",
     PASS(pass_boolean, "skip_bad_rows")},
    {TC_FLAGS_READING, 0, "--skip-footer", NULL,
     "Leave out a footer or a cut last line, as lttb, m4 and explore do.",
     PASS(pass_boolean, "skip_footer")},
    {TC_FLAGS_READING, 0, "--filename", NULL,
     "Add each row's file as the column filename, as --by filename does.",
     PASS(pass_boolean, "filename")},
    {TC_FLAGS_READING, 0, "--union-by-name", NULL, "The columns that a file lacks are NULL.",
     PASS(pass_boolean, "union_by_name")},
    {TC_FLAGS_READING, 0, "--hive-partitioning", NULL,
     "Make a column of every key=value folder, also of those that all paths share.",
     PASS(pass_boolean, "hive_partitioning")},
    {TC_FLAGS_READING, 0, "--no-hive-partitioning", NULL, "Make no columns of key=value folders.",
     PASS(pass_boolean, "hive_partitioning")},

    {TC_FLAGS_STATEMENTS, 0, "--time-zone", "ZONE",
     "Such as Europe/Berlin or +05:30; by default UTC.", .set = set_zone},
    {TC_FLAGS_RUNNING, 0, "--workers", "N", "Start N local worker processes for this command.",
     STORE(set_count, workers)},
    {TC_FLAGS_CLUSTER_FILE, 0, "--cluster", "FILE", "Use the workers that a cluster file names.",
     STORE(set_text, cluster_file)},
    {TC_FLAGS_RUNNING, 0, "--verify", NULL,
     "Also run the unsplit plan in one process, and compare every bit.", STORE(set_true, verify)},
    {TC_FLAGS_RESOURCES, 0, "--threads", "N", "Threads in each process; by default one a core.",
     STORE(set_count, threads)},
    {TC_FLAGS_RESOURCES, 0, "--memory-limit", "SIZE",
     "Memory for each process, such as 256MiB; by default half of the machine's.",
     .set = set_memory_limit},
    {TC_FLAGS_RESOURCES, 0, "--spill-dir", "DIR",
     "Where to keep what memory cannot hold; by default $TMPDIR, else /var/tmp.",
     STORE(set_text, spill_dir)},
    {TC_FLAGS_STATEMENTS, 0, "--timeout", "DURATION",
     "Cancel a statement that takes longer, such as 30s or 5m.", STORE(set_duration, timeout_ns)},
    {TC_FLAGS_RUNNING, 0, "--stats", NULL, "End standard error with a line of counters in JSON.",
     STORE(set_true, stats)},

    {TC_FLAGS_HELP, 'h', "--help", NULL, "Show this help.", STORE(set_true, wants_help)},
    {0},
};

bool tc_flag_may_repeat(const tc_flag *flag)
{
    return flag->set == add_word || flag->set == add_table;
}

const char *tc_flag_group_title(tc_flag_group group)
{
    switch (group) {
    case TC_FLAGS_SCRIPT:
    case TC_FLAGS_TABLES:
    case TC_FLAGS_DATABASE:
        return "Input";
    case TC_FLAGS_HTTP:
    case TC_FLAGS_SERVING:
        return "Serving";
    case TC_FLAGS_LTTB:
    case TC_FLAGS_M4:
    case TC_FLAGS_SERIES:
    case TC_FLAGS_SAMPLING:
        return "Sampling";
    case TC_FLAGS_OUTPUT:
    case TC_FLAGS_DESTINATION:
        return "Output";
    case TC_FLAGS_READING:
        return "Reading files (what is not given is detected)";
    case TC_FLAGS_RUNNING:
    case TC_FLAGS_STATEMENTS:
    case TC_FLAGS_RESOURCES:
    case TC_FLAGS_CLUSTER_FILE:
        return "Running";
    default:
        return "Other";
    }
}
