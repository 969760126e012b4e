/* Pins tell every process which generations are being read and which loads are running, so that
 * garbage collection leaves their files alone. A pin is a shared lock on bytes of the empty file
 * "claims", so it ends with its holder, even one that is killed. */
#pragma once
#include "base/os/file.h"

/* Byte g pins generation g. Byte TC_FIRST_LOAD_PIN + id pins the load with that id. */
#define TC_FIRST_LOAD_PIN (INT64_C(1) << 62)

/* Pins bytes [first, end) until *out is closed. */
TC_MUST_CHECK tc_status tc_pin_take(const char *path, int64_t first, int64_t end, tc_file *out,
                                    tc_error *err);
TC_MUST_CHECK tc_status tc_pin_drop(const tc_file *pin, int64_t first, int64_t end, tc_error *err);

/* Whether anyone else pins any of the bytes. `probe` is the caller's own handle on the file, whose
 * pins do not count. True if the system cannot tell. */
bool tc_pin_is_held(const tc_file *probe, int64_t first, int64_t end);
