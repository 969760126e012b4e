/* The MOST_RECENT table function. docs/reference/most-recent.md has its rules. */
#pragma once
#include "exec/table_functions/table_function.h"

extern const tc_table_function tc_most_recent_function;
