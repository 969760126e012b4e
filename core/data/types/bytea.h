/* The text of a BYTEA, in PostgreSQL's two formats. It is always written as \x and hexadecimal. */
#pragma once
#include "data/type.h"

/* For the table of types. */
tc_status tc_bytea_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err);
void tc_bytea_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);
