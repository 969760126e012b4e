/* Reading one Arrow column as one of ours. Arrow does not tell the sizes of buffers, so those are
 * taken on trust; offsets, indexes, ranges and UTF-8 are checked. */
#pragma once
#include "api/tercet.h"
#include "data/batch.h"

typedef struct tc_arrow_column tc_arrow_column;

/* *out is allocated in `arena`, and borrows nothing. Refuses a type that we lack. */
TC_MUST_CHECK tc_status tc_arrow_column_create(const struct ArrowSchema *schema, tc_arena *arena,
                                               const tc_arrow_column **out, tc_error *err);
tc_type tc_arrow_column_type(const tc_arrow_column *column);

/* Whether an array has the parts that the column's type needs, and at least `rows` rows. */
bool tc_arrow_column_fits(const tc_arrow_column *column, const struct ArrowArray *array,
                          int64_t rows);

/* Some rows of an array that fits. *out borrows from the array where it can, else from `arena`.
 * After a failure *done is the number of rows that were good. */
TC_MUST_CHECK tc_status tc_arrow_column_read(const tc_arrow_column *column,
                                             const struct ArrowArray *array, int64_t first,
                                             size_t count, tc_arena *arena, tc_vector *out,
                                             size_t *done, tc_error *err);

/* Whether any of these rows of an array with a validity buffer is NULL. */
bool tc_arrow_has_nulls(const struct ArrowArray *array, int64_t first, size_t count);
