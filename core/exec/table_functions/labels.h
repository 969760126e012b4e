/* The table functions that label each row with its windows. The labels come first, then the input's
 * columns. Their arguments are read in label_arguments.c, and they run in labels.c. */
#pragma once
#include "exec/table_functions/table_function.h"

typedef enum {
    TC_LABEL_HOP, /* also TUMBLE, whose slide is its size */
    TC_LABEL_SESSION,
    TC_LABEL_VARIATION,
} tc_label_kind;

/* The binding's settings. */
typedef struct {
    tc_label_kind kind;
    tc_type time_type;
    tc_type label_type; /* the windows of a DATE have TIMESTAMP edges */
    int64_t scale;      /* ticks of that type in one unit of the time */
    int64_t size, slide, origin;
    int64_t gap;     /* in units of the time */
    uint32_t column; /* in the payload; 0, with `is_constant`, for a partition key */
    bool is_constant, ignores_nulls;
    double delta;
    uint64_t whole_delta; /* rounded down, for integers */
} tc_labelling;

static inline size_t tc_label_count(const tc_labelling *labelling)
{
    return labelling->kind == TC_LABEL_VARIATION ? 1 : 2;
}

TC_MUST_CHECK tc_status tc_labels_create_runner(tc_context *context, const tc_plan *node,
                                                tc_partition_runner **out, tc_error *err);

extern const tc_table_function tc_tumble_function, tc_hop_function, tc_session_label_function,
    tc_variation_function;
