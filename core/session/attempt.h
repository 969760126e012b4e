/* One attempt at running a statement, and the commands that run in one. A statement is tried
 * again if its files' types were guessed wrong. */
#pragma once
#include "plan/physical/subquery.h"
#include "session/catalog/tables.h"
#include "session/request.h"

typedef struct {
    tc_tables *tables;
    tc_context *context;
    tc_engine *engine;
    const tc_statement *statement;
    tc_binder binder;
    tc_result_handler handler;
    void *handler_self;
    bool doubts_types;         /* it failed, perhaps because of guessed column types */
    const tc_copy_input *feed; /* may be NULL */
    uint64_t row_count;        /* for the client; whoever returns or commits rows sets it */
    tc_spool *returned;        /* owned; the rows of RETURNING, until they are sent */
} tc_statement_attempt;

/* The attempt must not move afterwards. Its binder allocates in `arena`. */
void tc_statement_attempt_start(tc_statement_attempt *run, tc_tables *tables,
                                const tc_catalog *catalog, const tc_statement *statement,
                                const tc_session_request *request, tc_arena *arena, tc_error *err);

/* Binds something into a plan. `bind` may be called twice, and gives NULL on failure. */
typedef struct {
    const tc_plan *(*bind)(const void *self, tc_binder *binder);
    const void *self;
} tc_bind_callback;

tc_bind_callback tc_bind_callback_of(const tc_syntax *relation);

/* These two give a plan before pushdown, whose uncorrelated subqueries have run. */
TC_MUST_CHECK tc_status tc_statement_attempt_bind(tc_statement_attempt *run,
                                                  const tc_syntax *relation, const tc_plan **out,
                                                  tc_error *err);
TC_MUST_CHECK tc_status tc_statement_attempt_bind_with(tc_statement_attempt *run,
                                                       tc_bind_callback callback,
                                                       const tc_plan **out, tc_error *err);
/* The same, but `runner` runs the subqueries. */
TC_MUST_CHECK tc_status tc_statement_attempt_bind_with_runner(tc_statement_attempt *run,
                                                              tc_bind_callback callback,
                                                              const tc_subquery_runner *runner,
                                                              const tc_plan **out, tc_error *err);
/* For a plan that is only described. Runs no subquery, unless binding fails without their values: a
 * DECIMAL's type depends on the places that it is rounded to, for one. */
TC_MUST_CHECK tc_status tc_statement_attempt_bind_only(tc_statement_attempt *run,
                                                       tc_bind_callback callback,
                                                       const tc_plan **out, tc_error *err);
/* Replaces *plan by the one to run. */
TC_MUST_CHECK tc_status tc_statement_attempt_push_down(const tc_statement_attempt *run,
                                                       const tc_plan **plan, tc_error *err);
/* Runs a plan wherever the session's plans run. Caller owns *out. */
TC_MUST_CHECK tc_status tc_statement_attempt_execute(tc_statement_attempt *run, const tc_plan *plan,
                                                     tc_spool **out, tc_error *err);
/* Copies the result of a subquery into the binder's arena. Takes the spool. */
TC_MUST_CHECK tc_status tc_statement_attempt_keep_rows(const tc_statement_attempt *run,
                                                       tc_spool *spool, tc_batch *out,
                                                       tc_error *err);
/* Call with the status of a plan that was run without tc_statement_attempt_execute, to set
 * `doubts_types`. Returns `status`. */
tc_status tc_statement_attempt_note(tc_statement_attempt *run, tc_status status,
                                    const tc_error *err);

/* The stored table that the statement names. */
TC_MUST_CHECK tc_status tc_statement_attempt_find_stored(tc_statement_attempt *run,
                                                         const tc_stored_table **out,
                                                         tc_error *err);
TC_MUST_CHECK tc_status tc_statement_attempt_find_named(tc_statement_attempt *run,
                                                        const tc_syntax *name,
                                                        const tc_stored_table **out, tc_error *err);
/* The error for a name that should be a stored table's, and is not. */
tc_status tc_statement_attempt_refuse_name(tc_statement_attempt *run, const tc_syntax *name,
                                           tc_error *err);
/* For a CREATE: sets *is_free if no table has the name. A taken name is an error without IF NOT
 * EXISTS. */
TC_MUST_CHECK tc_status tc_statement_attempt_claim_name(tc_statement_attempt *run, bool *is_free,
                                                        tc_error *err);

/* Hands rows to the client as the statement's result. */
TC_MUST_CHECK tc_status tc_statement_attempt_return(tc_statement_attempt *run,
                                                    const tc_schema *schema, const tc_batch *rows,
                                                    tc_error *err);

/* commands/insert.c */
TC_MUST_CHECK tc_status tc_run_create_table(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_insert(tc_statement_attempt *run, tc_error *err);
/* Sets *out to the columns of RETURNING, if it has any. */
TC_MUST_CHECK tc_status tc_describe_insert(tc_statement_attempt *run, const tc_schema **out,
                                           tc_error *err);

/* copy/copy.c */
TC_MUST_CHECK tc_status tc_run_copy_from(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_copy_to(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_copy_out(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_copy_in(tc_statement_attempt *run, tc_error *err);

/* commands/maintenance.c */
TC_MUST_CHECK tc_status tc_run_drop_table(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_drop_partitions(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_optimize_table(tc_statement_attempt *run, tc_error *err);
extern const tc_schema tc_check_table_schema;
TC_MUST_CHECK tc_status tc_run_check_table(tc_statement_attempt *run, tc_error *err);

/* commands/declare.c */
TC_MUST_CHECK tc_status tc_run_declare(tc_statement_attempt *run, tc_declaration_kind kind,
                                       tc_error *err);
TC_MUST_CHECK tc_status tc_run_undeclare(tc_statement_attempt *run, tc_declaration_kind kind,
                                         tc_error *err);
