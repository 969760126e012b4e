/* Text files as a table: what the registry of formats needs. CSV, JSON and line protocol share this
 * table, since one glob may hold several of them. Each function does for text what its namesake in
 * formats/file_table.h does. */
#pragma once
#include "formats/file_table.h"

TC_MUST_CHECK tc_status tc_text_table_open(tc_context *context, const tc_file_spec *spec,
                                           tc_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_text_table_decode(tc_context *context, const void *bytes, size_t length,
                                             tc_table **out, tc_error *err);

TC_MUST_CHECK tc_status tc_text_discover_schema(tc_context *context, const tc_file_spec *spec,
                                                bool every_cell, tc_buffer *out, tc_error *err);
TC_MUST_CHECK tc_status tc_text_table_combine(tc_context *context, const tc_file_spec *spec,
                                              const tc_shard_schema *schemas, size_t count,
                                              tc_table **out, tc_error *err);
/* Fails if the shard has data. One without cannot tell its format, so it may stand beside shards of
 * Parquet. */
TC_MUST_CHECK tc_status tc_text_shard_check_empty(tc_memory *memory, const tc_shard_schema *schema,
                                                  tc_error *err);
