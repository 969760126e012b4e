/* A table's columns and a few thousand of its rows, in their order. */
#pragma once
#include "data/batch/builder.h"
#include "session/probe.h"

typedef struct {
    tc_arena arena;
    tc_schema schema;
    const char **units; /* for each column, or NULL where the file gives none */
    uint64_t table_bytes;
    tc_builder rows;
} tc_row_sample;

typedef struct {
    size_t count;
    uint32_t *items;
} tc_column_list;

bool tc_column_list_has(tc_column_list list, uint32_t column);

/* Probes the files that `name` stands for. *sample is zeroed or an earlier sample, which is
 * replaced. Release it whether or not this succeeds. */
TC_MUST_CHECK tc_status tc_row_sample_take(tc_row_sample *sample, tc_session *session,
                                           const char *name, tc_probe_types types, bool keeps_open,
                                           tc_error *err);
void tc_row_sample_release(tc_row_sample *sample);

/* Makes the list of the columns and their types the place of an error. */
void tc_row_sample_list_columns(const tc_row_sample *sample, tc_error *err);

/* Replaces an error's hint if the file seems not to have been split into its rows and cells. */
void tc_row_sample_hint_shape(const tc_row_sample *sample, tc_error *err);

/* Whether a column is text whose cells are mostly times of day, mostly have digits enough for a
 * date, or are mostly like $4.40 and 12 kg. */
bool tc_row_sample_holds_digits(const tc_row_sample *sample, uint32_t column);
bool tc_row_sample_holds_clocks(const tc_row_sample *sample, uint32_t column);
bool tc_row_sample_holds_amounts(const tc_row_sample *sample, uint32_t column);
#define TC_AMOUNTS_ARE_TEXT "is text, since its numbers have units or signs; save it without them"

/* Of at least one column, taken together. */
TC_MUST_CHECK tc_status tc_row_sample_count_distinct(const tc_row_sample *sample,
                                                     tc_column_list columns, size_t *out,
                                                     tc_error *err);
