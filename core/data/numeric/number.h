/* Numbers as text, whatever the locale. Printing adds no NUL and needs at most 32 bytes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The whole text must be the number, with an optional sign. */
bool tc_parse_int64(const char *text, size_t length, int64_t *out);
/* Correctly rounded. Takes NaN, inf and Infinity in any case; refuses what is out of range. */
bool tc_parse_double(const char *text, size_t length, double *out);
bool tc_parse_float(const char *text, size_t length, float *out);

size_t tc_print_int64(int64_t value, char *out);
/* The shortest digits that read back exactly, with an exponent only below 1e-4 and from 1e15
 * (from 1e6 for a float), as in PostgreSQL. */
size_t tc_print_double(double value, char *out);
size_t tc_print_float(float value, char *out);
/* Rounded to 1 to 17 significant digits, with an exponent. */
size_t tc_print_digits(double value, int digits, char *out);
