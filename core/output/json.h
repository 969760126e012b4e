/* Pieces of JSON, for those who write their own shapes. */
#pragma once
#include "data/batch.h"

/* With its quotes. Bytes that are not UTF-8 become U+FFFD. */
void tc_json_add_string(const char *text, size_t length, tc_buffer *out);

/* A cell, such that a reader whose numbers are all doubles loses nothing: integers of 64 bits and
 * more, decimals and JSONB are strings, whatever their size. */
void tc_json_add_portable(const tc_vector *column, size_t row, const tc_zone *zone, tc_buffer *out);
