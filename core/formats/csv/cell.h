/* One cell of a text file, and what kind of value it spells. */
#pragma once
#include "formats/read_options.h"

typedef struct {
    const char *text;
    size_t length;
    bool is_quoted; /* quotes inside it are still doubled */
} tc_cell;

/* The numbers travel between processes. */
typedef enum {
    TC_CELL_EMPTY,
    TC_CELL_MARKER, /* NA */
    TC_CELL_WORD,
    TC_CELL_BOOLEAN,
    TC_CELL_CLOCK,        /* 12:30:00 */
    TC_CELL_TIME,         /* a date, with or without a clock */
    TC_CELL_INTEGER,      /* 12 */
    TC_CELL_DIGITS,       /* 007, or too long for INT64 */
    TC_CELL_FLOAT,        /* 1e3, NaN */
    TC_CELL_POINT,        /* 1.5 and 1,234.5 */
    TC_CELL_POINT_WHOLE,  /* 1,234,567 */
    TC_CELL_COMMA,        /* 1,5 and 1.234,5 */
    TC_CELL_COMMA_WHOLE,  /* 1.234.567 */
    TC_CELL_EITHER_POINT, /* 1.234 */
    TC_CELL_EITHER_COMMA, /* 1,234 */
    TC_CELL_KINDS,
} tc_cell_kind;

/* Sets of kinds. */
#define TC_KIND(name) (1U << TC_CELL_##name)
#define TC_NUMBER_KINDS ((1U << TC_CELL_KINDS) - TC_KIND(INTEGER))

/* From the bytes between two delimiters: without the blanks around it, and without its quotes. */
tc_cell tc_cell_from(const char *bytes, size_t length);
/* Without the blanks that its quotes kept. */
tc_cell tc_cell_trim(tc_cell cell);
/* Copies the text with single quotes for doubled ones, and returns its length. */
size_t tc_cell_unescape(tc_cell cell, char *out);
/* The length to show in a message, which ends at a whole character. */
int tc_cell_shown(tc_cell cell);

/* The rest take a trimmed cell. */

typedef struct tc_lenient_time tc_lenient_time;

/* Fills *time for TC_CELL_TIME and TC_CELL_CLOCK. */
tc_cell_kind tc_cell_classify(tc_cell cell, const tc_markers *markers, tc_lenient_time *time);
/* By its spelling alone. */
bool tc_cell_is_missing(tc_cell cell, const tc_markers *markers);
/* "unknown" or "unavailable", which are missing values among numbers and words anywhere else. */
bool tc_cell_is_unknown(tc_cell cell);

/* Whether a marker, such as -9999, might be taken for a number or a time. */
bool tc_markers_look_like_values(const tc_markers *markers);

/* A fast test of a cell's first three bytes, which shows for most words that they are not of any
 * other kind. */
typedef struct {
    uint8_t is_doubtful[1 << 12];
} tc_word_filter;

void tc_word_filter_init(tc_word_filter *filter, const tc_markers *markers);

/* `head` is a cell's first bytes, with zeros after its end. */
static inline size_t tc_word_filter_slot(uint32_t head)
{
    return (head & 0x1f1f1f) * UINT32_C(0x9e3779b1) >> 20;
}

/* False where it cannot tell. */
static inline bool tc_word_filter_is_word(const tc_word_filter *filter, uint32_t head)
{
    /* Spaces inside quotes may follow a marker, and count as its end: their low bits are zero. */
    return (uint8_t)head >= 'A' && !filter->is_doubtful[tc_word_filter_slot(head)];
}
