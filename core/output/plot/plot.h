/* Drawing a result as a line chart. */
#pragma once
#include "data/rows.h"

#define TC_PLOT_MOST_LINES 5000
#define TC_PLOT_MOST_PANELS 24

typedef enum {
    TC_PICTURE_PNG,
    TC_PICTURE_SVG,
} tc_picture_format;

/* A column of numbers, and the column that holds their times. */
typedef struct {
    uint32_t time, value;
    const char *label;
} tc_plot_column;

typedef struct {
    const char *title, *subtitle, *time_name;
    /* At least one. All their times have one type: a time type or a number. */
    const tc_plot_column *columns;
    size_t column_count;
    /* Each combination of these has its own lines. */
    const uint32_t *keys;
    size_t key_count;
    /* In the long layout, the last key names what the one column measures. */
    bool is_long;
    /* A row with a time and no value at all breaks its lines... */
    bool has_gaps;
    /* ...if this is 0, or if the row comes this many units of time after the one before. */
    int64_t gap;
    /* Lines also break at distances that are long for them, and at runs of NULLs. */
    bool finds_gaps;
    /* Such a gap is longer than M4's windows. One of these gives them, or both are 0. */
    int64_t window_count, window_length;
    /* If the times are numbers that count from the epoch, the nanoseconds in one; else 0. */
    int64_t epoch_unit;
} tc_plot_spec;

/* By the extension; false if it is neither. */
bool tc_picture_format_of_path(const char *path, tc_picture_format *out);

/* The rows may come in any order. */
TC_MUST_CHECK tc_status tc_plot(tc_context *context, const tc_rows *rows, const tc_plot_spec *spec,
                                tc_picture_format format, const tc_file *file, tc_error *err);
