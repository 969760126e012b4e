/* pipelinedb.streams, pipelinedb.transforms and pipelinedb.views. */
#pragma once
#include "plan/bind/common.h"
#include "stream/wal/wal_state.h"

/* Under the WAL lock. The rows are copied into the binder's arena. NULL on failure. */
const tc_plan *tc_bind_definitions_table(tc_binder *binder, const tc_wal_state *state,
                                         const tc_syntax *name);
