/* Claims tell every process which generations are being read and which loads are running. They
 * are shared locks on bytes of one empty file, so they end with their holder, however it ends. */
#pragma once
#include "base/file.h"

/* Byte g stands for generation g, and this one plus a load's id for that load. */
#define TC_FIRST_LOAD_CLAIM (INT64_C(1) << 62)

/* Claims bytes [first, end) until *out is closed. */
TC_MUST_CHECK tc_status tc_claim_take(const char *path, int64_t first, int64_t end, tc_file *out,
                                      tc_error *err);
TC_MUST_CHECK tc_status tc_claim_drop(const tc_file *claim, int64_t first, int64_t end,
                                      tc_error *err);

/* Whether anybody but `probe`, an open claims file, claims any of the bytes. True in doubt. */
bool tc_claim_is_held(const tc_file *probe, int64_t first, int64_t end);
