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

void tc_error_set(tc_error *err, tc_status status, const char *format, ...)
{
    WRITE_LINE(err->message, format);
    err->status = status;
    err->place[0] = err->hint[0] = '\0';
    err->sql_position = 0;
}

void tc_error_place(tc_error *err, const char *format, ...)
{
    WRITE_LINE(err->place, format);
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

void tc_error_set_errno(tc_error *err, const char *format, ...)
{
    char buffer[128], context[sizeof err->message - sizeof buffer];
    const char *cause = strerror_r(errno, buffer, sizeof buffer);
    WRITE_LINE(context, format);
    tc_error_set(err, TC_ERR_IO, "%s: %s", context, cause);
}
