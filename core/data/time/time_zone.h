/* Time zones. A zone is immutable and lasts as long as the process. NULL is UTC. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct tc_zone tc_zone;

/* An IANA name such as Europe/Berlin in any letter case, UTC, or an ISO offset such as +05:30
 * (east is positive). UTC+3 is refused: it is east of Greenwich to most people, but west to POSIX
 * and PostgreSQL. */
bool tc_zone_find(const char *name, const tc_zone **out);
/* A name that tc_zone_find takes. */
const char *tc_zone_name(const tc_zone *zone);
/* Says why tc_zone_find refused the name, and what to write instead. Returns `status`. */
tc_status tc_fail_zone(tc_status status, const char *name, size_t length, tc_error *err);
/* 3 if the name is UTC or GMT and then an offset, such as UTC+3; else 0. */
size_t tc_zone_prefix_length(const char *name, size_t length);
/* A hash of a named zone's offsets and of when they change, by which two machines can tell whether
 * they agree on it. 0 for UTC and other fixed offsets. */
uint64_t tc_zone_digest(const tc_zone *zone);

/* Seconds east of UTC at an instant, given in seconds since the epoch. */
int32_t tc_zone_offset_at(const tc_zone *zone, int64_t instant);
/* The offset of a wall-clock time. As in PostgreSQL, a skipped time takes the offset from before
 * the change, and a repeated one the offset from after it. */
int32_t tc_zone_offset_of_wall(const tc_zone *zone, int64_t wall);
/* The first instant at which the wall clock shows this time or a later one. A day begins there,
 * even if its midnight is repeated or skipped. */
int64_t tc_zone_first_instant(const tc_zone *zone, int64_t wall);

/* Reads +h, +hh, +hhmm, +hh:mm or +hh:mm:ss, or the same with -, as seconds east of UTC. */
bool tc_offset_parse(const char *text, size_t length, int32_t *out);
