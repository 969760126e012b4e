#include "formats/csv/row_pattern.h"

static tc_cell_content usual_content(const uint32_t *count)
{
    const tc_cell_content most =
        count[TC_HOLDS_TIME] > count[TC_HOLDS_NUMBER] ? TC_HOLDS_TIME : TC_HOLDS_NUMBER;
    if (count[most] > 0 && count[most] >= count[TC_HOLDS_WORD])
        return most;
    return count[TC_HOLDS_WORD] > 0 ? TC_HOLDS_WORD : TC_HOLDS_NOTHING;
}

/* An instrument may list its settings beside the first rows, with an empty column between. */
static void ignore_settings(const tc_csv_line *first, const tc_csv_line *last,
                            tc_row_pattern *pattern)
{
    size_t blank = 0;
    while (blank < TC_JUDGED_COLUMNS && last->contents[blank] == TC_HOLDS_NOTHING)
        blank++;
    while (blank-- > 0)
        if (pattern->columns[blank] == TC_HOLDS_NOTHING &&
            first->contents[blank] == TC_HOLDS_NOTHING)
            for (size_t column = 0; column < blank; column++)
                pattern->columns[column] = TC_HOLDS_WORD;
}

tc_row_pattern tc_row_pattern_find(tc_sniffer *sniffer)
{
    tc_row_pattern pattern = {0};
    uint32_t counts[TC_JUDGED_COLUMNS][TC_CONTENTS] = {{0}};
    const tc_csv_line *first = NULL, *last = NULL;
    for (size_t i = 0; i < sniffer->count; i++) {
        tc_csv_line *line = &sniffer->lines[i];
        tc_line_fill_contents(sniffer, line);
        if (line->is_comment || line->cells != sniffer->usual_cells)
            continue;
        const bool may_be_header = !first;
        first = first ? first : line;
        last = line;
        if (i + 1 >= sniffer->run_begin)
            pattern.fewest_cells = TC_MAX(pattern.fewest_cells, line->used);
        for (size_t column = 0; i >= sniffer->run_begin && column < line->judged; column++)
            counts[column][line->contents[column]] +=
                !(may_be_header && line->contents[column] == TC_HOLDS_WORD);
    }
    for (size_t column = 0; column < TC_JUDGED_COLUMNS; column++)
        pattern.columns[column] = usual_content(counts[column]);
    if (first)
        ignore_settings(first, last, &pattern);
    for (size_t column = TC_JUDGED_COLUMNS; column-- > 0;) {
        if (!tc_content_is_value(pattern.columns[column]))
            continue;
        if (pattern.value_columns++ == 0 || pattern.columns[column] >= pattern.columns[pattern.key])
            pattern.key = column;
    }
    pattern.is_key_sure =
        pattern.value_columns > 0 &&
        counts[pattern.key][TC_HOLDS_NOTHING] + counts[pattern.key][TC_HOLDS_MARKER] <= 1;
    for (size_t column = 0; column < pattern.key; column++)
        pattern.is_key_sure &= pattern.columns[pattern.key] == TC_HOLDS_TIME ||
                               pattern.columns[column] != TC_HOLDS_WORD;
    return pattern;
}

tc_line_match tc_line_match_of(const tc_row_pattern *pattern, const tc_csv_line *line)
{
    tc_line_match match = {.is_wide = line->cells >= pattern->fewest_cells};
    for (size_t column = 0; column < line->judged; column++) {
        const tc_cell_content cell = line->contents[column], usual = pattern->columns[column];
        const bool is_word = cell == TC_HOLDS_WORD, wants_value = tc_content_is_value(usual);
        match.names += wants_value && (is_word || cell == TC_HOLDS_MARKER);
        if (cell < TC_HOLDS_WORD)
            continue;
        match.words += is_word;
        match.values += !is_word;
        match.fitting += wants_value && cell == usual;
        match.misfitting += wants_value && cell != usual;
        match.has_fitting_time |= cell == TC_HOLDS_TIME && usual == TC_HOLDS_TIME;
        match.has_word_for_time |= is_word && usual == TC_HOLDS_TIME;
        match.has_word_for_word |= is_word && usual == TC_HOLDS_WORD;
        match.has_word_for_nothing |= is_word && usual == TC_HOLDS_NOTHING;
    }
    return match;
}
