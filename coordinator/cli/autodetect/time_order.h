/* Follows the time down the files, to find where it steps back, and where it passes midnight. */
#pragma once
#include "coordinator/cli/autodetect/query_builder.h"

/* For a time that is only a time of day, and before the query: sets builder->passes_midnight. Fails
 * where the clock steps back so far that a new day may or may not have begun. */
TC_MUST_CHECK tc_status tc_time_order_find_midnights(tc_query_builder *builder, tc_session *session,
                                                     tc_probe_types types, tc_error *err);

/* Tells the user of the first row whose time is before that of the row above it in its series. This
 * takes another scan, so call it only with a reason to expect one. */
void tc_time_order_announce_step(const tc_query_builder *builder, tc_session *session,
                                 tc_probe_types types);
/* Where nothing else shows a step: whether the files are small, or the sample has one. */
bool tc_time_order_is_worth_a_scan(const tc_query_builder *builder, const tc_row_sample *sample);
