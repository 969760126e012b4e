/* The statements that create and drop views and functions. */
#include <strings.h>

#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "session/commands/streams.h"

static bool is_built_in(const tc_statement_attempt *run, const char *name)
{
    static const char *const forms[] = {"coalesce", "nullif",  "date",
                                        "grouping", "combine", "output_of"};
    const tc_function *function;
    tc_error unknown;
    for (size_t i = 0; i < TC_COUNT(forms); i++)
        if (strcasecmp(name, forms[i]) == 0)
            return true;
    return tc_function_find(name, &function, &unknown) == TC_OK || tc_aggregate_find(name) ||
           tc_srf_find(name) ||
           tc_table_function_signature_find(run->binder.catalog->functions, name);
}

/* Built-in functions that came after the first release leave their names free, since scripts may
 * define them. The declared function then comes first. */
static bool may_be_hidden(const char *name)
{
    /* clang-format off */
    static const char *const names[] = {
        "approx_percentile", "arg_max", "arg_min", "array_to_string", "average", "corr",
        "counter_agg", "covar_pop", "covar_samp", "date_from_digits", "date_from_spreadsheet",
        "delta", "integral", "isfinite", "isinf", "isnan", "median", "mode", "num_resets",
        "percentile_agg", "percentile_cont", "percentile_disc", "rate", "regexp_count",
        "regexp_like", "regexp_match", "regexp_replace", "regexp_substr", "regr_avgx", "regr_avgy",
        "regr_count", "regr_intercept", "regr_r2", "regr_slope", "regr_sxx", "regr_sxy", "regr_syy",
        "rollup", "rounded", "statement_timestamp", "time_weight_linear", "time_weight_locf",
        "timestamp_from_digits", "timestamp_from_spreadsheet", "to_char", "to_date"};
    /* clang-format on */
    for (size_t i = 0; i < TC_COUNT(names); i++)
        if (strcasecmp(name, names[i]) == 0)
            return true;
    return false;
}

static tc_status check_name(tc_statement_attempt *run, tc_declaration_kind kind,
                            const tc_declaration *old, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    bool is_free;
    if (old && !run->statement->replaces) {
        (void)tc_refuse_as(
            &run->binder, name,
            kind == TC_DECLARED_VIEW ? TC_SQLSTATE_DUPLICATE_TABLE : TC_SQLSTATE_DUPLICATE_FUNCTION,
            "%s \"%s\" already exists", kind == TC_DECLARED_VIEW ? "view" : "function", name->text);
        tc_error_hint(err, "CREATE OR REPLACE gives it a new meaning");
        return TC_ERR_QUERY;
    }
    if (kind == TC_DECLARED_FUNCTION && is_built_in(run, name->text) && !may_be_hidden(name->text))
        return tc_refuse_status_as(&run->binder, name, TC_SQLSTATE_DUPLICATE_FUNCTION,
                                   "\"%s\" is a built-in function", name->text);
    return kind == TC_DECLARED_VIEW && !old ? tc_statement_attempt_claim_name(run, &is_free, err)
                                            : TC_OK;
}

tc_status tc_run_declare(tc_statement_attempt *run, tc_declaration_kind kind, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const tc_declaration *old = tc_bind_find_declared(&run->binder, kind, statement->subject->text);
    TC_TRY(check_name(run, kind, old, err));
    tc_status status = tc_bind_check_declared(&run->binder, kind, statement);
    if (status != TC_OK && kind == TC_DECLARED_VIEW && run->tables->store.read_snapshot.met_stream)
        return tc_run_create_live(run, err);
    run->doubts_types |= status == TC_ERR_QUERY && run->binder.blames_types;
    TC_TRY(status);

    tc_write_txn *txn;
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    if (old)
        status = tc_write_txn_undeclare(txn, old, err);
    if (status == TC_OK)
        status = tc_write_txn_declare(
            txn, &(tc_declaration){kind, statement->subject->text, .sql = statement->sql}, err);
    return tc_store_end_write(&run->tables->store, txn, NULL, status, err);
}

tc_status tc_run_undeclare(tc_statement_attempt *run, tc_declaration_kind kind, tc_error *err)
{
    const tc_syntax *name = run->statement->subject;
    const tc_declaration *old = tc_bind_find_declared(&run->binder, kind, name->text);
    if (!old && run->statement->is_conditional)
        return TC_OK;
    if (!old)
        return tc_refuse_status_as(&run->binder, name,
                                   kind == TC_DECLARED_VIEW ? TC_SQLSTATE_UNDEFINED_TABLE
                                                            : TC_SQLSTATE_UNDEFINED_FUNCTION,
                                   "there is no %s \"%s\" to drop",
                                   kind == TC_DECLARED_VIEW ? "view" : "function", name->text);
    tc_write_txn *txn;
    TC_TRY(tc_store_begin_write(&run->tables->store, &txn, err));
    return tc_statement_attempt_end_drop(run, txn, tc_write_txn_undeclare(txn, old, err), err);
}
