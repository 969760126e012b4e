/* Bytes that are appended and then read by offset. They stay in memory while the budget allows, and
 * the rest go to a temporary file. Thread-safe. */
#pragma once
#include "base/context.h"

typedef struct tc_byte_store tc_byte_store;

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_byte_store_create(tc_context *context, tc_byte_store **out,
                                             tc_error *err);
/* Accepts NULL. */
void tc_byte_store_destroy(tc_byte_store *store);

TC_MUST_CHECK tc_status tc_byte_store_append(tc_byte_store *store, const void *bytes, size_t length,
                                             uint64_t *offset, tc_error *err);
/* Refuses a range that has not been written. */
TC_MUST_CHECK tc_status tc_byte_store_read(tc_byte_store *store, uint64_t offset, size_t length,
                                           void *out, tc_error *err);
