/* Columns that come from the paths of a table's files: `filename`, and the keys of key=value
 * folders. They are a layer over the table of any format. A table that has none does without it. */
#pragma once
#include "formats/file_table.h"

typedef tc_status (*tc_file_opener)(tc_context *context, const tc_file_spec *spec, tc_table **out,
                                    tc_error *err);

/* As tc_file_table_open, given the format's way of opening. */
TC_MUST_CHECK tc_status tc_path_table_open(tc_context *context, const tc_file_spec *spec,
                                           tc_file_opener open, tc_table **out, tc_error *err);
/* Puts the layer over *table, whose columns were not declared. After a failure *table is destroyed,
 * and NULL. */
TC_MUST_CHECK tc_status tc_path_table_wrap(tc_context *context, const tc_file_spec *spec,
                                           tc_table **table, tc_error *err);
/* Its encoding begins with TC_FILES_BY_NAME, which is no format's. Takes the bytes after that. */
TC_MUST_CHECK tc_status tc_path_table_decode(tc_context *context, const void *bytes, size_t length,
                                             tc_table **out, tc_error *err);
