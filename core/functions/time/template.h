/* PostgreSQL's templates for times, such as 'YYYY-MM-DD HH24:MI', split into their parts. */
#pragma once
#include "base/text/scanner.h"
#include "functions/rowwise.h"

typedef enum {
    TC_PATTERN_TEXT, /* one byte that stands for itself */
    TC_PATTERN_UNSUPPORTED,
    TC_PATTERN_MONTH_NAME,
    TC_PATTERN_DAY_NAME,
    TC_PATTERN_MERIDIEM,
    TC_PATTERN_ZONE,
    TC_PATTERN_OFFSET,
    TC_PATTERN_OFFSET_HOURS,
    /* The rest are numbers. */
    TC_PATTERN_OFFSET_MINUTES,
    TC_PATTERN_YEAR,
    TC_PATTERN_MONTH,
    TC_PATTERN_DAY,
    TC_PATTERN_DAY_OF_YEAR,
    TC_PATTERN_HOUR,
    TC_PATTERN_HOUR_OF_12,
    TC_PATTERN_MINUTE,
    TC_PATTERN_SECOND,
    TC_PATTERN_FRACTION,
    /* These are only written. */
    TC_PATTERN_SECOND_OF_DAY,
    TC_PATTERN_DAY_OF_WEEK,
    TC_PATTERN_WEEK_OF_MONTH,
    TC_PATTERN_WEEK,
    TC_PATTERN_QUARTER,
    TC_PATTERN_CENTURY,
    TC_PATTERN_JULIAN_DAY,
    TC_PATTERN_ISO_YEAR,
    TC_PATTERN_ISO_WEEK,
    TC_PATTERN_ISO_DAY_OF_WEEK,
    TC_PATTERN_ISO_DAY_OF_YEAR,
    TC_PATTERN_COUNT,
} tc_pattern_kind;

typedef struct {
    tc_pattern_kind kind;
    tc_string_view text; /* as written, without FM and TH */
    int width;           /* in digits or letters */
    bool is_unpadded;    /* after FM */
    char ordinal;        /* 'T' before TH, 't' before th; else 0 */
} tc_pattern;

typedef struct {
    tc_scanner in;
    bool is_quoted;
} tc_template;

/* False at the end. */
bool tc_template_next(tc_template *self, tc_pattern *out);
tc_status tc_fail_pattern(const tc_call *call, const tc_pattern *pattern, tc_error *err);
