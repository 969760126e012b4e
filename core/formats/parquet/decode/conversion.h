/* From physical values to those of a column's SQL type. */
#pragma once
#include "formats/parquet/metadata/column_type.h"

/* Whether `from` and `out` may be the same. */
static inline bool tc_parquet_converts_in_place(const tc_parquet_column *column)
{
    return column->conversion == TC_PARQUET_AS_IS || column->conversion == TC_PARQUET_FROM_UTF8;
}

/* Fails for a value that the type cannot hold. Long strings borrow from `from`'s or from `arena`.
 */
TC_MUST_CHECK tc_status tc_parquet_convert(const tc_parquet_column *column, const void *from,
                                           size_t count, tc_arena *arena, void *out, tc_error *err);
