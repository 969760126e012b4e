/* Finds the delimiters that lie outside quotes, 64 bytes at a time. */
#pragma once
#include "base/isa.h"
#include "formats/csv/syntax.h"

/* The room that `marks` needs beyond the number asked for. */
#define TC_INDEX_SLACK 96

typedef struct {
    size_t count;    /* of marks */
    size_t newlines; /* among them */
    size_t flaw;     /* the offset of text that follows a closing quote; else SIZE_MAX */
    bool has_quotes, has_doubled_quotes, is_ascii;
} tc_csv_index;

/* Writes the delimiters' offsets to `marks`, stopping soon after `wanted` of them or a flaw.
 * text[begin - 1] and text[end - 1] are newlines, the former outside quotes, and 64 readable bytes
 * follow the text. */
tc_csv_index tc_csv_index_text(tc_isa isa, tc_dialect dialect, const char *text, size_t begin,
                               size_t end, uint32_t *marks, size_t wanted);
