#include "data/types/pg_type.h"

#include <stdio.h>
#include <strings.h>

#include "data/numeric/decimal.h"
#include "data/types/array.h"

/* The ids of Tercet's own types lie in a range that no release of PostgreSQL uses. */
#define FIRST_OWN_OID 8000
#define OWN(id, name, size, category)                                                 \
    {                                                                                 \
        FIRST_OWN_OID + TC_TYPE_##id, FIRST_OWN_OID + 500 + TC_TYPE_##id, name, size, \
            TC_TYPE_##id, AS(category, NULL)                                          \
    }
#define AS(letter, spelling) .category = (letter), .sql_name = (spelling)
#define REFERENCE(kind) 4, TC_TYPE_INT64, AS('N', NULL), .domain = TC_DOMAIN_##kind
/* A modifier counts the four bytes of a length. */
#define LENGTH_BYTES 4

/* Drivers declare any string as text, so its place decides its type, as for a literal. */
const tc_pg_type tc_pg_types[] = {
    {TC_PG_TEXT, 1009, "text", -1, TC_TYPE_NULL, AS('S', NULL)},
    {TC_PG_BOOL, 1000, "bool", 1, TC_TYPE_BOOLEAN, AS('B', "boolean")},
    {TC_PG_INT2, 1005, "int2", 2, TC_TYPE_INT16, AS('N', "smallint")},
    {TC_PG_INT4, 1007, "int4", 4, TC_TYPE_INT32, AS('N', "integer")},
    {TC_PG_INT8, 1016, "int8", 8, TC_TYPE_INT64, AS('N', "bigint")},
    {TC_PG_FLOAT4, 1021, "float4", 4, TC_TYPE_REAL, AS('N', "real")},
    {TC_PG_FLOAT8, 1022, "float8", 8, TC_TYPE_DOUBLE, AS('N', "double precision")},
    {TC_PG_NUMERIC, 1231, "numeric", -1, TC_TYPE_DECIMAL128, AS('N', NULL)},
    {TC_PG_DATE, 1182, "date", 4, TC_TYPE_DATE, AS('D', NULL)},
    {TC_PG_TIMESTAMP, 1115, "timestamp", 8, TC_TYPE_TIMESTAMP,
     AS('D', "timestamp without time zone")},
    {TC_PG_TIMESTAMPTZ, 1185, "timestamptz", 8, TC_TYPE_TIMESTAMPTZ,
     AS('D', "timestamp with time zone")},
    {TC_PG_INTERVAL, 1187, "interval", 16, TC_TYPE_INTERVAL, AS('T', NULL)},
    {TC_PG_TIME, 1183, "time", 8, TC_TYPE_TIME, AS('D', "time without time zone")},
    {TC_PG_BYTEA, 1001, "bytea", -1, TC_TYPE_BYTEA, AS('U', NULL)},
    {TC_PG_UUID, 2951, "uuid", 16, TC_TYPE_UUID, AS('U', NULL)},
    {TC_PG_JSONB, 3807, "jsonb", -1, TC_TYPE_JSONB, AS('U', NULL)},
    {TC_PG_INET, 1041, "inet", -1, TC_TYPE_NULL, AS('I', NULL)},
    {TC_PG_JSON, 199, "json", -1, TC_TYPE_JSONB, AS('U', NULL)},
    {TC_PG_OID, 1028, "oid", REFERENCE(OID)},
    {TC_PG_VARCHAR, 1015, "varchar", -1, TC_TYPE_NULL, AS('S', "character varying")},
    {TC_PG_BPCHAR, 1014, "bpchar", -1, TC_TYPE_NULL, AS('S', "character")},
    {TC_PG_NAME, 1003, "name", -1, TC_TYPE_NULL, AS('S', NULL)},
    {TC_PG_CHAR, 1002, "char", -1, TC_TYPE_NULL, AS('Z', "\"char\""), .domain = TC_DOMAIN_CHAR},
    {0},
};

