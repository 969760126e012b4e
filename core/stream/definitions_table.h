/* pipelinedb.streams, pipelinedb.transforms and pipelinedb.views. */
#pragma once
#include "plan/bind/common.h"
#include "stream/definition_set.h"

/* Under the WAL lock. The rows are copied into the binder's arena. NULL on failure. */
const tc_plan *tc_bind_definitions_table(tc_binder *binder, const tc_definition_set *set,
                                         const tc_syntax *name);
