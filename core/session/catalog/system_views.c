/* information_schema, and the views of pg_catalog, as queries of its tables. They list only the
 * schema public. */
#include "session/catalog/system_table.h"

#define IN_PUBLIC(prefix) \
    "current_database() AS " prefix "_catalog, 'public'::name AS " prefix "_schema, "
#define RELATIONS " FROM pg_catalog.pg_class c WHERE relnamespace = 2200 AND relkind "
#define KEYS IN_PUBLIC("constraint") "conname AS constraint_name"
#define KEYS_TABLE IN_PUBLIC("table") "relname AS table_name"
#define OF_KEYS " FROM pg_catalog.pg_constraint k JOIN pg_catalog.pg_class c ON c.oid = conrelid"
#define OF_KEY_COLUMNS                                              \
    OF_KEYS " CROSS JOIN generate_series(1, cardinality(conkey)) n" \
            " JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = conkey[n]"

#define VIEW(schema, view, text)               \
    {                                          \
        TC_OID_##schema, view, .query = (text) \
    }

const tc_system_table tc_system_views[] = {
    VIEW(INFORMATION_SCHEMA, "schemata",
         "SELECT current_database() AS catalog_name, nspname AS schema_name, "
         "pg_get_userbyid(nspowner) AS schema_owner FROM pg_catalog.pg_namespace"),
    /* An external table is the one kind of table that has no access method. */
    VIEW(INFORMATION_SCHEMA, "tables",
         "SELECT " IN_PUBLIC(
             "table") "relname AS table_name, "
                      "CASE WHEN relkind = 'v' THEN 'VIEW' WHEN relkind = 'f' THEN 'FOREIGN' "
                      "WHEN relam = 0 THEN 'EXTERNAL TABLE' ELSE 'BASE TABLE' END AS table_type, "
                      "CASE WHEN relkind = 'f' OR relam <> 0 THEN 'YES' ELSE 'NO' END AS "
                      "is_insertable_into, "
                      "'NO'::text AS is_typed" RELATIONS "<> 'i'"),
    /* For a domain, PostgreSQL gives its base type, and its own name in domain_name. */
    VIEW(INFORMATION_SCHEMA, "columns",
         "SELECT " IN_PUBLIC(
             "table") "relname AS table_name, attname AS column_name, "
                      "attnum::int AS ordinal_position, adbin AS column_default, "
                      "CASE WHEN attnotnull THEN 'NO' ELSE 'YES' END AS is_nullable, "
                      "CASE WHEN b.typelem <> 0 THEN 'ARRAY' ELSE format_type(b.oid, NULL) END AS "
                      "data_type, "
                      "CASE WHEN b.typname IN ('varchar', 'bpchar') THEN atttypmod - 4 END "
                      "AS character_maximum_length, "
                      "CASE b.typname WHEN 'int2' THEN 16 WHEN 'int4' THEN 32 WHEN 'int8' THEN 64 "
                      "WHEN 'float4' THEN 24 WHEN 'float8' THEN 53 "
                      "WHEN 'numeric' THEN (nullif(atttypmod, -1) - 4) / 65536 END AS "
                      "numeric_precision, "
                      "CASE WHEN b.typname = 'numeric' THEN 10 WHEN b.typcategory = 'N' THEN 2 END "
                      "AS numeric_precision_radix, "
                      "CASE WHEN b.typname IN ('int2', 'int4', 'int8') THEN 0 "
                      "WHEN b.typname = 'numeric' THEN (nullif(atttypmod, -1) - 4) % 65536 END "
                      "AS numeric_scale, "
                      "CASE WHEN b.typname = 'date' THEN 0 WHEN b.typcategory IN ('D', 'T') "
                      "THEN coalesce(nullif(atttypmod, -1), 6) END AS datetime_precision, "
                      "NULL::name AS collation_name, "
                      "CASE WHEN t.typtype = 'd' THEN 'pg_catalog' END AS domain_schema, "
                      "CASE WHEN t.typtype = 'd' THEN t.typname END AS domain_name, "
                      "current_database() AS udt_catalog, 'pg_catalog'::name AS udt_schema, "
                      "b.typname AS udt_name, 'NO'::text AS is_identity, NULL::text AS "
                      "identity_generation, "
                      "'NEVER'::text AS is_generated, NULL::text AS generation_expression, "
                      "CASE WHEN relam <> 0 THEN 'YES' ELSE 'NO' END AS is_updatable "
                      "FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_class c ON c.oid = attrelid "
                      "JOIN pg_catalog.pg_type t ON t.oid = atttypid "
                      "JOIN pg_catalog.pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), "
                      "t.oid) "
                      "LEFT JOIN pg_catalog.pg_attrdef ON adrelid = attrelid AND adnum = attnum "
                      "WHERE relnamespace = 2200 AND relkind <> 'i' ORDER BY relname, attnum"),
    VIEW(INFORMATION_SCHEMA, "views",
         "SELECT " IN_PUBLIC(
             "table") "relname AS table_name, "
                      "pg_get_viewdef(oid) AS view_definition, 'NONE'::text AS check_option, "
                      "'NO'::text AS is_updatable, 'NO'::text AS is_insertable_into" RELATIONS
                      "= 'v'"),
    VIEW(INFORMATION_SCHEMA, "table_constraints",
         "SELECT " KEYS ", " KEYS_TABLE ", "
         "CASE contype WHEN 'p' THEN 'PRIMARY KEY' ELSE 'UNIQUE' END AS constraint_type, "
         "'NO'::text AS is_deferrable, 'NO'::text AS initially_deferred, "
         "'YES'::text AS enforced" OF_KEYS),
    VIEW(INFORMATION_SCHEMA, "key_column_usage",
         "SELECT " KEYS ", " KEYS_TABLE ", attname AS column_name, n AS ordinal_position, "
         "NULL::int AS position_in_unique_constraint" OF_KEY_COLUMNS),
    VIEW(INFORMATION_SCHEMA, "constraint_column_usage",
         "SELECT " KEYS_TABLE ", attname AS column_name, " KEYS OF_KEY_COLUMNS),
    {TC_OID_INFORMATION_SCHEMA, "referential_constraints",
     .columns = "constraint_catalog name, constraint_schema name, constraint_name name, "
                "unique_constraint_catalog name, unique_constraint_schema name, "
                "unique_constraint_name name, match_option text, update_rule text, "
                "delete_rule text"},
    VIEW(INFORMATION_SCHEMA, "routines",
         "SELECT " IN_PUBLIC("specific") "proname || '_' || p.oid AS specific_name, " IN_PUBLIC(
             "routine") "proname AS routine_name, 'FUNCTION'::text AS routine_type, "
                        "format_type(prorettype, NULL) AS data_type, prosrc AS routine_definition, "
                        "upper(lanname) AS external_language "
                        "FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_language l ON l.oid = "
                        "prolang"),

    VIEW(PG_CATALOG, "pg_tables",
         "SELECT 'public'::name AS schemaname, relname AS tablename, "
         "pg_get_userbyid(relowner) AS tableowner, NULL::name AS tablespace, "
         "relhasindex AS hasindexes, relhasrules AS hasrules, relhastriggers AS hastriggers, "
         "relrowsecurity AS rowsecurity" RELATIONS "= 'r'"),
    VIEW(PG_CATALOG, "pg_views",
         "SELECT 'public'::name AS schemaname, relname AS viewname, "
         "pg_get_userbyid(relowner) AS viewowner, pg_get_viewdef(oid) AS definition" RELATIONS
         "= 'v'"),
    VIEW(PG_CATALOG, "pg_indexes",
         "SELECT 'public'::name AS schemaname, relname AS tablename, conname AS indexname, "
         "NULL::name AS tablespace, pg_get_indexdef(conindid) AS indexdef" OF_KEYS),
    {0},
};