/* A vector's `own` is the type of its elements. */
static const tc_pg_type other_types[] = {
    {24, 1008, "regproc", REFERENCE(REGPROC)},
    {2205, 2210, "regclass", REFERENCE(REGCLASS)},
    {2206, 2211, "regtype", REFERENCE(REGTYPE)},
    {4089, 4090, "regnamespace", REFERENCE(REGNAMESPACE)},
    {4096, 4097, "regrole", REFERENCE(REGROLE)},
    {22, 0, "int2vector", -1, TC_TYPE_INT16, AS('A', NULL), .domain = TC_DOMAIN_VECTOR},
    {30, 0, "oidvector", -1, TC_TYPE_INT64, AS('A', NULL), .domain = TC_DOMAIN_VECTOR},
    {TC_PG_UNKNOWN, 0, "unknown", -2, TC_TYPE_NULL, AS('X', NULL)},
    {2279, 0, "trigger", 4, TC_TYPE_NULL, AS('P', NULL)},
    OWN(INT8, "tinyint", 2, 'N'),
    OWN(INT128, "largeint", -1, 'N'),
    OWN(TIMESTAMP_NS, "timestamp_ns", -1, 'S'),
    OWN(IPV4, "ipv4", -1, 'I'),
    OWN(IPV6, "ipv6", -1, 'I'),
    OWN(HLL, "hll", -1, 'S'),
    OWN(HLL_HASHVAL, "hll_hashval", -1, 'S'),
    OWN(GEOMETRY, "geometry", -1, 'S'),
    OWN(PERCENTILE_SKETCH, "percentile_sketch", -1, 'S'),
    OWN(TIME_WEIGHT_SUMMARY, "time_weight_summary", -1, 'S'),
    OWN(COUNTER_SUMMARY, "counter_summary", -1, 'S'),
};

#define SENT_COUNT (TC_COUNT(tc_pg_types) - 1)

const tc_pg_type *tc_pg_catalog_type(size_t index)
{
    return index < SENT_COUNT                           ? &tc_pg_types[index]
           : index - SENT_COUNT < TC_COUNT(other_types) ? &other_types[index - SENT_COUNT]
                                                        : NULL;
}

static const tc_pg_type *find_among(size_t count, uint32_t oid, bool *is_array)
{
    for (size_t i = 0; oid && i < count; i++) {
        const tc_pg_type *type = tc_pg_catalog_type(i);
        *is_array = type->array_oid == oid;
        if (type->oid == oid || *is_array)
            return type;
    }
    return NULL;
}

const tc_pg_type *tc_pg_catalog_type_find(uint32_t oid, bool *is_array)
{
    *is_array = false;
    return find_among(SENT_COUNT + TC_COUNT(other_types), oid, is_array);
}

const tc_pg_type *tc_pg_type_find(uint32_t oid, bool *is_array)
{
    *is_array = false;
    return oid == TC_PG_UNSPECIFIED || oid == TC_PG_UNKNOWN ? tc_pg_types
                                                            : find_among(SENT_COUNT, oid, is_array);
}

const tc_pg_type *tc_pg_type_for(tc_type type)
{
    if (type.id == TC_TYPE_ARRAY)
        type = tc_element_type(type);
    if (type.domain)
        return tc_pg_type_find(type.domain == TC_DOMAIN_CHAR ? TC_PG_CHAR : TC_PG_OID,
                               &(bool){false});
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
    return type.precision ? (type.precision << 16 | type.scale) + LENGTH_BYTES : -1;
}

uint32_t tc_pg_base_type(const tc_pg_type *type)
{
    return type->oid >= FIRST_OWN_OID ? tc_pg_oid_for((tc_type){.id = type->own}) : 0;
}

