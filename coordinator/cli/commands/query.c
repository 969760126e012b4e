/* tercet query */
#include <errno.h>
#include <unistd.h>

#include "base/text/byte_order_mark.h"
#include "coordinator/cli/command.h"
#include "coordinator/cli/runner.h"
#include "session/request.h"

/* Above the parser's own limit, so that an endless input is refused too. */
#define LONGEST_SCRIPT (64 * 1024 * 1024)

static tc_status read_to_end(const tc_file *file, tc_buffer *out, tc_error *err)
{
    const size_t step = 64 * 1024;
    while (out->length <= LONGEST_SCRIPT) {
        char *room = tc_buffer_reserve(out, step);
        if (!room)
            return tc_buffer_check(out, err);
        const ssize_t got = read(file->fd, room, step);
        if (got < 0 && errno == EINTR)
            return tc_fail(err, TC_ERR_CANCELLED, "interrupted");
        if (got < 0)
            return tc_fail_errno(err, "cannot read %s", file->name);
        tc_buffer_commit(out, (size_t)got);
        if (got == 0)
            return TC_OK;
    }
    return tc_fail(err, TC_ERR_LIMIT, "%s is too long to be SQL", file->name);
}

static tc_status read_script(const tc_runner *runner, tc_buffer *out, tc_error *err)
{
    const char *path = runner->options->script_file;
    if (!path || strcmp(path, "-") == 0)
        return read_to_end(&(tc_file){.fd = STDIN_FILENO, .name = "standard input"}, out, err);
    tc_file file;
    TC_TRY(tc_file_open(&runner->fs, path, &file, err));
    const tc_status status = read_to_end(&file, out, err);
    tc_file_close(&file);
    return status;
}

static tc_status run_script(tc_runner *runner, tc_error *err)
{
    tc_buffer script = {.memory = runner->memory};
    tc_status status = read_script(runner, &script, err);
    if (status == TC_OK) {
        const size_t mark = tc_byte_order_mark(script.data, script.length);
        status = tc_runner_run(runner, script.data + mark, script.length - mark, err);
    }
    tc_buffer_release(&script);
    return status;
}

static tc_status run(const tc_options *options, tc_error *err)
{
    const char *sql = options->operands.count ? options->operands.items[0] : NULL;
    if (sql && options->script_file)
        return tc_fail(err, TC_ERR_USAGE, "SQL was given both as an argument and with -f");
    if (!sql && !options->script_file && isatty(STDIN_FILENO)) {
        tc_error_set(err, TC_ERR_USAGE, "no SQL was given");
        tc_error_hint(err, "give it as an argument or with -f FILE, or type it in `tercet shell`");
        return TC_ERR_USAGE;
    }
    tc_runner runner;
    tc_status status = tc_runner_start(&runner, options, err);
    if (status == TC_OK)
        status = sql && strcmp(sql, "-") != 0 ? tc_runner_run(&runner, sql, strlen(sql), err)
                                              : run_script(&runner, err);
    if (status == TC_OK && tc_session_transaction(runner.session) != TC_TRANSACTION_NONE) {
        status = tc_fail(err, TC_ERR_QUERY, "the transaction was left open, and is rolled back");
        tc_error_hint(err, "end it with COMMIT");
    }
    return tc_runner_finish(&runner, status, err);
}

const tc_command tc_query_command = {
    .name = "query",
    .operands = "[FLAGS] ['SQL; SQL']",
    .summary = "Run SQL",
    .description = "Runs SQL from the argument, from -f FILE or from standard input, up to the "
                   "first statement that fails. Files are tables: FROM 'data/*.csv'.",
    .examples = {{"Filter a file with SQL",
                  "tercet query \"SELECT * FROM 'data.csv' WHERE temp > 30 LIMIT 10\""},
                 {"Sample each sensor on three workers, and check the answer",
                  "tercet query --table t=data.csv --workers 3 --verify \"SELECT * FROM\n"
                  "LTTB(DATA => t PARTITION BY sensor, TIMECOL => 'time', N => 500)\""},
                 {"See how a file is read", "tercet query \"DESCRIBE 'data.csv'\""},
                 {"Run a script and save its result as JSON",
                  "tercet query -f report.sql -o report.json"}},
    .flag_groups = TC_FLAGS_SCRIPT | TC_FLAGS_TABLES | TC_FLAGS_DATABASE | TC_FLAGS_SESSION |
                   TC_FLAGS_DESTINATION,
    .most_operands = 1,
    .run = run,
};
