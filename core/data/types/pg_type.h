/* PostgreSQL's types, and which of ours each stands for. */
#pragma once
#include "data/type_modifier.h"

/* The ids that every PostgreSQL has. */
typedef enum {
    TC_PG_UNSPECIFIED = 0,
    TC_PG_BOOL = 16,
    TC_PG_BYTEA = 17,
    TC_PG_CHAR = 18,
    TC_PG_NAME = 19,
    TC_PG_INT8 = 20,
    TC_PG_INT2 = 21,
    TC_PG_INT4 = 23,
    TC_PG_TEXT = 25,
    TC_PG_OID = 26,
    TC_PG_JSON = 114,
    TC_PG_FLOAT4 = 700,
    TC_PG_FLOAT8 = 701,
    TC_PG_UNKNOWN = 705,
    TC_PG_INET = 869,
    TC_PG_BPCHAR = 1042,
    TC_PG_VARCHAR = 1043,
    TC_PG_DATE = 1082,
    TC_PG_TIME = 1083,
    TC_PG_TIMESTAMP = 1114,
    TC_PG_TIMESTAMPTZ = 1184,
    TC_PG_INTERVAL = 1186,
    TC_PG_NUMERIC = 1700,
    TC_PG_UUID = 2950,
    TC_PG_JSONB = 3802,
} tc_pg_oid;

typedef struct {
    uint32_t oid, array_oid; /* the second is 0 for a type without arrays */
    const char *name;
    int16_t size;         /* -1 if it varies */
    tc_type_id own;       /* of a parameter; NULL lets its place decide */
    char category;        /* as in pg_type */
    const char *sql_name; /* as format_type spells it, where that is not `name` */
    tc_domain domain;
} tc_pg_type;

/* The types in which values travel. Ends with a NULL name. */
extern const tc_pg_type tc_pg_types[];

/* For an array's id, the type of its elements. NULL if we have none. */
const tc_pg_type *tc_pg_type_find(uint32_t oid, bool *is_array);
/* As which type values, or an array's elements, are sent. Text, where no other holds them all. */
const tc_pg_type *tc_pg_type_for(tc_type type);
uint32_t tc_pg_oid_for(tc_type type);
/* The digits of a DECIMAL as PostgreSQL packs them; else -1. */
int32_t tc_pg_modifier_for(tc_type type);

/* The rest is for the catalog, which has more types than travel. One that only Tercet has is listed
 * as a domain over the type in which it is sent. */

/* Every type in turn; NULL past the last. */
const tc_pg_type *tc_pg_catalog_type(size_t index);
/* As tc_pg_type_find. */
const tc_pg_type *tc_pg_catalog_type_find(uint32_t oid, bool *is_array);
/* The type that it is a domain over; 0 if it is none. */
uint32_t tc_pg_base_type(const tc_pg_type *type);

typedef struct {
    uint32_t oid;
    int32_t modifier; /* as in pg_attribute; -1 for none */
} tc_pg_column_type;

tc_pg_column_type tc_pg_column_type_of(tc_type type, tc_type_modifier modifier);
/* Appends its name in SQL, as format_type does. */
void tc_pg_format_type(tc_pg_column_type type, tc_buffer *out);
/* By any name that SQL or the catalog has for it; 0 if there is none. */
uint32_t tc_pg_type_named(const char *name);

/* For oid, regclass, name and the other types of the catalog's columns, and arrays of them. */
bool tc_domain_find(const char *name, tc_type *out);
/* Such as "regclass". */
const char *tc_domain_name(tc_domain domain);
