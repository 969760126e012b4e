/* The statements that create and drop views and functions. */
#include <strings.h>

#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "session/commands/streams.h"

/* The built-in functions of the first release. This list never grows: scripts may already define
 * the name of any later one, and the declared function then comes first. */
static bool is_reserved(const char *name)
{
    /* clang-format off */
    static const char *const names[] = {
        "abs", "acos", "approx_count_distinct", "array_agg", "array_length", "asin", "atan",
        "atan2", "avg", "bool_and", "bool_or", "btrim", "cardinality", "cbrt", "ceil", "ceiling",
        "char_length", "coalesce", "combine", "cos", "count", "date", "date_bin", "date_part",
        "date_trunc", "degrees", "epoch_ms", "epoch_ns", "epoch_us", "exp", "first", "floor",
        "generate_series", "geohash_cover", "greatest", "grouping", "hll_add", "hll_add_agg",
        "hll_cardinality", "hll_empty", "hll_union", "hll_union_agg", "jsonb_each", "last", "least",
        "left", "length", "ln", "log", "log10", "lower", "lpad", "ltrim", "lttb", "m4", "make_date",
        "make_timestamp", "make_timestamp_ns", "max", "min", "mod", "most_recent", "now", "nullif",
        "octet_length", "output_of", "pi", "pow", "power", "radians", "repeat", "replace",
        "reverse", "right", "round", "rpad", "rtrim", "sign", "sin", "split_part", "sqrt",
        "st_asbinary", "st_asgeojson", "st_astext", "st_contains", "st_coveredby", "st_covers",
        "st_distance", "st_distancesphere", "st_dwithin", "st_geohash", "st_geometrytype",
        "st_geomfromgeohash", "st_geomfromgeojson", "st_geomfromtext", "st_geomfromwkb",
        "st_intersects", "st_isvalid", "st_makeenvelope", "st_makepoint", "st_point",
        "st_pointfromgeohash", "st_setsrid", "st_within", "st_x", "st_xmax", "st_xmin", "st_y",
        "st_ymax", "st_ymin", "starts_with", "stddev", "stddev_pop", "stddev_samp", "strpos",
        "substr", "sum", "tan", "time_bucket", "timezone", "to_timestamp", "trunc", "unnest",
        "upper", "var_pop", "var_samp", "variance", "width_bucket"};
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
    if (kind == TC_DECLARED_FUNCTION && is_reserved(name->text))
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
