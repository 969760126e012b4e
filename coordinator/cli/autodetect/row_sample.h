/* A table's columns and a few thousand of its rows, in their order. */
#pragma once
#include "data/batch/builder.h"
#include "session/probe.h"

typedef struct {
    tc_arena arena;
    tc_schema schema;
    tc_builder rows;
} tc_row_sample;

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

/* Whether a column is text whose cells are mostly times of day, or mostly like $4.40 and 12 kg. */
bool tc_row_sample_holds_clocks(const tc_row_sample *sample, uint32_t column);
bool tc_row_sample_holds_amounts(const tc_row_sample *sample, uint32_t column);
#define TC_AMOUNTS_ARE_TEXT "is text, since its numbers have units or signs; save it without them"

/* Looks for a column that tells several series apart, because times repeat across its values.
 * *out is its name, or NULL. */
TC_MUST_CHECK tc_status tc_row_sample_find_series(const tc_row_sample *sample, uint32_t time,
                                                  const char **out, tc_error *err);
