#include "formats/infer/markers.h"

#include <math.h>
#include <stdio.h>

#include "data/numeric/number.h"
#include "formats/convert/lenient_number.h"

static tc_status add_number(tc_markers *markers, const char *text, double value, tc_arena *arena,
                            tc_error *err)
{
    const char *copy = tc_arena_string(arena, text, strlen(text), err);
    if (!copy)
        return TC_ERR_MEMORY;
    markers->numbers[markers->number_count++] = (tc_number_marker){copy, value};
    return TC_OK;
}

tc_status tc_markers_find_numbers(tc_markers *markers, tc_arena *arena, tc_error *err)
{
    const tc_word_list *words = &markers->words;
    markers->numbers = tc_arena_alloc(arena, 2 * words->count, sizeof *markers->numbers, err);
    if (!markers->numbers)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < words->count; i++) {
        const tc_cell word = {words->items[i], strlen(words->items[i]), false};
        if (tc_number_kind(word) == TC_CELL_WORD)
            continue;
        char text[TC_MAX_NUMBER_BYTES + 1];
        const size_t length = tc_number_respell(word, '.', text);
        double value;
        text[length] = '\0';
        if (!tc_parse_double(text, length, &value))
            continue;
        if (value == trunc(value) && fabs(value) < 0x1p63 && strpbrk(text, ".eE"))
            snprintf(text, sizeof text, "%.0f", value);
        if (value == 0)
            TC_TRY(add_number(markers, text[0] == '-' ? "0" : "-0", value, arena, err));
        TC_TRY(add_number(markers, text, value, arena, err));
    }
    return TC_OK;
}

/* Of a number in SQL's spelling: its digits from the first to the last that is not zero. */
static size_t significant_digits(const char *text, size_t length, char *out)
{
    size_t count = 0;
    for (size_t i = 0; i < length && text[i] != 'e' && text[i] != 'E'; i++)
        if (text[i] >= (count > 0 ? '0' : '1') && text[i] <= '9')
            out[count++] = text[i];
    while (count > 0 && out[count - 1] == '0')
        count--;
    return count;
}

/* Tells apart numbers that round to one double. */
static bool has_same_digits(const char *text, size_t length, const char *marker)
{
    char ours[TC_MAX_NUMBER_BYTES], theirs[TC_MAX_NUMBER_BYTES];
    const size_t count = significant_digits(text, length, ours);
    return count == significant_digits(marker, strlen(marker), theirs) &&
           memcmp(ours, theirs, count) == 0;
}

static bool is_same_real(const char *text, size_t length, const char *marker)
{
    float ours, theirs;
    return tc_parse_float(text, length, &ours) && tc_parse_float(marker, strlen(marker), &theirs) &&
           ours == theirs;
}

/* The cell's own, since a logger may write its marker otherwise than its readings. */
static char decimal_mark(tc_cell_kind kind, char of_column)
{
    const unsigned bit = 1U << kind;
    if (bit & (TC_KIND(EITHER_POINT) | TC_KIND(EITHER_COMMA)))
        return of_column == ',' ? ',' : '.';
    return bit & (TC_KIND(COMMA) | TC_KIND(COMMA_WHOLE)) ? ',' : '.';
}

bool tc_markers_match_number(const tc_markers *markers, tc_cell cell, tc_cell_kind kind,
                             char decimal, tc_type type)
{
    if (markers->number_count == 0 || (kind == TC_CELL_EITHER_COMMA && !decimal))
        return false;
    char text[TC_MAX_NUMBER_BYTES];
    const size_t length = tc_number_respell(cell, decimal_mark(kind, decimal), text);
    const bool is_exact = kind == TC_CELL_INTEGER || tc_type_of(type)->family == TC_FAMILY_DECIMAL;
    double value;
    if (!tc_parse_double(text, length, &value))
        return false;
    for (size_t i = 0; i < markers->number_count; i++) {
        const tc_number_marker *marker = &markers->numbers[i];
        const bool is_equal = value == marker->value || (isnan(value) && isnan(marker->value));
        if (is_equal ? !is_exact || has_same_digits(text, length, marker->text)
                     : type.id == TC_TYPE_REAL && is_same_real(text, length, marker->text))
            return true;
    }
    return false;
}
