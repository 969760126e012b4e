/* tercet shell */
#include <strings.h>
#include <unistd.h>

#include "coordinator/cli/command.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/runner.h"
#include "coordinator/cli/shell/editor.h"
#include "coordinator/cli/signals.h"

extern const tc_command tc_query_command;

static const char guide[] =
    "End a statement with a semicolon. Files are tables:\n"
    "  DESCRIBE 'data.csv';\n"
    "  SELECT * FROM LTTB(DATA => 'data.csv', TIMECOL => 'time', N => 100);\n"
    "  SHOW TABLES;\n"
    "Tab completes names, and paths inside quotes. Up and Ctrl-R recall statements.\n"
    "Ctrl-C drops or cancels a statement. Ctrl-D or `quit` leaves.";

typedef struct {
    tc_runner runner;
    tc_completer completer;
    tc_editor editor;
    tc_buffer statement;
} shell;

static void learn_columns(void *self, const tc_result *result)
{
    if (result->plan)
        tc_completer_learn(self, result->plan);
}

/* Whether the text is one of the words, which a NULL ends, alone on its line. */
static bool is_one_of(const char *text, const char *const *words)
{
    text += strspn(text, " ");
    const size_t length = strcspn(text, " ;\r\n");
    if (text[length + strspn(text + length, " ;\r\n")])
        return false;
    while (*words && (strlen(*words) != length || strncasecmp(*words, text, length) != 0))
        words++;
    return *words;
}

/* A failure ends only its statement. */
static tc_status run_statement(shell *self, tc_error *err)
{
    const tc_buffer *statement = &self->statement;
    tc_editor_remember(&self->editor, statement);
    const tc_status status = tc_runner_run(&self->runner, statement->data, statement->length, err);
    if (!tc_signals_resume())
        return status;
    if (status == TC_ERR_CANCELLED)
        tc_console_say("%s", ""); /* past the terminal's ^C */
    if (status != TC_OK)
        tc_console_report(err);
    return TC_OK;
}

static tc_status converse(shell *self, tc_error *err)
{
    static const char *const farewells[] = {"quit", "exit", "\\q", ".quit", ".exit", NULL};
    static const char *const pleas[] = {"help", "\\?", "\\h", ".help", NULL};
    tc_buffer *statement = &self->statement;
    while (!tc_signals_received()) {
        if (!tc_editor_read(&self->editor, statement)) {
            if (!tc_signals_received() || !tc_signals_resume())
                break;
            tc_buffer_clear(statement);
            continue;
        }
        TC_TRY(tc_buffer_check(statement, err));
        const tc_sql_ending ending = tc_sql_ending_of(statement->data, statement->length);
        if (is_one_of(statement->data, farewells))
            return TC_OK;
        if (is_one_of(statement->data, pleas))
            tc_console_say("%s", guide);
        else if (ending.is_complete)
            TC_TRY(run_statement(self, err));
        else if (!ending.is_blank)
            continue;
        tc_buffer_clear(statement);
    }
    return tc_signals_received() ? tc_fail(err, TC_ERR_CANCELLED, "interrupted") : TC_OK;
}

static tc_status run(const tc_options *options, tc_error *err)
{
    if (!isatty(STDIN_FILENO))
        return tc_query_command.run(options, err);
    shell self = {0};
    tc_status status = tc_runner_start(&self.runner, options, err);
    self.statement.memory = self.runner.memory;
    self.completer = (tc_completer){self.runner.session, {.memory = self.runner.memory}};
    self.runner.observe = learn_columns;
    self.runner.observer = &self.completer;
    if (status == TC_OK) {
        tc_console_say("Tercet " TERCET_VERSION ". End statements with a semicolon; try `help`.");
        status = tc_editor_open(&self.editor, &self.completer, err);
    }
    if (status == TC_OK)
        status = converse(&self, err);
    tc_editor_close(&self.editor);
    tc_buffer_release(&self.completer.columns);
    tc_buffer_release(&self.statement);
    return tc_runner_finish(&self.runner, status, err);
}

const tc_command tc_shell_command = {
    .name = "shell",
    .operands = "[FLAGS]",
    .summary = "Type SQL, with line editing, history and completion",
    .description = "Reads statements from the terminal. Each ends with a semicolon, and may take "
                   "several lines. Tab completes names and paths, Ctrl-C cancels a statement, and "
                   "Ctrl-D leaves. History is kept in ~/.tercet_history. Input that is not a "
                   "terminal is run as by `tercet query`.",
    .examples = {{"Explore a folder of files as one table",
                  "tercet shell --table sensors='data/*.csv'"},
                 {"Show times on a local clock", "tercet shell --time-zone Europe/Berlin"}},
    .flag_groups = TC_FLAGS_TABLES | TC_FLAGS_DATABASE | TC_FLAGS_SESSION,
    .run = run,
};
