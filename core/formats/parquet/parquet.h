/* Parquet files as a table: what the registry of formats needs. Each function does for Parquet
 * what its namesake in formats/file_table.h does. */
#pragma once
#include "formats/file_table.h"

TC_MUST_CHECK tc_status tc_parquet_table_open(tc_context *context, const tc_file_spec *spec,
                                              tc_table **out, tc_error *err);
/* Of the first `size` bytes of a temporary file, which the table keeps open by itself. */
TC_MUST_CHECK tc_status tc_parquet_table_open_spool(tc_context *context, const tc_file_spec *spec,
                                                    const char *name, const tc_file *spool,
                                                    uint64_t size, tc_table **out, tc_error *err);
TC_MUST_CHECK tc_status tc_parquet_table_decode(tc_context *context, const void *bytes,
                                                size_t length, tc_table **out, tc_error *err);

TC_MUST_CHECK tc_status tc_parquet_discover_schema(tc_context *context, const tc_file_spec *spec,
                                                   tc_buffer *out, tc_error *err);
/* Whether tc_parquet_discover_schema made it. */
bool tc_parquet_is_shard(const tc_shard_schema *schema);
/* Shards that are not Parquet's must have no data; the caller checks that. */
TC_MUST_CHECK tc_status tc_parquet_table_combine(tc_context *context, const tc_file_spec *spec,
                                                 const tc_shard_schema *schemas, size_t count,
                                                 tc_table **out, tc_error *err);
