/* Tells a header from the preamble above it, and from the units and the rows below it. */
#pragma once
#include "formats/csv/row_pattern.h"

/* These are numbers of sniffed lines. */
typedef struct {
    size_t line;    /* the table's first; the number of sniffed lines if there is no table */
    bool is_header; /* else it is a row */
    size_t units;   /* 0 if no line has them */
    size_t rows;    /* the first that is read as a row */
} tc_heading;

TC_MUST_CHECK tc_status tc_heading_find(const tc_sniffer *sniffer, const tc_row_pattern *pattern,
                                        tc_heading *out, tc_error *err);
