#include "functions/time/template.h"

#define PATTERN(text, kind, width)     \
    {                                  \
        text, TC_PATTERN_##kind, width \
    }

/* The first that fits is taken, in this case or in lower case. All that PostgreSQL knows are here,
 * so that none passes as text. */
static const struct {
    const char *text;
    tc_pattern_kind kind;
    int width;
} patterns[] = {
    PATTERN("A.D.", UNSUPPORTED, 0),
    PATTERN("A.M.", MERIDIEM, 4),
    PATTERN("AD", UNSUPPORTED, 0),
    PATTERN("AM", MERIDIEM, 2),
    PATTERN("B.C.", UNSUPPORTED, 0),
    PATTERN("BC", UNSUPPORTED, 0),
    PATTERN("CC", CENTURY, 2),
    PATTERN("DAY", DAY_NAME, 9),
    PATTERN("Day", DAY_NAME, 9),
    PATTERN("DDD", DAY_OF_YEAR, 3),
    PATTERN("DD", DAY, 2),
    PATTERN("DY", DAY_NAME, 3),
    PATTERN("Dy", DAY_NAME, 3),
    PATTERN("D", DAY_OF_WEEK, 1),
    PATTERN("FF1", FRACTION, 1),
    PATTERN("FF2", FRACTION, 2),
    PATTERN("FF3", FRACTION, 3),
    PATTERN("FF4", FRACTION, 4),
    PATTERN("FF5", FRACTION, 5),
    PATTERN("FF6", FRACTION, 6),
    PATTERN("FX", UNSUPPORTED, 0),
    PATTERN("HH24", HOUR, 2),
    PATTERN("HH12", HOUR_OF_12, 2),
    PATTERN("HH", HOUR_OF_12, 2),
    PATTERN("IDDD", ISO_DAY_OF_YEAR, 3),
    PATTERN("ID", ISO_DAY_OF_WEEK, 1),
    PATTERN("IW", ISO_WEEK, 2),
    PATTERN("IYYY", ISO_YEAR, 4),
    PATTERN("IYY", ISO_YEAR, 3),
    PATTERN("IY", ISO_YEAR, 2),
    PATTERN("I", ISO_YEAR, 1),
    PATTERN("J", JULIAN_DAY, 1),
    PATTERN("MI", MINUTE, 2),
    PATTERN("MM", MONTH, 2),
    PATTERN("MONTH", MONTH_NAME, 9),
    PATTERN("Month", MONTH_NAME, 9),
    PATTERN("MON", MONTH_NAME, 3),
    PATTERN("Mon", MONTH_NAME, 3),
    PATTERN("MS", FRACTION, 3),
    PATTERN("OF", OFFSET, 2),
    PATTERN("P.M.", MERIDIEM, 4),
    PATTERN("PM", MERIDIEM, 2),
    PATTERN("Q", QUARTER, 1),
    PATTERN("RM", UNSUPPORTED, 0),
    PATTERN("SP", UNSUPPORTED, 0),
    PATTERN("SSSSS", SECOND_OF_DAY, 1),
    PATTERN("SSSS", SECOND_OF_DAY, 1),
    PATTERN("SS", SECOND, 2),
    PATTERN("TM", UNSUPPORTED, 0),
    PATTERN("TZH", OFFSET_HOURS, 2),
    PATTERN("TZM", OFFSET_MINUTES, 2),
    PATTERN("TZ", ZONE, 0),
    PATTERN("US", FRACTION, 6),
    PATTERN("WW", WEEK, 2),
    PATTERN("W", WEEK_OF_MONTH, 1),
    PATTERN("Y,YYY", UNSUPPORTED, 0),
    PATTERN("YYYY", YEAR, 4),
    PATTERN("YYY", YEAR, 3),
    PATTERN("YY", YEAR, 2),
    PATTERN("Y", YEAR, 1),
};

static bool take_pattern(tc_scanner *in, const char *text)
{
    if ((tc_scanner_peek(in) | ' ') != (text[0] | ' '))
        return false;
    const size_t length = strlen(text);
    bool is_same = (size_t)(in->end - in->at) >= length, is_lower = is_same;
    for (size_t i = 0; i < length && (is_same || is_lower); i++) {
        is_same &= in->at[i] == text[i];
        is_lower &= in->at[i] == (text[i] | ' ');
    }
    in->at += is_same || is_lower ? length : 0;
    return is_same || is_lower;
}

bool tc_template_next(tc_template *self, tc_pattern *out)
{
    tc_scanner *in = &self->in;
    for (*out = (tc_pattern){0};;) {
        out->is_unpadded = !self->is_quoted && take_pattern(in, "FM");
        if (!tc_scanner_take(in, '"'))
            break;
        self->is_quoted = !self->is_quoted;
    }
    if (in->at == in->end)
        return false;
    const char *start = in->at;
    for (size_t i = 0; !self->is_quoted && i < TC_COUNT(patterns); i++) {
        if (!take_pattern(in, patterns[i].text))
            continue;
        out->kind = patterns[i].kind;
        out->width = patterns[i].width;
        out->text = (tc_string_view){start, (size_t)(in->at - start)};
        if (take_pattern(in, "TH"))
            out->ordinal = in->at[-2];
        return true;
    }
    in->at += *in->at == '\\' && in->at + 1 < in->end && (self->is_quoted || in->at[1] == '"');
    out->text = (tc_string_view){in->at++, 1};
    return true;
}

tc_status tc_fail_pattern(const tc_call *call, const tc_pattern *pattern, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "the pattern %.*s is not supported in %s", (int)pattern->text.length,
                    pattern->text.bytes, call->expr->function->name);
    tc_error_hint(err, "%s",
                  pattern->kind == TC_PATTERN_ZONE ? "TZH:TZM stands for the offset from UTC"
                                                   : "put plain text in double quotes");
    return TC_ERR_DATA;
}
