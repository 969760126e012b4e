/* The table in which a continuous view keeps its states: its keys, then a column for each aggregate
 * call. It is ordered by the keys, and with a window partitioned by the first, which is the step.
 * The same keys may come many times, and readers merge their states. */
#pragma once
#include "proto/stream.pb-c.h"
#include "store/table/definition.h"

/* The message is not trusted. Allocates in `arena`, and borrows from the message. */
TC_MUST_CHECK tc_status tc_state_table_define(const Tercet__StreamDefinition *view, tc_arena *arena,
                                              tc_table_definition *out, tc_error *err);
