/* A finished result, which can be read as often as needed. */
#pragma once
#include "data/source.h"

typedef struct {
    const tc_schema *schema;
    /* A source whose positions count its batches from 0. Caller owns *out. */
    tc_status (*open)(void *self, tc_source **out, tc_error *err);
    void *self;
} tc_rows;

typedef tc_status (*tc_rows_visitor)(void *self, const tc_batch *batch, tc_error *err);

/* Both show `visit` every batch in order, on this thread. */
TC_MUST_CHECK tc_status tc_source_visit(tc_context *context, tc_source *source,
                                        tc_rows_visitor visit, void *self, tc_error *err);
TC_MUST_CHECK tc_status tc_rows_visit(tc_context *context, const tc_rows *rows,
                                      tc_rows_visitor visit, void *self, tc_error *err);

/* A number or a time, in its own units. A long double holds any 64-bit integer exactly. */
long double tc_number_at(const tc_vector *column, size_t row);
