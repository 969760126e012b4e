/* The key of a level of partitions, and the list of them. */
#pragma once
#include "plan/bind.h"
#include "store/table/definition.h"

/* A column, or ST_GeoHash of one. */
TC_MUST_CHECK tc_status tc_bind_partition_key(tc_binder *binder, const tc_syntax *key,
                                              const tc_schema *schema, tc_partition_level *out);
/* `list` holds a ROW of words and calls for each element. Allocates in the binder's arena. */
TC_MUST_CHECK tc_status tc_bind_partition_list(tc_binder *binder, const tc_syntax *list,
                                               bool is_range, tc_type type,
                                               tc_partition_level *out);
