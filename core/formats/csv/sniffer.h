/* The CSV sniffer: finds the newline and the separator that split a file's first lines best.
 * formats/csv/header.h finds the header in those lines, and formats/csv/layout.h runs both. */
#pragma once
#include "formats/csv/cell.h"
#include "formats/csv/syntax.h"

#define TC_SNIFFER_LINES 200

/* A record that is not empty. */
typedef struct {
    size_t begin, end;
    uint32_t cells;
    uint32_t used; /* up to the last cell that is not empty */
    bool is_comment;
    bool precedes_gap;
} tc_csv_line;

typedef struct {
    const char *text;
    size_t length;
    bool is_whole; /* else the last record may be cut off, and is left out */
    tc_dialect dialect;
    /* Of several comments in a row only the last is here. */
    tc_csv_line lines[TC_SNIFFER_LINES];
    size_t count;
    uint32_t usual_cells; /* the commonest number outside comments */
    size_t usual_count;   /* how many lines have it */
} tc_sniffer;

/* The byte that ends the first line. */
char tc_sniffer_newline(const char *text, size_t length);
/* Fills the lines, given the text and the newline. Chooses the separator if it is 0. */
void tc_sniffer_split(tc_sniffer *sniffer);
/* Steps through a line's cells; start with *at = line->begin. */
bool tc_sniffer_next_cell(const tc_sniffer *sniffer, const tc_csv_line *line, size_t *at,
                          tc_cell *out);
