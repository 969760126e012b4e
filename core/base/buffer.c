#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text/size.h"

char *tc_buffer_reserve(tc_buffer *buffer, size_t length)
{
    if (buffer->failed)
        return NULL;
    if (length >= buffer->capacity - buffer->length) {
        tc_error ignored;
        const size_t needed = buffer->length + TC_MIN(length, SIZE_MAX / 4) + 1;
        buffer->failed = tc_grow(buffer->memory, &buffer->data, &buffer->capacity,
                                 TC_MAX(needed, 128), 1, &ignored) != TC_OK;
        if (buffer->failed)
            return NULL;
        buffer->data[buffer->length] = '\0';
    }
    return buffer->data + buffer->length;
}

void tc_buffer_commit(tc_buffer *buffer, size_t length)
{
    if (buffer->failed)
        return;
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
}

void tc_buffer_append(tc_buffer *buffer, const void *bytes, size_t length)
{
    char *room = tc_buffer_reserve(buffer, length);
    if (!room)
        return;
    if (length > 0)
        memcpy(room, bytes, length);
    tc_buffer_commit(buffer, length);
}

void tc_buffer_add(tc_buffer *buffer, const char *string)
{
    tc_buffer_append(buffer, string, strlen(string));
}

void tc_buffer_printf(tc_buffer *buffer, const char *format, ...)
{
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, measuring);
    char *room = tc_buffer_reserve(buffer, length);
    if (room)
        vsnprintf(room, length + 1, format, writing);
    tc_buffer_commit(buffer, length);
    va_end(writing);
    va_end(measuring);
}

void tc_buffer_add_quoted(tc_buffer *buffer, const char *bytes, size_t length, char quote)
{
    tc_buffer_append(buffer, &quote, 1);
    while (length > 0) {
        const char *inner = memchr(bytes, quote, length);
        const size_t run = inner ? (size_t)(inner - bytes) + 1 : length;
        tc_buffer_append(buffer, bytes, run);
        if (inner)
            tc_buffer_append(buffer, &quote, 1);
        bytes += run;
        length -= run;
    }
    tc_buffer_append(buffer, &quote, 1);
}

tc_status tc_buffer_check(const tc_buffer *buffer, tc_error *err)
{
    if (!buffer->failed)
        return TC_OK;
    tc_error_set(err, TC_ERR_MEMORY, "the memory limit of %s is too low for a buffer of over %s",
                 tc_size_print(tc_memory_limit(buffer->memory)).text,
                 tc_size_print(buffer->length).text);
    tc_error_hint(err, "raise --memory-limit");
    return TC_ERR_MEMORY;
}

void tc_buffer_clear(tc_buffer *buffer)
{
    buffer->length = 0;
    buffer->failed = false;
    if (buffer->data)
        buffer->data[0] = '\0';
}

void tc_buffer_release(tc_buffer *buffer)
{
    tc_free(buffer->data);
    *buffer = (tc_buffer){.memory = buffer->memory};
}
