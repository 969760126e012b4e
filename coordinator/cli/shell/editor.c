#include "coordinator/cli/shell/editor.h"

#include <fcntl.h>
#include <locale.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text/utf8.h"
#include "output/display.h"
#include "sql/parse.h"

#define HISTORY_ENTRIES 1000

static tc_editor *editor_of(EditLine *line)
{
    void *editor = NULL;
    el_get(line, EL_CLIENTDATA, &editor);
    return editor;
}

static char *prompt(EditLine *line)
{
    return editor_of(line)->prompt;
}

static void list_matches(EditLine *line, const tc_matches *matches)
{
    const tc_buffer *list = &matches->list;
    int screen = 80;
    el_get(line, EL_GETTC, "co", &screen, NULL);
    size_t column = 0;
    for (size_t i = 0; i < list->length; i += strlen(list->data + i) + 1) {
        const char *name = list->data + i;
        const size_t width = tc_display(name, strlen(name), NULL) + 2;
        const bool wraps = i == 0 || column + width >= (size_t)screen;
        fprintf(stderr, "%s%s  ", wraps ? "\n" : "", name);
        column = wraps ? width : column + width;
    }
    fputs(matches->count > TC_MOST_MATCHES ? "...\n" : "\n", stderr);
}

static unsigned char apply_matches(EditLine *line, const tc_matches *matches, const char *end)
{
    if (matches->count == 0)
        return CC_REFRESH_BEEP;
    if (matches->count > 1 && strlen(matches->common) == matches->typed) {
        list_matches(line, matches);
        return CC_REDISPLAY;
    }
    el_deletestr(line, (int)tc_utf8_count(end - matches->typed, matches->typed));
    el_insertstr(line, matches->common);
    return CC_REFRESH;
}

static unsigned char complete(EditLine *line, int key)
{
    (void)key;
    const tc_editor *editor = editor_of(line);
    const LineInfo *state = el_line(line);
    const size_t length = (size_t)(state->cursor - state->buffer);
    /* Indentation, and the tabs of pasted text, must not complete anything. */
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (length == 0 || state->cursor[-1] == ' ' || poll(&input, 1, 0) > 0) {
        el_insertstr(line, " ");
        return CC_REFRESH;
    }
    tc_buffer text = {.memory = editor->earlier->memory};
    tc_buffer_append(&text, editor->earlier->data, editor->earlier->length);
    tc_buffer_append(&text, state->buffer, length);
    unsigned char outcome = CC_REFRESH_BEEP;
    if (!text.failed) {
        tc_matches matches;
        tc_complete(editor->completer, text.data, text.length, &matches);
        if (matches.typed <= length)
            outcome = apply_matches(line, &matches, text.data + text.length);
        tc_buffer_release(&matches.list);
    }
    tc_buffer_release(&text);
    return outcome;
}

static void load_history(tc_editor *editor)
{
    HistEvent event;
    history(editor->history, &event, H_CLEAR);
    history(editor->history, &event, H_LOAD, editor->history_path);
}

tc_status tc_editor_open(tc_editor *editor, const tc_completer *completer, tc_error *err)
{
    /* SQL is UTF-8, and in any other locale libedit would drop what is not ASCII. */
    setlocale(LC_CTYPE, "C.UTF-8");
    *editor = (tc_editor){.line = el_init("tercet", stdin, stderr, stderr),
                          .history = history_init(),
                          .completer = completer};
    if (!editor->line || !editor->history)
        return tc_fail(err, TC_ERR_MEMORY, "cannot start line editing");

    HistEvent event;
    history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(editor->history, &event, H_SETUNIQUE, 1);
    const char *home = getenv("HOME");
    if (home && *home)
        snprintf(editor->history_path, sizeof editor->history_path, "%s/.tercet_history", home);
    load_history(editor);

    EditLine *line = editor->line;
    el_set(line, EL_CLIENTDATA, editor);
    el_set(line, EL_EDITOR, "emacs");
    el_set(line, EL_SIGNAL, 1);
    el_set(line, EL_PROMPT, prompt);
    el_set(line, EL_HIST, history, editor->history);
    /* The narrow call would leak its copies of the two strings. */
    el_wset(line, EL_ADDFN, L"complete", L"Complete a name or a path", complete);
    static const char *const keys[][2] = {
        {"^I", "complete"},
        {"^R", "em-inc-search-prev"},
        {"^W", "ed-delete-prev-word"},
        {"\\e[1~", "ed-move-to-beg"},
        {"\\e[4~", "ed-move-to-end"},
        {"\\e[3~", "ed-delete-next-char"},
        {"\\e[1;5C", "em-next-word"},
        {"\\e[1;5D", "ed-prev-word"},
    };
    for (size_t i = 0; i < TC_COUNT(keys); i++)
        el_set(line, EL_BIND, keys[i][0], keys[i][1], NULL);
    return TC_OK;
}

void tc_editor_close(tc_editor *editor)
{
    if (editor->line)
        el_end(editor->line);
    if (editor->history)
        history_end(editor->history);
}

bool tc_editor_read(tc_editor *editor, tc_buffer *statement)
{
    editor->earlier = statement;
    snprintf(editor->prompt, sizeof editor->prompt, statement->length ? "   ...> " : "tercet> ");
    el_resize(editor->line);
    int length = 0;
    const char *line = el_gets(editor->line, &length);
    if (line)
        tc_buffer_add(statement, line);
    else
        fputc('\n', stderr);
    return line;
}

/* Reads the file again first, so that shells which run side by side keep each other's entries.
 * A statement with a password is not kept. */
void tc_editor_remember(tc_editor *editor, const tc_buffer *statement)
{
    if (tc_sql_shows_secret(statement->data, 0, statement->length))
        return;
    const int fd = open(editor->history_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && flock(fd, LOCK_EX) == 0)
        load_history(editor);
    char *entry = strndup(statement->data, statement->length - 1); /* without the line's end */
    HistEvent event;
    if (entry)
        history(editor->history, &event, H_ENTER, entry);
    free(entry);
    if (fd >= 0) {
        history(editor->history, &event, H_SAVE, editor->history_path);
        close(fd);
    }
}
