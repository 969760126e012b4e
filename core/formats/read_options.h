/* The options of read_csv and read_json. */
#pragma once
#include "data/value.h"

#define TC_MAX_TIME_FORMAT_BYTES 100

/* In dates that are all digits and do not begin with a four-digit year. */
typedef enum {
    TC_ORDER_DMY,
    TC_ORDER_MDY,
    TC_ORDER_YMD,
    TC_ORDER_UNKNOWN,
} tc_date_order;

typedef struct {
    size_t count;
    const char **items;
} tc_word_list;

typedef struct {
    const char *text; /* as SQL spells it, a whole number without a point or an exponent */
    double value;
} tc_number_marker;

/* The spellings of NULL that `na` adds to the usual ones. */
typedef struct {
    tc_word_list words;
    /* Those of the words that are numbers; see formats/infer/markers.h. Zero is there with both
     * signs. */
    size_t number_count;
    tc_number_marker *numbers;
    bool has_comma_between_digits; /* which may have been meant as a decimal mark */
} tc_markers;

typedef struct {
    char separator, decimal; /* 0: as the file shows */
    bool splits_at_blanks;   /* runs of them, in place of a separator */
    bool knows_header, has_header;
    bool knows_skip;
    uint64_t skip;
    tc_markers na;
    tc_date_order date_order;
    const char *time_format; /* for strptime; may be NULL */
    const char *encoding;    /* NULL: UTF-8 */
    int64_t precision;       /* of line protocol, as tc_line_precision_find gives it */
    tc_word_list text_columns;
    bool all_text, pad_rows, keep_empty_rows, skip_bad_rows, skip_footer;
    bool filename, union_by_name;
    bool knows_folder_keys, has_folder_keys; /* see formats/paths */
    bool declares_text; /* no option: the table has a column that is declared as text */
} tc_read_options;

/* Texts are copied to `arena`. */
TC_MUST_CHECK tc_status tc_read_options_parse(const tc_option *options, size_t count,
                                              tc_arena *arena, tc_read_options *out, tc_error *err);
