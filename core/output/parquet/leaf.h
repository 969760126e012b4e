/* How a SQL type is written to Parquet, and a column as the levels and values of its leaf. */
#pragma once
#include "data/batch.h"
#include "formats/parquet/metadata/column_type.h"

/* Every column is optional, and so is each element of a list. */
#define TC_LEVEL_OF_EMPTY_LIST 1
#define TC_LEVEL_OF_NULL_ELEMENT 2
#define TC_LEVEL_OF_ELEMENT 3

typedef struct {
    const char *name;
    tc_type type, value_type; /* which differ for a list */
    bool is_list;
    tc_parquet_physical_type physical;
    uint32_t length; /* of a fixed-length value */
    tc_parquet_annotation annotation;
    bool is_printed; /* written as text, since not all readers know its type */
    bool is_noted;   /* under TC_PARQUET_TYPE_KEY, so that Tercet reads the type back */
} tc_leaf_type;

tc_leaf_type tc_leaf_type_of(const char *name, tc_type type);

/* Where a page starts. */
typedef struct {
    size_t row, level, value;
} tc_leaf_position;

/* Start with {.arena.memory = budget}. */
typedef struct {
    tc_arena arena;
    const void *values;          /* physical ones (see tc_parquet_physical_width), without NULLs */
    const uint32_t *definitions; /* NULL if the column is flat and has no NULL */
    const uint32_t *repetitions; /* NULL if it is flat */
    tc_leaf_position *pages;     /* and after the last, the end */
    size_t page_count;
} tc_leaf;

/* Replaces the contents, which may borrow from the column. It has at least one row. */
TC_MUST_CHECK tc_status tc_leaf_fill(tc_leaf *leaf, const tc_leaf_type *type,
                                     const tc_vector *column, size_t rows, tc_error *err);
