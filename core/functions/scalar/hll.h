/* What the scalar and the aggregate functions of HLL share. */
#pragma once
#include "data/batch.h"
#include "data/sketch/hll.h"

/* Sketches are stored, so these hashes never change. Equal values of one type have one hash, as
 * have equal integers of up to 8 bytes, and equal floats. An HLL_HASHVAL is its own hash. */
void tc_hll_hash(const tc_vector *values, size_t count, uint64_t *hashes);

/* Refuses a precision that a user gave, if it is out of range. */
TC_MUST_CHECK tc_status tc_hll_check_precision(int64_t precision, tc_error *err);
