/* What the columns of the sniffed rows mostly hold, and how any line compares with that. */
#pragma once
#include "formats/csv/sniffer.h"

typedef struct {
    tc_cell_content columns[TC_JUDGED_COLUMNS];
    size_t value_columns;  /* of numbers or times */
    size_t key;            /* the first column of times, else of numbers; 0 without either */
    bool is_key_sure;      /* only a total may lack it, and no text comes before a number */
    uint32_t fewest_cells; /* that a row can have */
} tc_row_pattern;

typedef struct {
    size_t words, values;
    size_t fitting, misfitting; /* in the columns of numbers or times */
    size_t names;               /* the words and markers in those */
    bool has_fitting_time;
    bool has_word_for_time, has_word_for_word, has_word_for_nothing;
    bool is_wide; /* enough for a row */
} tc_line_match;

/* Also fills the contents of the sniffer's lines. */
tc_row_pattern tc_row_pattern_find(tc_sniffer *sniffer);
tc_line_match tc_line_match_of(const tc_row_pattern *pattern, const tc_csv_line *line);

static inline bool tc_content_is_value(tc_cell_content content)
{
    return content == TC_HOLDS_NUMBER || content == TC_HOLDS_TIME;
}
