/* What is refused so that a follower of a table never differs from its query in silence. */
#pragma once
#include "stream/continuous_query.h"

/* For the definition of a new transform or view, once it is whole. A rollup must give the same
 * result whenever it is computed, and a follower of MOST_RECENT must not meet retention. */
TC_MUST_CHECK tc_status tc_check_follower(tc_bind_context *binding,
                                          const Tercet__StreamDefinition *stored);

/* For a transaction with these effects on the table that `follower` follows. */
TC_MUST_CHECK tc_status tc_check_removal(const tc_definition_set *definitions,
                                         const Tercet__StreamDefinition *follower, unsigned effects,
                                         tc_error *err);

/* For a statement that would make a view miss rows; `verb` is such as "pause". */
TC_MUST_CHECK tc_status tc_check_may_miss_rows(const Tercet__StreamDefinition *stored,
                                               const char *verb, tc_error *err);
