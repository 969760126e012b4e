/* A growing buffer of text or bytes. Start with {.memory = budget}.
 *
 * After an append fails, later ones do nothing, so one tc_buffer_check at the end is enough. */
#pragma once
#include "base/memory.h"

typedef struct {
    tc_memory *memory;
    char *data; /* NUL-terminated; NULL before the first append */
    size_t length, capacity;
    bool failed;
} tc_buffer;

void tc_buffer_append(tc_buffer *buffer, const void *bytes, size_t length);
void tc_buffer_add(tc_buffer *buffer, const char *string);
TC_PRINTF(2) void tc_buffer_printf(tc_buffer *buffer, const char *format, ...);
/* Appends between two `quote` characters, doubling those inside, as SQL and CSV do. */
void tc_buffer_add_quoted(tc_buffer *buffer, const char *bytes, size_t length, char quote);

/* Room for `length` more bytes, or NULL on failure. Follow with tc_buffer_commit. */
char *tc_buffer_reserve(tc_buffer *buffer, size_t length);
void tc_buffer_commit(tc_buffer *buffer, size_t length);

TC_MUST_CHECK tc_status tc_buffer_check(const tc_buffer *buffer, tc_error *err);
void tc_buffer_clear(tc_buffer *buffer);
void tc_buffer_release(tc_buffer *buffer);
