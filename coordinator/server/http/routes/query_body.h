/* The body of the answer to a query: each result in turn, as CSV or inside one JSON object. */
#pragma once
#include "output/writer.h"
#include "session/session.h"

typedef struct {
    const tc_file *file;
    bool is_csv;
    tc_write_options writing;
    uint64_t max_rows; /* of each result */
    size_t results;    /* so far */
    uint64_t rows;
    const tc_zone *zone;
} tc_answer;

/* A tc_result_handler. */
TC_MUST_CHECK tc_status tc_answer_add(void *answer, const tc_result *result, tc_error *err);
/* Only once everything has succeeded: until then the JSON is not whole. */
TC_MUST_CHECK tc_status tc_answer_end(const tc_answer *answer, tc_memory *memory, tc_error *err);
