/* Pins tell every process which generations are being read and which loads are running, so that
 * garbage collection leaves their files alone. A pin is a shared lock on bytes of the empty file
 * "claims", so it ends with its holder, even one that is killed. Other bytes of that file are
 * exclusive locks. Both kinds hold against other threads as they do against other processes. */
#pragma once
#include "base/context.h"

/* Byte g pins generation g. The others are the first byte of their kind plus: */
#define TC_FIRST_LOG_PIN (INT64_C(1) << 61)  /* the generation with which a log begins */
#define TC_FIRST_LOAD_PIN (INT64_C(1) << 62) /* the id of a load, which is at most 2^61 */
#define TC_CHECKPOINT_LOCK (TC_FIRST_LOAD_PIN + (INT64_C(1) << 61) + 1)
#define TC_FIRST_TABLE_LOCK (TC_CHECKPOINT_LOCK + 1)

/* Pins bytes [first, end) until *out is closed. */
TC_MUST_CHECK tc_status tc_pin_take(const char *path, int64_t first, int64_t end, tc_file *out,
                                    tc_error *err);
TC_MUST_CHECK tc_status tc_pin_drop(const tc_file *pin, int64_t first, int64_t end, tc_error *err);

/* `probe` is the caller's own handle on the file, whose pins do not count. If the system cannot
 * tell, all bytes count as pinned. */

/* Whether anyone else pins any of the bytes. */
bool tc_pin_is_held(const tc_file *probe, int64_t first, int64_t end);
/* The lowest byte that anyone else pins; `end` if there is none. */
int64_t tc_pin_lowest(const tc_file *probe, int64_t first, int64_t end);

/* Locks the byte until *out is closed. Without `waits`, leaves *out closed if another holds it. */
TC_MUST_CHECK tc_status tc_lock_take(const char *path, const tc_context *context, int64_t byte,
                                     bool waits, tc_file *out, tc_error *err);
/* File locks have no timeout, and a signal interrupts only one thread, so waiters poll. This sleeps
 * between their tries, longer each time; start *nanos at 0. Fails as tc_context_check does. */
TC_MUST_CHECK tc_status tc_lock_pause(const tc_context *context, long *nanos, tc_error *err);
