/* Keeping and comparing descriptions of files. */
#pragma once
#include "formats/file_table.h"

/* A deep copy in `arena`, whose options no longer point into any SQL. */
TC_MUST_CHECK tc_status tc_file_spec_copy(const tc_file_spec *spec, tc_arena *arena,
                                          tc_file_spec *out, tc_error *err);
/* Adds the defaults that it has no option for, in `arena`. */
TC_MUST_CHECK tc_status tc_file_spec_add_defaults(tc_file_spec *spec, const tc_option *defaults,
                                                  size_t count, tc_arena *arena, tc_error *err);
bool tc_file_spec_equal(const tc_file_spec *a, const tc_file_spec *b);
