/* The body of the answer to a query: each result in turn, as CSV or inside one JSON object. */
#pragma once
#include "output/writer.h"
#include "session/request.h"

typedef struct {
    const tc_file *file;
    bool is_csv;
    tc_write_options writing;
    uint64_t max_rows; /* of each result */
    size_t results;    /* so far */
    uint64_t rows;
    const tc_zone *zone;
    bool tells_outcomes;
    tc_buffer outcomes; /* the elements of their JSON array */
} tc_answer;

/* A tc_result_handler. */
TC_MUST_CHECK tc_status tc_answer_add(void *answer, const tc_result *result, tc_error *err);
/* For a statement that has succeeded. A lack of memory shows in tc_answer_end. */
void tc_answer_add_outcome(tc_answer *answer, const tc_script *script,
                           const tc_statement *statement, const tc_outcome *outcome,
                           bool is_in_transaction);
/* Appends them as a further member of a JSON object, if they were asked for and are whole. */
void tc_answer_print_outcomes(const tc_answer *answer, tc_buffer *out);
/* Only once everything has succeeded: until then the JSON is not whole. */
TC_MUST_CHECK tc_status tc_answer_end(const tc_answer *answer, tc_memory *memory, tc_error *err);
