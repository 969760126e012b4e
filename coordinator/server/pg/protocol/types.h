/* PostgreSQL's types, and which of ours each stands for. */
#pragma once
#include "data/type.h"

/* The ids that every PostgreSQL has. */
typedef enum {
    TC_PG_UNSPECIFIED = 0,
    TC_PG_BOOL = 16,
    TC_PG_BYTEA = 17,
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

/* Binary dates and times count from 2000. */
#define TC_PG_EPOCH_DAYS 10957
#define TC_PG_NUMERIC_BASE 10000
#define TC_PG_NUMERIC_NEGATIVE 0x4000
#define TC_PG_INET_V4 2
#define TC_PG_INET_V6 3
#define TC_PG_COPY_SIGNATURE "PGCOPY\n\377\r\n" /* with its NUL */
/* With no flags and no extension. */
#define TC_PG_COPY_HEADER TC_PG_COPY_SIGNATURE "\0\0\0\0\0\0\0\0\0"

typedef struct {
    tc_pg_oid oid;
    uint32_t array_oid;
    const char *name;
    int16_t size;   /* -1 if it varies */
    tc_type_id own; /* of a parameter; NULL lets its place decide */
} tc_pg_type;

/* Ends with a NULL name. */
extern const tc_pg_type tc_pg_types[];

/* For an array's id, the type of its elements. NULL if we have none. */
const tc_pg_type *tc_pg_type_find(uint32_t oid, bool *is_array);
/* As which type values, or an array's elements, are sent. Text, where no other holds them all. */
const tc_pg_type *tc_pg_type_for(tc_type type);
uint32_t tc_pg_oid_for(tc_type type);
/* The digits of a DECIMAL as PostgreSQL packs them; else -1. */
int32_t tc_pg_modifier_for(tc_type type);

/* The type of a parameter that the client declared. */
TC_MUST_CHECK tc_status tc_pg_parameter_type(uint32_t oid, tc_type *out, tc_error *err);
