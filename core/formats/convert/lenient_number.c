#include "formats/convert/lenient_number.h"

#include <strings.h>

#include "data/numeric/number.h"

typedef struct {
    const char *at, *end;
} reader;

/* The digits and marks before any exponent, such as 1,234.5. */
typedef struct {
    size_t digits;
    size_t marks;
    char first_mark, last_mark; /* '_' for those that can only part thousands */
    size_t last_run;            /* the digits after the last mark */
    bool has_leading_zero;
    bool starts_grouped; /* all before the last mark could be thousands */
} mantissa;

static bool take(reader *in, const char *text)
{
    const size_t length = strlen(text);
    if ((size_t)(in->end - in->at) < length || memcmp(in->at, text, length) != 0)
        return false;
    in->at += length;
    return true;
}

static size_t take_digits(reader *in)
{
    const char *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9')
        in->at++;
    return (size_t)(in->at - start);
}

static char take_mark(reader *in)
{
    if (in->at == in->end)
        return 0;
    if (*in->at == '.' || *in->at == ',' || *in->at == ' ')
        return *in->at++;
    /* Apostrophes, and the no-break space and its narrow form. */
    if (take(in, "'") || take(in, "\xe2\x80\x99") || take(in, "\xc2\xa0") ||
        take(in, "\xe2\x80\xaf"))
        return '_';
    return 0;
}

static bool take_mantissa(reader *in, mantissa *out)
{
    *out = (mantissa){.has_leading_zero = in->at < in->end && *in->at == '0'};
    size_t run = take_digits(in), run_before = 0;
    out->digits = run;
    out->starts_grouped = run >= 1 && run <= 3 && !out->has_leading_zero;
    for (char mark; (mark = take_mark(in)); out->marks++) {
        if (out->marks == 0)
            out->first_mark = mark;
        /* India parts all but the last thousand in twos. */
        else if (out->last_mark != out->first_mark || (run != 3 && (run != 2 || mark != ',')))
            return false;
        out->last_mark = mark;
        run_before = run;
        run = take_digits(in);
        out->digits += run;
    }
    out->last_run = run;
    return out->digits > 0 && (out->last_mark == out->first_mark || run_before == 3);
}

static tc_cell_kind integer_kind(tc_cell cell, const mantissa *number)
{
    if (number->has_leading_zero && number->digits > 1)
        return TC_CELL_DIGITS;
    if (number->digits <= 18)
        return TC_CELL_INTEGER;
    char plain[TC_MAX_NUMBER_BYTES];
    int64_t value;
    return tc_parse_int64(plain, tc_number_respell(cell, '.', plain), &value) ? TC_CELL_INTEGER
                                                                              : TC_CELL_DIGITS;
}

static tc_cell_kind marked_kind(const mantissa *number, bool has_exponent)
{
    const char mark = number->last_mark;
    const bool may_be_whole = number->starts_grouped && number->last_run == 3 && !has_exponent &&
                              mark == number->first_mark;
    if (mark == '_' || mark == ' ') /* 555 123 456 is more often a telephone's */
        return may_be_whole && mark == '_' && number->digits <= 18 ? TC_CELL_INTEGER : TC_CELL_WORD;
    if (may_be_whole && number->marks == 1)
        return mark == '.' ? TC_CELL_EITHER_POINT : TC_CELL_EITHER_COMMA;
    if (may_be_whole)
        return mark == '.' ? TC_CELL_COMMA_WHOLE : TC_CELL_POINT_WHOLE;
    if (number->marks > 1 && (mark == number->first_mark || !number->starts_grouped))
        return TC_CELL_WORD;
    if (mark == ',')
        return number->last_run > 0 ? TC_CELL_COMMA : TC_CELL_WORD;
    return TC_CELL_POINT;
}

static bool is_not_finite(const reader *in)
{
    const size_t length = (size_t)(in->end - in->at);
    return (length == 3 && !strncasecmp(in->at, "nan", length)) ||
           ((length == 3 || length == 8) && !strncasecmp(in->at, "infinity", length));
}

tc_cell_kind tc_number_kind(tc_cell cell)
{
    reader in = {cell.text, cell.text + cell.length};
    if (cell.length > TC_MAX_NUMBER_BYTES)
        return TC_CELL_WORD;
    (void)(take(&in, "-") || take(&in, "+") || take(&in, TC_MINUS_SIGN));
    if (in.at<in.end && * in.at> '9')
        return is_not_finite(&in) ? TC_CELL_FLOAT : TC_CELL_WORD;
    mantissa number;
    if (!take_mantissa(&in, &number))
        return TC_CELL_WORD;
    const bool has_exponent = take(&in, "e") || take(&in, "E");
    if (has_exponent) {
        (void)(take(&in, "-") || take(&in, "+"));
        if (take_digits(&in) == 0)
            return TC_CELL_WORD;
    }
    if (in.at != in.end)
        return TC_CELL_WORD;
    if (number.marks > 0)
        return marked_kind(&number, has_exponent);
    return has_exponent ? TC_CELL_FLOAT : integer_kind(cell, &number);
}

size_t tc_number_respell(tc_cell cell, char decimal, char out[TC_MAX_NUMBER_BYTES])
{
    reader in = {cell.text, cell.text + cell.length};
    size_t length = 0;
    if (take(&in, TC_MINUS_SIGN))
        out[length++] = '-';
    while (in.at < in.end) {
        const char mark = take_mark(&in);
        if (!mark)
            out[length++] = *in.at++;
        else if (mark == decimal)
            out[length++] = '.';
    }
    return length;
}
