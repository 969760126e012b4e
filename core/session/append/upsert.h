/* Adds rows to a table that may have their keys already. */
#pragma once
#include "session/attempt.h"

typedef enum {
    TC_ON_CONFLICT_FAIL,
    TC_ON_CONFLICT_NOTHING,
    TC_ON_CONFLICT_UPDATE,  /* as the statement's DO UPDATE says */
    TC_ON_CONFLICT_REPLACE, /* the given columns; of several rows with one key, the last counts */
    TC_ON_CONFLICT_MERGE,   /* as REPLACE, but a NULL leaves the stored value */
} tc_on_conflict;

typedef struct {
    tc_on_conflict action;
    uint64_t table;
    const tc_shared_definition *definition; /* that the rows were made for */
    const uint32_t *given;                  /* columns; NULL for all */
    size_t given_count;
    /* For MERGE: what a NULL in a new row stands for, in each column. A value without a type is
     * none. May be NULL. */
    const tc_value *defaults;
} tc_upsert;

/* A long string stays borrowed. */
void tc_fill_if_null(const tc_vector *column, size_t row, const tc_value *value);

/* Checks the statement's choice against the table, before there are rows. */
TC_MUST_CHECK tc_status tc_upsert_bind(tc_statement_attempt *run, const tc_upsert *upsert,
                                       tc_error *err);
/* Commits the rows of a sealed spool, which stays the caller's. Sets the attempt's count of rows,
 * and computes RETURNING. The statement's snapshot may be gone afterwards. */
TC_MUST_CHECK tc_status tc_upsert_rows(tc_statement_attempt *run, const tc_upsert *upsert,
                                       tc_spool *rows, tc_error *err);
