/* The binary forms of PostgreSQL's types, and the types of parameters. */
#pragma once
#include "data/types/pg_type.h"

/* Binary dates and times count from 2000. */
#define TC_PG_EPOCH_DAYS 10957
#define TC_PG_NUMERIC_BASE 10000
#define TC_PG_NUMERIC_NEGATIVE 0x4000
#define TC_PG_INET_V4 2
#define TC_PG_INET_V6 3
#define TC_PG_COPY_SIGNATURE "PGCOPY\n\377\r\n" /* with its NUL */
/* With no flags and no extension. */
#define TC_PG_COPY_HEADER TC_PG_COPY_SIGNATURE "\0\0\0\0\0\0\0\0\0"

/* The type of a parameter that the client declared. */
TC_MUST_CHECK tc_status tc_pg_parameter_type(uint32_t oid, tc_type *out, tc_error *err);
