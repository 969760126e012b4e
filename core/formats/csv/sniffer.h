/* The CSV sniffer: finds the newline and the separator that split a file's first lines best.
 * formats/csv/header.h finds the header in those lines, and formats/csv/layout.h runs both.
 *
 * It looks for the table from its rows upward. A preamble may be longer than the table, and have
 * another separator, but its lines begin with words. So the separator and the number of cells come
 * from the run of like rows: the most lines that have the same number of cells, begin with a number
 * or have a time, and lie under one line of words. A file without such a run, such as a table of
 * text, goes by the commonest number of cells. A separator that splits every line alike wins
 * anyway. */
#pragma once
#include "formats/csv/cell.h"
#include "formats/csv/syntax.h"

/* Enough to tell a row by. */
#define TC_JUDGED_COLUMNS 64

typedef enum {
    TC_HOLDS_NOTHING,
    TC_HOLDS_MARKER,
    TC_HOLDS_WORD,
    TC_HOLDS_NUMBER,
    TC_HOLDS_TIME,
    TC_CONTENTS,
} tc_cell_content;

/* A record that is not empty. */
typedef struct {
    size_t begin, end;
    uint32_t cells;
    uint32_t used; /* up to the last cell that is not empty */
    bool is_comment;
    bool precedes_gap;
    bool has_values, is_like_row;
    /* Cells are judged only as far as needed: how many have been, and where the next begins. */
    size_t judged, unjudged;
    uint8_t contents[TC_JUDGED_COLUMNS];
} tc_csv_line;

typedef struct {
    const tc_read_options *options;
    const char *text;
    size_t length;
    bool is_whole; /* else the last record may be cut off, and is left out */
    tc_dialect dialect;
    /* Of many comments at the top only the last few are here. */
    tc_csv_line *lines;
    size_t count, capacity;
    uint32_t usual_cells; /* of a row */
    size_t usual_count;   /* how many lines outside comments have it */
    /* The run of like rows: how many there are, or 0, and the line under the words above them. */
    size_t run_rows, run_begin;
} tc_sniffer;

/* The byte that ends the first line. */
char tc_sniffer_newline(const char *text, size_t length);
/* Fills the lines, given the text and the newline. Chooses the separator if it is 0. */
void tc_sniffer_split(tc_sniffer *sniffer);
/* Whether every line outside comments has the same two or more cells. */
bool tc_sniffer_splits_all_alike(const tc_sniffer *sniffer);
/* The record that begins at this offset. */
tc_csv_line tc_sniffer_read_line(const tc_sniffer *sniffer, size_t begin, bool *is_empty);
/* Steps through a line's cells; start with *at = line->begin. */
bool tc_sniffer_next_cell(const tc_sniffer *sniffer, const tc_csv_line *line, size_t *at,
                          tc_cell *out);
/* Trimmed, and empty if the line has no such cell. */
tc_cell tc_sniffer_cell(const tc_sniffer *sniffer, const tc_csv_line *line, size_t column);
tc_cell_content tc_sniffer_content(const tc_sniffer *sniffer, tc_cell cell);
void tc_line_fill_contents(const tc_sniffer *sniffer, tc_csv_line *line);
