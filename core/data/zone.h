/* Time zones. A zone is immutable and lasts as long as the process. NULL is UTC. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct tc_zone tc_zone;

/* An IANA name such as Europe/Berlin in any letter case, UTC, or an ISO offset such as +05:30,
 * optionally after UTC or GMT (east is positive). */
bool tc_zone_find(const char *name, const tc_zone **out);
/* A name that tc_zone_find takes. */
const char *tc_zone_name(const tc_zone *zone);

/* Seconds east of UTC at an instant, given in seconds since the epoch. */
int32_t tc_zone_offset_at(const tc_zone *zone, int64_t instant);
/* The offset of a wall-clock time. As in PostgreSQL, a skipped time takes the offset from before
 * the change, and a repeated one the offset from after it. */
int32_t tc_zone_offset_of_wall(const tc_zone *zone, int64_t wall);

/* Reads +h, +hh, +hhmm, +hh:mm or +hh:mm:ss, or the same with -, as seconds east of UTC. */
bool tc_offset_parse(const char *text, size_t length, int32_t *out);
