/* Points, as monitoring agents send them: a table's name, tags that identify a series, fields and a
 * time. A reader hands out the points of one message. */
#pragma once
#include "data/value.h"

/* A tag or a field. Its name is UTF-8, not empty, and has no NUL. */
typedef struct {
    tc_string name;
    tc_value value; /* a tag's is a STRING that is not empty */
} tc_point_cell;

typedef struct {
    tc_string table;
    const tc_point_cell *cells; /* the tags, then at least one field */
    size_t tag_count, count;
    bool has_time;
    int64_t time;       /* in nanoseconds since the epoch */
    bool repeats_names; /* if set, the call before gave a point with this table and these names */
} tc_agent_point;

typedef struct tc_point_reader tc_point_reader;

/* First member of every concrete reader. Single-threaded. */
struct tc_point_reader {
    /* *out is NULL at the end, and else lent until the following call. What its strings borrow
     * lasts until a rewind. TC_ERR_DATA refuses one point, and reading may go on. */
    tc_status (*next)(tc_point_reader *reader, const tc_agent_point **out, tc_error *err);
    void (*rewind)(tc_point_reader *reader);
    /* Where the last point or refusal lies, counted from 1 in `unit`. May take a pass over the
     * message. */
    uint64_t (*locate)(const tc_point_reader *reader);
    const char *unit;
    tc_type time_type; /* holds the message's times exactly */
    size_t bytes;      /* of the message */
};
