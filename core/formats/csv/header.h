/* Tells a header from the titles above it and from the rows below it. */
#pragma once
#include "formats/csv/sniffer.h"

typedef struct {
    size_t line;    /* the table's first; the number of sniffed lines if there is no table */
    bool is_header; /* else it is a row */
    size_t titles;  /* the lines above it that are not comments */
} tc_heading;

TC_MUST_CHECK tc_status tc_heading_find(const tc_sniffer *sniffer, const tc_read_options *options,
                                        tc_heading *out, tc_error *err);
