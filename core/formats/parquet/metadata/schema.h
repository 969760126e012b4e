/* From the tree of a Parquet schema to columns. */
#pragma once
#include "formats/parquet/metadata/column_type.h"
#include "formats/parquet/metadata/thrift.h"

typedef struct {
    tc_parquet_column *columns; /* the children of the root, with distinct names */
    size_t count;
    size_t leaf_count;
} tc_parquet_schema;

/* Reads the list of SchemaElements. The result is allocated in `arena`. */
TC_MUST_CHECK tc_status tc_parquet_schema_read(tc_thrift *in, tc_thrift_type type, tc_arena *arena,
                                               tc_parquet_schema *out, tc_error *err);
