/* Rows as typed columns. Vectors and batches are views: they own nothing. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "data/type.h"

/* No source hands out more rows at once. */
#define TC_BATCH_ROWS 16384
#define TC_MAX_COLUMNS 4096

typedef struct {
    const char *name;
    tc_type type;
} tc_field;

typedef struct {
    size_t count;
    const tc_field *fields;
} tc_schema;

typedef struct {
    tc_type type;
    void *values;   /* all zero bytes under a NULL */
    uint8_t *nulls; /* a byte a row, 1 for NULL; may be NULL when no row is */
} tc_vector;

typedef struct {
    size_t rows;
    size_t width; /* may be 0, when only the number of rows matters */
    tc_vector *columns;
} tc_batch;

static inline bool tc_vector_is_null(const tc_vector *vector, size_t row)
{
    return vector->nulls && vector->nulls[row];
}

static inline void *tc_vector_at(const tc_vector *vector, size_t row)
{
    return (char *)vector->values + row * tc_type_of(vector->type)->width;
}

/* The rows from `first` on. */
static inline tc_vector tc_vector_from(const tc_vector *vector, size_t first)
{
    return (tc_vector){vector->type, tc_vector_at(vector, first),
                       vector->nulls ? vector->nulls + first : NULL};
}

/* In the type's order, NULL last. */
int tc_vector_compare(const tc_vector *a, size_t a_row, const tc_vector *b, size_t b_row);

/* Runs a statement in which WIDTH is `width`, as a constant for the usual widths, so that a memcpy
 * of one value compiles to a move. */
#define TC_BY_WIDTH(width, statement)     \
    do {                                  \
        TC_IF_WIDTH(width, 8, statement)  \
        TC_IF_WIDTH(width, 16, statement) \
        TC_IF_WIDTH(width, 4, statement)  \
        TC_IF_WIDTH(width, 1, statement)  \
        const size_t WIDTH = (width);     \
        statement;                        \
    } while (0)
#define TC_IF_WIDTH(width, bytes, statement) \
    if ((width) == (bytes)) {                \
        const size_t WIDTH = (bytes);        \
        statement;                           \
        break;                               \
    }

/* Copies `count` values of `width` bytes: out[i] = values[rows[i]]. */
void tc_values_pick(const void *values, size_t width, const uint32_t *rows, size_t count,
                    void *out);

/* Sets `count` values of `width` bytes to *value. */
void tc_values_fill(const void *value, size_t width, size_t count, void *out);
/* Makes the long ones among these strings borrow from `arena` instead. */
TC_MUST_CHECK tc_status tc_strings_keep(tc_string *strings, size_t count, tc_arena *arena,
                                        tc_error *err);

/* Points *out, whose `columns` has room, at some of the batch's rows. */
void tc_batch_slice(const tc_batch *batch, size_t first, size_t count, tc_batch *out);
/* What a copy needs, long strings included. */
size_t tc_batch_bytes(const tc_batch *batch);
/* A deep copy, allocated in `arena`. */
TC_MUST_CHECK tc_status tc_batch_copy(const tc_batch *batch, tc_arena *arena, tc_batch *out,
                                      tc_error *err);

/* Finds a column by name: as spelled, else in any letter case. Fails with a suggestion, or when
 * the name fits several. */
TC_MUST_CHECK tc_status tc_schema_find(const tc_schema *schema, const char *name, uint32_t *out,
                                       tc_error *err);
/* A schema of some columns, allocated in `arena`. The names stay borrowed. */
TC_MUST_CHECK tc_status tc_schema_pick(const tc_schema *schema, const uint32_t *columns,
                                       size_t count, tc_arena *arena, tc_schema *out,
                                       tc_error *err);
/* The bytes of one row, long strings aside. Never 0. */
size_t tc_schema_row_bytes(const tc_schema *schema);
/* How many rows make a batch that is small beside the budget, however wide they are. */
size_t tc_schema_batch_rows(const tc_schema *schema, const tc_context *context);
