/* Our values as PostgreSQL would send them, each as the type that tc_pg_oid_for gives. */
#pragma once
#include "data/type.h"

/* These append, and a failure sticks to `out`. */
void tc_pg_encode_text(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out);
void tc_pg_encode_binary(tc_type type, const void *value, const tc_zone *zone, tc_buffer *out);
/* A cell of COPY's text format. */
void tc_pg_escape(const char *text, size_t length, char delimiter, tc_buffer *out);
