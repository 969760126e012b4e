/* Stores the points that monitoring agents send, and makes the tables and columns that they need.
 */
#pragma once
#include "formats/point.h"
#include "session/attempt.h"

/* What points can make. */
#define TC_INGEST_MOST_TABLES 4096
#define TC_INGEST_MOST_COLUMNS 1000
#define TC_INGEST_MOST_TAGS 100
#define TC_INGEST_LONGEST_NAME 255
/* In one message: its points, each times the columns of its table. */
#define TC_INGEST_MOST_CELLS ((size_t)1 << 24)

typedef struct {
    uint64_t stored, refused; /* points */
    tc_error refusal;         /* the first */
    uint64_t refused_at;      /* where that lies, in the reader's unit */
} tc_ingest_outcome;

typedef struct tc_ingestion {
    tc_point_reader *reader;
    bool is_all_or_none; /* one bad point keeps the others from being stored */
    tc_ingest_outcome outcome;
} tc_ingestion;

/* Stores the good points in one commit, and counts the others. After a failure no point is stored,
 * but tables and columns may have been made. The session must not be in a transaction. */
TC_MUST_CHECK tc_status tc_session_ingest(tc_session *session, tc_ingestion *ingestion,
                                          tc_error *err);

/* For the statement that the function above runs. */
TC_MUST_CHECK tc_status tc_run_ingest(tc_statement_attempt *run, tc_ingestion *ingestion,
                                      tc_error *err);
