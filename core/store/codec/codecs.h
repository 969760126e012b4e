/* The encodings that pages are made of: see docs/internals/format.md. Each takes 1 to TC_PAGE_ROWS
 * values, none of them NULL. An encoder returns the end of what it wrote; a decoder that meets
 * malformed bytes sets in->failed. */
#pragma once
#include "store/codec/bytes.h"
#include "store/codec/page.h"

/* The room that one list of integers needs. */
#define TC_INTEGERS_MAX_BYTES (TC_PAGE_ROWS * sizeof(uint64_t) + 128)

uint8_t *tc_integers_encode(const uint64_t *values, size_t count, uint8_t *out);
void tc_integers_decode(tc_bytes *in, size_t count, uint64_t *out);

/* Floats of 4 or 8 bytes that are mostly short decimals; NULL if they are not. Needs the room of
 * two lists of integers. */
uint8_t *tc_floats_encode(const void *values, size_t width, size_t count, uint8_t *out);
void tc_floats_decode(tc_bytes *in, size_t width, size_t count, void *out);

/* Needs the room of three lists of integers and of the strings' bytes. */
uint8_t *tc_strings_encode(const tc_string *values, size_t count, uint8_t *out);
/* Long strings borrow from `in`. Returns whether there are any. */
bool tc_strings_decode(tc_bytes *in, size_t count, tc_string *out);
