#include "coordinator/server/pg/sqlstate.h"

#include <fnmatch.h>

/* The status gives the class, and the wording the code within it. The first match counts. */
static const struct {
    tc_status status;
    const char *wording, *code;
} codes[] = {
    {TC_ERR_USAGE, "*", "08P01"},
    {TC_ERR_SYNTAX, "*not valid UTF-8", "22021"},
    {TC_ERR_SYNTAX, "*", "42601"},

    {TC_ERR_QUERY, "unknown table function *", "42883"},
    {TC_ERR_QUERY, "unknown table *", "42P01"},
    {TC_ERR_QUERY, "unknown column *", "42703"},
    {TC_ERR_QUERY, "unknown setting *", "42704"},
    {TC_ERR_QUERY, "unknown type *", "42704"},
    {TC_ERR_QUERY, "unknown time zone *", "22023"},
    {TC_ERR_QUERY, "no function *", "42883"},
    {TC_ERR_QUERY, "* does not take *", "42883"},
    {TC_ERR_QUERY, "there is no function *", "42883"},
    {TC_ERR_QUERY, "there is no parameter *", "42P02"},
    {TC_ERR_QUERY, "there is no prepared statement *", "26000"},
    {TC_ERR_QUERY, "there is no portal *", "34000"},
    {TC_ERR_QUERY, "there is no *\"*", "42P01"},
    {TC_ERR_QUERY, "prepared statement * already exists", "42P05"},
    {TC_ERR_QUERY, "portal * already exists", "42P03"},
    {TC_ERR_QUERY, "function * already exists", "42723"},
    {TC_ERR_QUERY, "* already exists", "42P07"},
    {TC_ERR_QUERY, "* is declared twice", "42701"},
    {TC_ERR_QUERY, "* is ambiguous*", "42702"},
    {TC_ERR_QUERY, "*cannot cast *", "42846"},
    {TC_ERR_QUERY, "another statement * meanwhile*", "40001"},
    {TC_ERR_QUERY, "the transaction has failed*", "25P02"},
    {TC_ERR_QUERY, "a read-only transaction *", "25006"},
    {TC_ERR_QUERY, "* inside a transaction*", "25001"},
    {TC_ERR_QUERY, TC_PG_STALE_STATEMENT, "0A000"},
    {TC_ERR_QUERY, "* not supported*", "0A000"},
    {TC_ERR_QUERY, "*GROUP BY*", "42803"},
    {TC_ERR_QUERY, "*", "42000"},

    {TC_ERR_DATA, "*division by zero*", "22012"},
    {TC_ERR_DATA, "*the binary * is malformed*", "22P03"},
    {TC_ERR_DATA, "*NOT NULL*", "23502"},
    {TC_ERR_DATA, "* not a valid DATE*", "22007"},
    {TC_ERR_DATA, "* not a valid TIMESTAMP*", "22007"},
    {TC_ERR_DATA, "* not a valid INTERVAL*", "22007"},
    {TC_ERR_DATA, "* is not a date*", "22007"},
    {TC_ERR_DATA, "* is not a *", "22P02"},
    {TC_ERR_DATA, "* out of range*", "22003"},
    {TC_ERR_DATA, "* not UTF-8*", "22021"},
    {TC_ERR_DATA, "*the row has *", "22P04"},
    {TC_ERR_DATA, "*the COPY data*", "22P04"},
    {TC_ERR_DATA, "*checksum*", "XX001"},
    {TC_ERR_DATA, "*", "22000"},

    {TC_ERR_LIMIT, "too many clients*", "53300"},
    {TC_ERR_LIMIT, "*", "54000"},
    {TC_ERR_MEMORY, "*", "53200"},
    {TC_ERR_IO, "*No space left on device*", "53100"},
    {TC_ERR_IO, "*No such file*", "58P01"},
    {TC_ERR_IO, "no file matches *", "58P01"},
    {TC_ERR_IO, "*", "58030"},
    {TC_ERR_DENIED, "password authentication *", "28P01"},
    {TC_ERR_DENIED, "the SCRAM *", "28000"},
    {TC_ERR_DENIED, "the server requires *", "28000"},
    {TC_ERR_DENIED, "the server has no password*", "28000"},
    {TC_ERR_DENIED, "*", "42501"},
    {TC_ERR_CANCELLED, "the server is shutting down", "57P01"},
    {TC_ERR_CANCELLED, "*", "57014"},
    {TC_ERR_CLUSTER, "*", "58000"},
};

const char *tc_pg_sqlstate(const tc_error *err)
{
    for (size_t i = 0; i < TC_COUNT(codes); i++)
        if (codes[i].status == err->status && fnmatch(codes[i].wording, err->message, 0) == 0)
            return codes[i].code;
    return "XX000";
}
