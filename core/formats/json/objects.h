/* Turns the objects in one thread's blocks into grids of cells. */
#pragma once
#include "formats/json/keys.h"
#include "formats/source/records.h"

/* Caller owns *out. With `discovers` it makes no rows, and only collects the keys. */
TC_MUST_CHECK tc_status tc_json_objects_create(tc_memory *memory, bool discovers,
                                               tc_json_objects **out, tc_error *err);
/* Accepts NULL. */
void tc_json_objects_destroy(tc_json_objects *objects);

/* Takes some of the records that are left in records->block. A key that the input's layout lacks
 * fails with TC_RETRY_TYPES. */
TC_MUST_CHECK tc_status tc_json_objects_take(tc_records *records, tc_grid *grid, tc_error *err);

/* What it has discovered. */
const tc_json_keys *tc_json_objects_keys(const tc_json_objects *objects);
bool tc_json_objects_has_features(const tc_json_objects *objects);

/* Says that the error at hand is about a file's JSON, and what that must be like. */
void tc_json_blame_file(tc_error *err);
