/* Where the cells and records of delimited text end.
 *
 * A quote opens a cell only at its start, spaces aside, and is doubled inside it. Every byte has a
 * next state, so even a malformed file splits into records in just one way. */
#pragma once
#include "base/error.h"

/* The longest record, in bytes. It also bounds how far a split looks back for an open quote. */
#define TC_MAX_RECORD_BYTES ((size_t)2 << 20)

typedef struct {
    char separator;
    char newline; /* the CR of a CRLF counts as a blank at the end of the last cell */
} tc_dialect;

typedef enum {
    TC_CSV_START, /* of a cell */
    TC_CSV_PLAIN,
    TC_CSV_QUOTED,
    TC_CSV_CLOSED, /* after a quote that ends the cell, unless another follows */
    TC_CSV_STATES,
} tc_csv_state;

static inline bool tc_csv_is_delimiter(tc_dialect dialect, char byte)
{
    return byte == dialect.separator || byte == dialect.newline;
}

static inline bool tc_csv_is_blank(char byte)
{
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

/* These return the offset of the delimiter, or `length` if the text ends first. */
size_t tc_csv_cell_end(tc_dialect dialect, const char *text, size_t length);
/* Goes on from *state, and leaves there the state at the returned offset. */
size_t tc_csv_record_end(tc_dialect dialect, const char *text, size_t length, tc_csv_state *state);

/* The parser's state after a run of bytes, for each state that it might begin in. */
typedef struct {
    tc_csv_state after[TC_CSV_STATES];
    bool ends_record[TC_CSV_STATES]; /* unspecified once all states lead to the same one */
} tc_csv_transition;

tc_csv_transition tc_csv_pass(tc_dialect dialect, const char *text, size_t length);
/* The transition of one run followed by another. */
tc_csv_transition tc_csv_join(const tc_csv_transition *first, const tc_csv_transition *second);
/* Whether the state after the run is the same whatever came before. With `must_end_record`, the
 * states in which no record ends are ruled out. */
bool tc_csv_converges(const tc_csv_transition *transition, bool must_end_record, tc_csv_state *out);
