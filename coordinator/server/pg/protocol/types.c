#include "coordinator/server/pg/protocol/types.h"

#include "data/numeric/decimal.h"
#include "data/types/array.h"

/* Drivers declare any string as text, so its place decides its type, as for a literal. */
const tc_pg_type tc_pg_types[] = {
    {TC_PG_TEXT, 1009, "text", -1, TC_TYPE_NULL},
    {TC_PG_BOOL, 1000, "bool", 1, TC_TYPE_BOOLEAN},
    {TC_PG_INT2, 1005, "int2", 2, TC_TYPE_INT16},
    {TC_PG_INT4, 1007, "int4", 4, TC_TYPE_INT32},
    {TC_PG_INT8, 1016, "int8", 8, TC_TYPE_INT64},
    {TC_PG_FLOAT4, 1021, "float4", 4, TC_TYPE_REAL},
    {TC_PG_FLOAT8, 1022, "float8", 8, TC_TYPE_DOUBLE},
    {TC_PG_NUMERIC, 1231, "numeric", -1, TC_TYPE_DECIMAL128},
    {TC_PG_DATE, 1182, "date", 4, TC_TYPE_DATE},
    {TC_PG_TIMESTAMP, 1115, "timestamp", 8, TC_TYPE_TIMESTAMP},
    {TC_PG_TIMESTAMPTZ, 1185, "timestamptz", 8, TC_TYPE_TIMESTAMPTZ},
    {TC_PG_INTERVAL, 1187, "interval", 16, TC_TYPE_INTERVAL},
    {TC_PG_TIME, 1183, "time", 8, TC_TYPE_TIME},
    {TC_PG_BYTEA, 1001, "bytea", -1, TC_TYPE_BYTEA},
    {TC_PG_UUID, 2951, "uuid", 16, TC_TYPE_UUID},
    {TC_PG_JSONB, 3807, "jsonb", -1, TC_TYPE_JSONB},
    {TC_PG_INET, 1041, "inet", -1, TC_TYPE_NULL},
    {TC_PG_JSON, 199, "json", -1, TC_TYPE_JSONB},
    {TC_PG_OID, 1028, "oid", 4, TC_TYPE_INT64},
    {TC_PG_VARCHAR, 1015, "varchar", -1, TC_TYPE_NULL},
    {TC_PG_BPCHAR, 1014, "bpchar", -1, TC_TYPE_NULL},
    {TC_PG_NAME, 1003, "name", -1, TC_TYPE_NULL},
    {0},
};

const tc_pg_type *tc_pg_type_find(uint32_t oid, bool *is_array)
{
    *is_array = false;
    if (oid == TC_PG_UNSPECIFIED || oid == TC_PG_UNKNOWN)
        return tc_pg_types;
    for (const tc_pg_type *type = tc_pg_types; type->name; type++) {
        *is_array = type->array_oid == oid;
        if (type->oid == oid || *is_array)
            return type;
    }
    return NULL;
}

const tc_pg_type *tc_pg_type_for(tc_type type)
{
    if (type.id == TC_TYPE_ARRAY)
        type = tc_element_type(type);
    const tc_pg_oid nearest = tc_type_of(type)->family == TC_FAMILY_DECIMAL        ? TC_PG_NUMERIC
                              : type.id == TC_TYPE_IPV4 || type.id == TC_TYPE_IPV6 ? TC_PG_INET
                              : type.id == TC_TYPE_INT8                            ? TC_PG_INT2
                                                        : TC_PG_UNSPECIFIED;
    for (const tc_pg_type *found = tc_pg_types; found->name; found++)
        if (found->own == type.id || found->oid == nearest)
            return found;
    return tc_pg_types;
}

uint32_t tc_pg_oid_for(tc_type type)
{
    const tc_pg_type *found = tc_pg_type_for(type);
    return type.id == TC_TYPE_ARRAY ? found->array_oid : found->oid;
}

int32_t tc_pg_modifier_for(tc_type type)
{
    return type.precision ? (type.precision << 16 | type.scale) + 4 : -1;
}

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
