#include "coordinator/server/pg/protocol/types.h"

#include "data/numeric/decimal.h"
#include "data/types/array.h"

tc_status tc_pg_parameter_type(uint32_t oid, tc_type *out, tc_error *err)
{
    bool is_array;
    const tc_pg_type *found = tc_pg_type_find(oid, &is_array);
    if (!found) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "a parameter of PostgreSQL's type %u is not supported", oid);
        tc_error_hint(err, "send it as text");
        return TC_ERR_QUERY;
    }
    *out = found->oid == TC_PG_NUMERIC ? TC_PLAIN_DECIMAL : (tc_type){.id = found->own};
    if (is_array && found->own != TC_TYPE_NULL)
        *out = tc_array_type(*out);
    else if (is_array && found->oid != TC_PG_INET)
        *out = tc_array_type(TC_TYPE(STRING));
    return TC_OK;
}
