/* SIMD conversion of up to 64 cells of one column, for those in their plainest form.
 *
 * A set of cells is a word with a bit for each. A cell that a function does not convert may still
 * be valid, and its place in the output is undefined. */
#pragma once
#include "formats/convert/fast_time.h"

#define TC_RUN_CELLS 64

typedef struct {
    /* Cell i lies between text[marks[i * stride]] and text[marks[i * stride + 1]]. Its length may
     * be a little below zero. */
    const char *text;
    const uint32_t *marks;
    size_t stride, count;
    void *out;
} tc_cell_run;

#ifdef __x86_64__
/* These need AVX2, and return the set of cells that they converted. */
uint64_t tc_run_doubles_avx2(const tc_cell_run *run, char decimal);
uint64_t tc_run_integers_avx2(const tc_cell_run *run);
uint64_t tc_run_times_avx2(const tc_cell_run *run, const tc_time_shape *shape);
/* For ASCII text in which no quote is doubled. */
uint64_t tc_run_strings_avx2(const tc_cell_run *run);
/* Writes two marks for each cell that leave out a space before it, a CR after it and quotes around
 * it. Returns how many of the first cells it did. */
size_t tc_run_trim_avx2(const tc_cell_run *run, uint32_t *out);
#endif
