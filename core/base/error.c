#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text/utf8.h"

/* Drops a last character that truncation may have cut in two. */
static void end_on_character(char *text)
{
    size_t end = strlen(text);
    while (end > 0 && tc_utf8_continues(text[end - 1]))
        end--;
    if (end > 0 && (unsigned char)text[end - 1] >= 0xC0)
        end--;
    text[end] = '\0';
}

/* Goes through a copy, because the arguments may point into `out`. */
__attribute__((format(printf, 3, 0))) static void write_line(char *out, size_t size,
                                                             const char *format, va_list arguments)
{
    char line[sizeof((tc_error *)0)->message];
    if (vsnprintf(line, size, format, arguments) >= (int)size)
        end_on_character(line);
    for (char *at = line; *at; at++) {
        const unsigned char byte = (unsigned char)at[0], next = (unsigned char)at[1];
        if (byte == 0xC2 && next >= 0x80 && next < 0xA0)
            at[0] = at[1] = '?';
        else if (byte < ' ' || byte == 0x7F)
            at[0] = '?';
    }
    memcpy(out, line, strlen(line) + 1);
}

#define WRITE_LINE(out, format)                          \
    do {                                                 \
        va_list arguments;                               \
        va_start(arguments, format);                     \
        write_line(out, sizeof(out), format, arguments); \
        va_end(arguments);                               \
    } while (0)

static tc_sqlstate general_sqlstate(tc_status status)
{
    switch (status) {
    case TC_OK:
        return TC_SQLSTATE_SUCCESSFUL_COMPLETION;
    case TC_ERR_USAGE:
        return TC_SQLSTATE_PROTOCOL_VIOLATION;
    case TC_ERR_SYNTAX:
        return TC_SQLSTATE_SYNTAX_ERROR;
    case TC_ERR_QUERY:
        return TC_SQLSTATE_SYNTAX_OR_ACCESS_RULE_VIOLATION;
    case TC_ERR_DATA:
        return TC_SQLSTATE_DATA_EXCEPTION;
    case TC_ERR_LIMIT:
        return TC_SQLSTATE_PROGRAM_LIMIT_EXCEEDED;
    case TC_ERR_MEMORY:
        return TC_SQLSTATE_OUT_OF_MEMORY;
    case TC_ERR_IO:
        return TC_SQLSTATE_IO_ERROR;
    case TC_ERR_DENIED:
        return TC_SQLSTATE_INSUFFICIENT_PRIVILEGE;
    case TC_ERR_CANCELLED:
        return TC_SQLSTATE_QUERY_CANCELED;
    case TC_ERR_CLUSTER:
        return TC_SQLSTATE_SYSTEM_ERROR;
    default:
        return TC_SQLSTATE_INTERNAL_ERROR;
    }
}

static void reset_all_but_message(tc_error *err, tc_status status, tc_sqlstate sqlstate)
{
    err->status = status;
    err->sqlstate = sqlstate;
    err->place[0] = err->hint[0] = '\0';
    err->sql_position = 0;
    err->place_quotes_sql = false;
}

void tc_error_set(tc_error *err, tc_status status, const char *format, ...)
{
    WRITE_LINE(err->message, format);
    reset_all_but_message(err, status, general_sqlstate(status));
}

void tc_error_set_as(tc_error *err, tc_status status, tc_sqlstate sqlstate, const char *format, ...)
{
    WRITE_LINE(err->message, format);
    reset_all_but_message(err, status, sqlstate);
}

void tc_error_place(tc_error *err, const char *format, ...)
{
    WRITE_LINE(err->place, format);
    err->place_quotes_sql = false;
}

void tc_error_hint(tc_error *err, const char *format, ...)
{
    WRITE_LINE(err->hint, format);
}

TC_PRINTF(2) static void replace_message(tc_error *err, const char *format, ...)
{
    WRITE_LINE(err->message, format);
}

void tc_error_wrap(tc_error *err, const char *format, ...)
{
    char context[sizeof err->message];
    WRITE_LINE(context, format);
    replace_message(err, "%s: %s", context, err->message);
}

static tc_sqlstate errno_sqlstate(int number)
{
    switch (number) {
    case ENOSPC:
    case EDQUOT:
        return TC_SQLSTATE_DISK_FULL;
    case ENOENT:
        return TC_SQLSTATE_UNDEFINED_FILE;
    case EEXIST:
        return TC_SQLSTATE_DUPLICATE_FILE;
    case EACCES:
    case EPERM:
    case EROFS:
        return TC_SQLSTATE_INSUFFICIENT_PRIVILEGE;
    default:
        return TC_SQLSTATE_IO_ERROR;
    }
}

void tc_error_set_errno(tc_error *err, const char *format, ...)
{
    char buffer[128], context[sizeof err->message - sizeof buffer];
    const tc_sqlstate sqlstate = errno_sqlstate(errno);
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    WRITE_LINE(context, format);
    tc_error_set_as(err, TC_ERR_IO, sqlstate, "%s: %s", context, cause);
}
