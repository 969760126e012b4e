/* InfluxDB's line protocol: `table[,tag=value...] field=value[,field=value...] [timestamp]`. */
#pragma once
#include "formats/point.h"

/* In place of a timestamp's unit: each timestamp's size tells. */
#define TC_PRECISION_AUTO 0

#define TC_LINE_PRECISIONS "ns, us, ms, s, m, h or auto"

/* The nanoseconds in a unit, by any name that a version of InfluxDB has for it. False for other
 * names. */
bool tc_line_precision_find(const char *name, int64_t *nanos);

/* A name as the line has it, with its escapes and the byte that ends it. */
typedef struct {
    const char *text;
    size_t length;
} tc_line_spelling;

typedef struct {
    tc_point_reader reader;
    /* Callers may read these two: where the last point or refusal began, and what is left. */
    const char *line, *rest;
    /* Callers may set this: more text will follow. The reader then ends before a line whose
     * string is still open. */
    bool is_partial;

    const char *text, *end;
    int64_t precision;
    bool is_clean; /* all of it is UTF-8 without a NUL */
    tc_agent_point point;
    tc_point_cell *cells;
    size_t cell_capacity;
    tc_line_spelling table_spelling, *spellings;
    size_t spelling_capacity;
    size_t known; /* the cells of the line before; 0 if that was no point */
    tc_arena unescaped;
} tc_line_parser;

/* Borrows the text. A NUL must follow it, unless it ends with a line feed, and then TC_PADDING
 * readable bytes, as in a tc_buffer. */
void tc_line_parser_init(tc_line_parser *parser, tc_memory *memory, const char *text, size_t length,
                         int64_t precision);
void tc_line_parser_release(tc_line_parser *parser);
