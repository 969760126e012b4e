#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/size.h"

char *tc_text_reserve(tc_text *text, size_t length)
{
    if (text->failed)
        return NULL;
    if (length >= text->capacity - text->length) {
        tc_error ignored;
        const size_t needed = text->length + TC_MIN(length, SIZE_MAX / 4) + 1;
        text->failed = tc_grow(text->memory, &text->data, &text->capacity, TC_MAX(needed, 128), 1,
                               &ignored) != TC_OK;
        if (text->failed)
            return NULL;
        text->data[text->length] = '\0';
    }
    return text->data + text->length;
}

void tc_text_commit(tc_text *text, size_t length)
{
    if (text->failed)
        return;
    text->length += length;
    text->data[text->length] = '\0';
}

void tc_text_append(tc_text *text, const void *bytes, size_t length)
{
    char *room = tc_text_reserve(text, length);
    if (!room)
        return;
    if (length > 0)
        memcpy(room, bytes, length);
    tc_text_commit(text, length);
}

void tc_text_add(tc_text *text, const char *string)
{
    tc_text_append(text, string, strlen(string));
}

void tc_text_printf(tc_text *text, const char *format, ...)
{
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, measuring);
    char *room = tc_text_reserve(text, length);
    if (room)
        vsnprintf(room, length + 1, format, writing);
    tc_text_commit(text, length);
    va_end(writing);
    va_end(measuring);
}

void tc_text_add_quoted(tc_text *text, const char *bytes, size_t length, char quote)
{
    tc_text_append(text, &quote, 1);
    while (length > 0) {
        const char *inner = memchr(bytes, quote, length);
        const size_t stretch = inner ? (size_t)(inner - bytes) + 1 : length;
        tc_text_append(text, bytes, stretch);
        if (inner)
            tc_text_append(text, &quote, 1);
        bytes += stretch;
        length -= stretch;
    }
    tc_text_append(text, &quote, 1);
}

tc_status tc_text_check(const tc_text *text, tc_error *err)
{
    if (!text->failed)
        return TC_OK;
    tc_error_set(err, TC_ERR_MEMORY, "the memory limit of %s is too low for a buffer of over %s",
                 tc_size_print(tc_memory_limit(text->memory)).text,
                 tc_size_print(text->length).text);
    tc_error_hint(err, "raise --memory-limit");
    return TC_ERR_MEMORY;
}

void tc_text_clear(tc_text *text)
{
    text->length = 0;
    text->failed = false;
    if (text->data)
        text->data[0] = '\0';
}

void tc_text_release(tc_text *text)
{
    tc_free(text->data);
    *text = (tc_text){.memory = text->memory};
}
