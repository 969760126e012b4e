/* The list of table functions. Add a new one here. */
#include "exec/table_functions/most_recent.h"
#include "exec/table_functions/sampling.h"

const tc_table_function_signature *const tc_table_functions[] = {
    &tc_lttb_function.signature,
    &tc_m4_function.signature,
    &tc_most_recent_function.signature,
    NULL,
};
