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
} tc_text;

void tc_text_append(tc_text *text, const void *bytes, size_t length);
void tc_text_add(tc_text *text, const char *string);
TC_PRINTF(2) void tc_text_printf(tc_text *text, const char *format, ...);
/* Appends between two `quote` characters, doubling those inside, as SQL and CSV do. */
void tc_text_add_quoted(tc_text *text, const char *bytes, size_t length, char quote);

/* Room for `length` more bytes, or NULL on failure. Follow with tc_text_commit. */
char *tc_text_reserve(tc_text *text, size_t length);
void tc_text_commit(tc_text *text, size_t length);

TC_MUST_CHECK tc_status tc_text_check(const tc_text *text, tc_error *err);
void tc_text_clear(tc_text *text);
void tc_text_release(tc_text *text);
