/* Statements one at a time, as a server runs them: parsed once, with parameters, and with rows that
 * come from the client. */
#pragma once
#include "plan/parameter.h"
#include "session/session.h"
#include "sql/syntax.h"

/* Parsed SQL. It belongs to no session, and may be run any number of times. */
typedef struct {
    tc_arena arena;
    const char *sql;
    size_t length;
    const tc_statement *first; /* NULL if there is none */
} tc_script;

/* Copies the text. Release *out also after a failure. */
TC_MUST_CHECK tc_status tc_script_parse(tc_memory *memory, const char *sql, size_t length,
                                        tc_script *out, tc_error *err);
void tc_script_release(tc_script *script);

/* One step of decoding COPY's binary format. */
typedef struct {
    const tc_zone *zone;
    tc_value *values; /* one for each column, of its type; they borrow from the bytes or `arena` */
    tc_arena arena;
    size_t length; /* of the bytes that it used; 0 if more must come first */
    bool is_row;   /* else they were the header or the trailer */
} tc_binary_row;

/* The input of COPY FROM STDIN. Its methods are called on the session's thread. */
typedef struct {
    /* Called once before the first read, when the statement has proved sound. May be NULL. */
    tc_status (*begin)(void *self, const tc_schema *columns, bool is_binary, tc_error *err);
    /* Lends the next bytes until the following call; they may end anywhere. It waits at most
     * `wait_ms`, and *length is 0 if nothing came. Sets *has_ended with or after the last bytes.
     * Input that was cut short must be a failure. */
    tc_status (*read)(void *self, int wait_ms, const char **bytes, size_t *length, bool *has_ended,
                      tc_error *err);
    /* Decodes what the bytes begin with. If it fails with `is_row` set, the row has a bad value,
     * and may be skipped. May be NULL, and then FORMAT binary is refused. */
    tc_status (*decode)(void *self, const char *bytes, size_t length, tc_binary_row *row,
                        tc_error *err);
    void *self;
    /* CSV is read as a file is, with the reader's options: it begins with a header, whose names are
     * matched, and its separator is detected. Otherwise PostgreSQL's rules hold. */
    bool is_like_file;
    struct tc_ingestion *ingestion; /* in place of all the rest; see session/ingest/ingest.h */
} tc_copy_input;

typedef struct {
    const tc_parameter *parameters;
    size_t parameter_count;
    tc_result_handler handler; /* as in tc_session_run */
    void *self;
    const tc_copy_input *feed; /* NULL refuses COPY FROM STDIN */
    /* More statements may follow before tc_session_end_batch. Outside a transaction, all of them
     * then form an implicit one, which commits there. */
    bool is_batched;
} tc_session_request;

typedef enum {
    TC_ROWS_STAY,
    TC_ROWS_COME, /* into the database */
    TC_ROWS_GO,   /* to the client */
} tc_row_flow;

typedef struct {
    char command[32]; /* what was done, in PostgreSQL's words: "SELECT", "CREATE TABLE" */
    bool counts_rows;
    uint64_t rows; /* returned, inserted or copied */
    tc_row_flow flow;
} tc_outcome;

/* Runs one of the script's statements. Errors are as in tc_session_run. */
TC_MUST_CHECK tc_status tc_session_execute(tc_session *session, const tc_script *script,
                                           const tc_statement *statement,
                                           const tc_session_request *request, tc_outcome *outcome,
                                           tc_error *err);

/* As tc_session_run, with the request for every statement. */
TC_MUST_CHECK tc_status tc_session_run_request(tc_session *session, const char *sql, size_t length,
                                               const tc_session_request *request, tc_error *err);

TC_MUST_CHECK tc_status tc_session_end_batch(tc_session *session, tc_error *err);
/* Whether that has anything to commit, which a failure would roll back. */
bool tc_session_has_uncommitted_batch(const tc_session *session);

typedef struct {
    const tc_schema *columns;       /* NULL if the statement returns no rows */
    const tc_type *parameter_types; /* as given, else what their places ask for, else STRING */
} tc_description;

/* What running it would return, in `arena`. It changes nothing. Unless `knows_values`, only the
 * types of the request's parameters count. The types of a file's columns are still a guess. */
TC_MUST_CHECK tc_status tc_session_describe(tc_session *session, const tc_script *script,
                                            const tc_statement *statement,
                                            const tc_session_request *request, bool knows_values,
                                            tc_arena *arena, tc_description *out, tc_error *err);

typedef enum {
    TC_TRANSACTION_NONE, /* each statement commits by itself */
    TC_TRANSACTION_OPEN,
    TC_TRANSACTION_FAILED, /* it can only be rolled back */
} tc_transaction_state;

tc_transaction_state tc_session_transaction(const tc_session *session);
/* For an error that the session did not see. An implicit transaction is rolled back at once. */
void tc_session_fail_transaction(tc_session *session);

/* The time zone in which the client's times are spelled. */
const tc_zone *tc_session_zone(const tc_session *session);
