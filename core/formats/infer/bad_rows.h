/* Whether skip_bad_rows is a fix for a row that cannot be read, or would lose much of the file. */
#pragma once
#include "formats/infer/type_inference.h"

bool tc_bad_rows_are_few(uint64_t bad_rows, uint64_t rows);

/* Adds to the error's hint: the option if the profiles show few such rows, else their share. */
void tc_bad_rows_hint(const tc_converter *converters, const tc_column_profile *profile,
                      size_t width, tc_error *err);
