/* The list of table functions. Add a new one here. */
#include "exec/join/shuffled_asof_join.h"
#include "exec/join/shuffled_join.h"
#include "exec/table_functions/labels.h"
#include "exec/table_functions/most_recent.h"
#include "exec/table_functions/sampling.h"

#define SQL_FUNCTIONS                                                                           \
    &tc_lttb_function.signature, &tc_m4_function.signature, &tc_most_recent_function.signature, \
        &tc_tumble_function.signature, &tc_hop_function.signature,                              \
        &tc_session_label_function.signature, &tc_variation_function.signature

const tc_table_function_signature *const tc_table_functions[] = {SQL_FUNCTIONS, NULL};

const tc_table_function_signature *const tc_worker_table_functions[] = {
    SQL_FUNCTIONS, &tc_shuffled_join_function.signature, &tc_shuffled_asof_join_function.signature,
    NULL};
