/* Types are guessed from a sample, and most wrong guesses show as a cell that does not fit. Two do
 * not. Every cell fits a column of text, though most may be numbers. And 1.234 fits a DOUBLE,
 * though a whole number such as 567 beside it suggests that the point separates thousands. */
#include <math.h>

#include "formats/convert/cell_parser.h"
#include "formats/convert/lenient_number.h"

#define SCREENED_VALUES 32

static bool is_digits(const tc_string *string)
{
    const char *bytes = tc_string_bytes(string);
    for (size_t i = 0; i < tc_string_length(string); i++)
        if (bytes[i] < '0' || bytes[i] > '9')
            return false;
    return true;
}

/* Whether any of SCREENED_VALUES may be whole. Adding 1.5 * 2^52 rounds away a fraction. */
static bool may_have_whole(const double *values)
{
    typedef double pair __attribute__((vector_size(16)));
    int64_t __attribute__((vector_size(16))) found = {0};
    for (size_t i = 0; i < SCREENED_VALUES; i += 2) {
        pair two;
        memcpy(&two, values + i, sizeof two);
        found -= (two + 0x1.8p52) - 0x1.8p52 == two;
    }
    return found[0] || found[1];
}

/* Below 1000, and other than 0. */
static bool has_whole_number(const tc_conversion *job)
{
    const double *values = tc_conversion_value(job, 0);
    for (size_t first = 0, rows = job->grid->rows; first < rows; first += SCREENED_VALUES) {
        const size_t end = TC_MIN(first + SCREENED_VALUES, rows);
        if (end - first == SCREENED_VALUES && !may_have_whole(values + first))
            continue;
        for (size_t row = first; row < end; row++)
            if (fabs(values[row]) < 1000 && values[row] != 0 &&
                values[row] == (int32_t)values[row] &&
                tc_number_kind(tc_cell_trim(tc_conversion_cell(job, row, job->column))) ==
                    TC_CELL_INTEGER)
                return true;
    }
    return false;
}

/* A column stays text if its words (or its clocks) outnumber the other values in every batch. */
static bool doubts_text(const tc_conversion *job, const tc_word_filter *filter)
{
    const tc_text_cause cause = job->converter->text_cause;
    const tc_string *strings = job->out->batch.columns[job->out_column].values;
    const size_t rows = job->grid->rows;
    size_t agreeing = 0, others = 0;
    for (size_t row = 0; cause == TC_TEXT_IDS && row < rows; row++)
        if (!is_digits(&strings[row]))
            return true;
    if (cause != TC_TEXT_WORDS && cause != TC_TEXT_CLOCKS)
        return false;
    for (size_t row = 0; row < rows && agreeing <= others + (rows - row); row++) {
        if (cause == TC_TEXT_WORDS &&
            tc_word_filter_is_word(filter, (uint32_t)(strings[row].words[0] >> 32))) {
            agreeing++;
            continue;
        }
        tc_lenient_time time;
        const tc_cell cell = {tc_string_bytes(&strings[row]), tc_string_length(&strings[row]),
                              false};
        const tc_cell_kind kind = tc_cell_classify(tc_cell_trim(cell), job->markers, &time);
        if (tc_cell_is_unknown(tc_cell_trim(cell)))
            continue;
        if (kind == (cause == TC_TEXT_WORDS ? TC_CELL_WORD : TC_CELL_CLOCK))
            agreeing++;
        else if (kind != TC_CELL_EMPTY && kind != TC_CELL_MARKER)
            others++;
    }
    return others > 0 && others >= agreeing;
}

bool tc_convert_doubts_guess(const tc_conversion *job, const tc_word_filter *filter)
{
    if (job->converter->type.id != TC_TYPE_DOUBLE)
        return doubts_text(job, filter);
    return job->converter->may_be_grouped && job->grid->input->cells[job->column] != TC_NO_CELL &&
           has_whole_number(job);
}
