/* Reading lines from a terminal with libedit: editing, history and completion. */
#pragma once
#include <histedit.h>
#include <limits.h>

#include "coordinator/cli/shell/completion.h"

typedef struct {
    EditLine *line;
    History *history;
    char history_path[PATH_MAX]; /* empty if history is not kept */
    const tc_completer *completer;
    const tc_buffer *earlier; /* the statement's lines so far */
    char prompt[16];
} tc_editor;

/* The editor must not move. Close it whether or not this succeeds. */
TC_MUST_CHECK tc_status tc_editor_open(tc_editor *editor, const tc_completer *completer,
                                       tc_error *err);
void tc_editor_close(tc_editor *editor);

/* Appends a line to the statement. False at the end of input, and after a signal. */
bool tc_editor_read(tc_editor *editor, tc_buffer *statement);
void tc_editor_remember(tc_editor *editor, const tc_buffer *statement);
