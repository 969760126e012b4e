/* An index that a predicate of two arguments supplies, so that a join on it need not try every
 * pair of rows. One argument is computed for the rows of the build side, and indexed; the
 * other is computed for each row that passes by, and looked up. */
#pragma once
#include "functions/function.h"

typedef struct tc_candidate_index tc_candidate_index;
typedef struct tc_candidate_probe tc_candidate_probe;

/* First member of every concrete probe: what one thread needs to search an index. */
struct tc_candidate_probe {
    /* The distinct indexed rows that may make the predicate true with values[row], which is not
     * NULL. They come in any order, and are lent until the following call. */
    tc_status (*find)(tc_candidate_probe *probe, const tc_vector *values, size_t row,
                      const uint32_t **found, size_t *count, tc_error *err);
    void (*destroy)(tc_candidate_probe *probe);
};

/* First member of every concrete index. */
struct tc_candidate_index {
    /* Thread-safe. Caller owns *out, and destroys it before the index. */
    tc_status (*open_probe)(tc_candidate_index *index, tc_candidate_probe **out, tc_error *err);
    void (*destroy)(tc_candidate_index *index);
    /* The predicate is true for every row that is found, so the join does not compute it again. */
    bool is_exact;
};

struct tc_candidate_request {
    const tc_context *context;
    int variant;       /* the function's */
    unsigned argument; /* which of the two is indexed: 0 or 1 */
    /* A NULL matches nothing. The vector and what it borrows outlive the index. */
    const tc_vector *values;
    size_t rows; /* may be 0, or far above TC_BATCH_ROWS */
};
