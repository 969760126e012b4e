/* The types that aggregates give and functions then read: PERCENTILE_SKETCH, TIME_WEIGHT_SUMMARY
 * and COUNTER_SUMMARY. A value is its version, its type's id, and then what the aggregate's file
 * describes. Whoever reads that part checks it. */
#pragma once
#include "data/type.h"

/* Appends the version and the type. */
void tc_summary_begin(tc_type type, tc_buffer *out);
/* Checks them, and gives what follows. It borrows the cell. */
TC_MUST_CHECK tc_status tc_summary_open(tc_type type, const tc_string *cell, const uint8_t **bytes,
                                        const uint8_t **end, tc_error *err);
tc_status tc_fail_summary(tc_type type, tc_error *err);

/* For the table of types. The text is \x and hexadecimal digits. */
tc_status tc_summary_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                          tc_arena *arena, tc_string *out, tc_error *err);
void tc_summary_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);
/* Reads such a text, whatever its bytes are. */
TC_MUST_CHECK tc_status tc_hex_read(tc_type type, const char *text, size_t length, tc_arena *arena,
                                    tc_string *out, tc_error *err);
