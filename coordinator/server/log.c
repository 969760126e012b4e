/* The log's lines about clients. After its first words a line is NAME=VALUE pairs. What a client
 * chose stands in double quotes, escaped so that it can neither end them nor begin a line. */
#include <inttypes.h>
#include <utf8proc.h>

#include "coordinator/server/server_state.h"

static bool is_visible(utf8proc_int32_t character)
{
    const utf8proc_category_t category = utf8proc_category(character);
    return category != UTF8PROC_CATEGORY_CC && category != UTF8PROC_CATEGORY_CF &&
           category != UTF8PROC_CATEGORY_ZL && category != UTF8PROC_CATEGORY_ZP;
}

static void add_text(const char *name, const char *text, tc_buffer *line)
{
    tc_buffer_printf(line, " %s=\"", name);
    for (const char *end = strchr(text, '\0'); text < end;) {
        utf8proc_int32_t character;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text, end - text, &character);
        const bool is_plain = size > 0 && is_visible(character);
        if (*text == '"' || *text == '\\')
            tc_buffer_add(line, "\\");
        if (is_plain)
            tc_buffer_append(line, text, (size_t)size);
        else if (*text == '\n')
            tc_buffer_add(line, "\\n");
        else
            tc_buffer_printf(line, "\\x%02x", (unsigned char)*text);
        text += is_plain ? size : 1;
    }
    tc_buffer_add(line, "\"");
}

static tc_buffer begin_line(const tc_server *server, const char *event, const tc_caller *caller)
{
    tc_buffer line = {.memory = server->memory};
    tc_buffer_printf(&line, "%s: port=%s client=%s", event, tc_server_port_name(caller->port),
                     caller->address);
    return line;
}

static void add_failure(const tc_error *failure, tc_buffer *line)
{
    tc_buffer_printf(line, " code=%s", tc_sqlstate_code(failure->sqlstate));
    add_text("error", failure->message, line);
}

static void say(const tc_server *server, const char *event, tc_buffer *line)
{
    const tc_listener *log = &server->settings.log;
    if (log->say)
        log->say(log->self, line->failed ? event : line->data);
    tc_buffer_release(line);
}

void tc_log_statement(const tc_client *client, int64_t elapsed_ns, const tc_error *failure)
{
    const char *event = failure ? "statement failed" : "statement slow";
    tc_backend backend = client->backend;
    tc_backend_hide_secrets(&backend);
    tc_buffer line = begin_line(client->server, event, &backend.caller);
    add_text("user", tc_login_name(&backend.caller.login), &line);
    add_text("application", backend.application, &line);
    tc_buffer_printf(&line, " pid=%" PRId32 " seconds=%.3f", backend.pid, (double)elapsed_ns / 1e9);
    if (failure)
        add_failure(failure, &line);
    add_text("sql", backend.query, &line);
    say(client->server, event, &line);
}

void tc_server_refuse_login(tc_server *server, const tc_caller *caller, const tc_error *failure)
{
    static const char event[] = "login refused";
    server->metrics.ports[caller->port][TC_METRIC_LOGINS_REFUSED]++;
    tc_buffer line = begin_line(server, event, caller);
    add_text("user", caller->login.name, &line);
    add_failure(failure, &line);
    say(server, event, &line);
}
