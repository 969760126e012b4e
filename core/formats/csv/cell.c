#include "formats/csv/cell.h"

#include <strings.h>

#include "base/text/utf8.h"
#include "formats/convert/lenient_number.h"
#include "formats/convert/lenient_time.h"
#include "formats/csv/syntax.h"
#include "formats/infer/markers.h"

#define SHOWN_BYTES 60

static const char *const usual_markers[] = {"NA", "N/A", "#N/A", "NULL"};
static const char *const unknown_words[] = {"unknown", "unavailable"};

tc_cell tc_cell_trim(tc_cell cell)
{
    while (cell.length > 0 && tc_csv_is_blank(cell.text[cell.length - 1]))
        cell.length--;
    for (; cell.length > 0 && tc_csv_is_blank(cell.text[0]); cell.length--)
        cell.text++;
    return cell;
}

tc_cell tc_cell_from(const char *bytes, size_t length)
{
    size_t spaces = 0;
    while (spaces < length && bytes[spaces] == ' ')
        spaces++;
    const tc_cell cell = tc_cell_trim((tc_cell){bytes + spaces, length - spaces, false});
    if (cell.length >= 2 && bytes[spaces] == '"' && cell.text[cell.length - 1] == '"')
        return (tc_cell){cell.text + 1, cell.length - 2, true};
    return cell;
}

size_t tc_cell_unescape(tc_cell cell, char *out)
{
    size_t length = 0;
    for (size_t at = 0; at < cell.length; at++) {
        out[length++] = cell.text[at];
        at += cell.is_quoted && cell.text[at] == '"';
    }
    return length;
}

int tc_cell_shown(tc_cell cell)
{
    return (int)tc_utf8_prefix(cell.text, cell.length, SHOWN_BYTES);
}

static bool spells(tc_cell cell, const char *word)
{
    return (cell.text[0] | 0x20) == (word[0] | 0x20) && strlen(word) == cell.length &&
           !strncasecmp(cell.text, word, cell.length);
}

bool tc_cell_is_missing(tc_cell cell, const tc_markers *markers)
{
    if (cell.length == 0)
        return true;
    for (size_t i = 0; i < TC_COUNT(usual_markers); i++)
        if (spells(cell, usual_markers[i]))
            return true;
    for (size_t i = 0; i < markers->words.count; i++)
        if (spells(cell, markers->words.items[i]))
            return true;
    return false;
}

bool tc_cell_is_unknown(tc_cell cell)
{
    return cell.length > 0 && (spells(cell, unknown_words[0]) || spells(cell, unknown_words[1]));
}

tc_cell_kind tc_cell_classify(tc_cell cell, const tc_markers *markers, tc_lenient_time *time)
{
    if (tc_cell_is_missing(cell, markers))
        return cell.length == 0 ? TC_CELL_EMPTY : TC_CELL_MARKER;
    const tc_cell_kind number = tc_number_kind(cell);
    if (number == TC_CELL_DIGITS) /* 007 may be a name, and is then not 7 */
        return number;
    if (number != TC_CELL_WORD)
        return tc_markers_match_number(markers, cell, number, 0, TC_TYPE(DOUBLE)) ? TC_CELL_MARKER
                                                                                  : number;
    if (tc_lenient_time_parse(cell, time))
        return TC_CELL_TIME;
    if (tc_lenient_clock_parse(cell, time))
        return TC_CELL_CLOCK;
    return spells(cell, "true") || spells(cell, "false") ? TC_CELL_BOOLEAN : TC_CELL_WORD;
}

bool tc_markers_look_like_values(const tc_markers *markers)
{
    for (size_t i = 0; i < markers->words.count; i++)
        if (strpbrk(markers->words.items[i], "0123456789"))
            return true;
    return false;
}

static void doubt(tc_word_filter *filter, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t head = 0;
        memcpy(&head, words[i], strnlen(words[i], sizeof head));
        filter->is_doubtful[tc_word_filter_slot(head)] = true;
    }
}

void tc_word_filter_init(tc_word_filter *filter, const tc_markers *markers)
{
    static const char *const others[] = {"true", "false", "nan", "inf", TC_MINUS_SIGN};
    memset(filter, 0, sizeof *filter);
    doubt(filter, others, TC_COUNT(others));
    doubt(filter, usual_markers, TC_COUNT(usual_markers));
    doubt(filter, unknown_words, TC_COUNT(unknown_words));
    doubt(filter, markers->words.items, markers->words.count);
    doubt(filter, tc_month_names, TC_COUNT(tc_month_names));
    doubt(filter, tc_weekday_names, TC_COUNT(tc_weekday_names));
}
