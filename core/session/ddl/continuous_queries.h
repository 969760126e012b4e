/* Protects the transforms and continuous views that read or fill a table from changes to its
 * definition. They name it and its columns as their SQL text does, and so cannot follow a rename.
 */
#pragma once
#include "session/attempt.h"

/* `after` shows `before` with the table `id` altered, or replaced by one of the same name. Refuses
 * the statement if one of them would fail or change its meaning, and names it. */
TC_MUST_CHECK tc_status tc_check_continuous_queries(tc_statement_attempt *run, tc_snapshot *before,
                                                    tc_snapshot *after, uint64_t id, tc_error *err);
