/* What a column's name, and its unit, say about time. */
#pragma once
#include "base/buffer.h"
#include "data/batch.h"

typedef struct {
    bool mentions_time; /* as "event_time" does */
    bool is_only_time;  /* as "Time (ms)" is */
    bool mentions_date;
    bool mentions_id;
    int64_t unit; /* the nanoseconds in one; 0 if it names none */
} tc_name_meaning;

/* `unit` is from a row of units, and may be NULL. */
tc_name_meaning tc_column_name_read(const char *name, const char *unit);
/* Such as "milliseconds"; NULL if there is no such unit. */
const char *tc_time_unit_name(int64_t nanos);

typedef struct {
    char text[32];
} tc_spare_name;

/* `wanted`, which is short, or that with a number if a column has the name. */
tc_spare_name tc_column_name_spare(const tc_schema *schema, const char *wanted);
/* Appends it as SQL. */
void tc_column_name_add(const char *name, tc_buffer *sql);