tc_pg_column_type tc_pg_column_type_of(tc_type type, tc_type_modifier modifier)
{
    if (modifier.kind == TC_MODIFIER_VARCHAR || modifier.kind == TC_MODIFIER_CHAR)
        return (tc_pg_column_type){modifier.kind == TC_MODIFIER_CHAR ? TC_PG_BPCHAR : TC_PG_VARCHAR,
                                   (int32_t)modifier.limit + LENGTH_BYTES};
    const bool is_array = type.id == TC_TYPE_ARRAY;
    const tc_type_id scalar = is_array ? (tc_type_id)type.element : type.id;
    for (const tc_pg_type *at = other_types; at < other_types + TC_COUNT(other_types); at++)
        if (scalar != TC_TYPE_NULL && at->own == scalar && at->domain == type.domain)
            return (tc_pg_column_type){is_array && at->array_oid ? at->array_oid : at->oid, -1};
    const tc_type plain = TC_PLAIN_DECIMAL;
    const bool is_plain =
        type.never_rounds && type.precision == plain.precision && type.scale == plain.scale;
    return (tc_pg_column_type){tc_pg_oid_for(type), modifier.kind == TC_MODIFIER_PRECISION
                                                        ? (int32_t)modifier.limit
                                                    : is_plain ? -1
                                                               : tc_pg_modifier_for(type)};
}

void tc_pg_format_type(tc_pg_column_type type, tc_buffer *out)
{
    bool is_array;
    const tc_pg_type *found = tc_pg_catalog_type_find(type.oid, &is_array);
    if (!found) {
        tc_buffer_add(out, type.oid ? "???" : "-");
        return;
    }
    const char *name = found->sql_name ? found->sql_name : found->name;
    const char *zone = strstr(name, " with");
    const int32_t packed = type.modifier >= LENGTH_BYTES ? type.modifier - LENGTH_BYTES : -1;
    if (zone && type.modifier >= 0)
        tc_buffer_printf(out, "%.*s(%d)%s", (int)(zone - name), name, type.modifier, zone);
    else if (found->oid == TC_PG_NUMERIC && packed >= 0)
        tc_buffer_printf(out, "%s(%d,%d)", name, packed >> 16, packed & 0xFFFF);
    else if ((found->oid == TC_PG_VARCHAR || found->oid == TC_PG_BPCHAR) && packed >= 0)
        tc_buffer_printf(out, "%s(%d)", name, packed);
    else
        tc_buffer_add(out, name);
    tc_buffer_add(out, is_array ? "[]" : "");
}

/* By its name in the catalog or from format_type, with or without []. */
static const tc_pg_type *find_name(const char *name, bool *is_array)
{
    const size_t length = strcspn(name, "[");
    *is_array = name[length] != '\0';
    if (*is_array && strcmp(name + length, "[]") != 0)
        return NULL;
    const tc_pg_type *type;
    for (size_t i = 0; (type = tc_pg_catalog_type(i)); i++) {
        const char *names[] = {type->name, type->sql_name ? type->sql_name : type->name};
        for (size_t j = 0; j < TC_COUNT(names); j++)
            if (strlen(names[j]) == length && strncasecmp(name, names[j], length) == 0)
                return *is_array && !type->array_oid ? NULL : type;
    }
    return NULL;
}

uint32_t tc_pg_type_named(const char *name)
{
    bool is_array;
    const tc_pg_type *found = find_name(name + (name[0] == '_'), &is_array);
    if (found)
        return is_array || name[0] == '_' ? found->array_oid : found->oid;
    tc_type type;
    tc_type_modifier modifier;
    tc_error unknown;
    return tc_type_find_modified(name, &type, &modifier, &unknown) == TC_OK
               ? tc_pg_column_type_of(type, modifier).oid
               : 0;
}

bool tc_domain_find(const char *name, tc_type *out)
{
    bool is_array;
    const tc_pg_type *found = find_name(name, &is_array);
    if (!found || (!found->domain && found->oid != TC_PG_NAME))
        return false;
    *out = (tc_type){.id = found->own == TC_TYPE_NULL ? TC_TYPE_STRING : found->own};
    if (is_array || found->domain == TC_DOMAIN_VECTOR)
        *out = tc_array_type(*out);
    out->domain = found->domain & 0x7f;
    return true;
}

const char *tc_domain_name(tc_domain domain)
{
    size_t index = 0;
    while (tc_pg_catalog_type(index)->domain != domain)
        index++;
    return tc_pg_catalog_type(index)->name;
}
