/* The name resolver: what a table's name means to a session. The binder, the statements that write
 * or define, ingest, SHOW TABLES and the system tables all ask here, so they agree.
 *
 * The session's own names come first, since another session may give a stored object the same
 * name. Then come the database's objects, whose names differ from each other, and then the workers'
 * tables. pg_catalog is last, so that a later release can add to it. */
#pragma once
#include "session/catalog/tables.h"

/* The schemas, by the oids that PostgreSQL gives them too. */
enum {
    TC_OID_PG_CATALOG = 11,
    TC_OID_PUBLIC = 2200,
    TC_OID_INFORMATION_SCHEMA = 13000,
};

/* NULL and 0 if there is no such schema. */
const char *tc_namespace_name(int64_t oid);
uint32_t tc_namespace_oid(const char *name);

typedef struct tc_system_table tc_system_table; /* session/catalog/system_table.h */

typedef enum {
    TC_NAME_UNKNOWN,
    TC_NAME_FILES, /* or a program's own table */
    TC_NAME_TABLE,
    TC_NAME_VIEW,
    TC_NAME_LIVE,   /* a stream, a transform or a continuous view */
    TC_NAME_SHARDS, /* a table of the workers */
    TC_NAME_SYSTEM,
} tc_name_kind;

/* It borrows from the session and the version. Members of other kinds are NULL. */
typedef struct {
    tc_name_kind kind;
    const char *name; /* as it was defined */
    const tc_file_spec *files;
    const tc_table_version *table;
    const tc_declaration *view;
    const tc_system_table *system;
} tc_resolved_name;

/* `schema` is 0 for a name without one. A NULL version has no objects. */
tc_resolved_name tc_resolve_in(const tc_tables *tables, const tc_version *version, uint32_t schema,
                               const char *name);
/* A name without a schema, in the statement's snapshot. */
tc_resolved_name tc_resolve(const tc_tables *tables, const char *name);

/* Visits what the schema public holds, without those objects that others hide. */
void tc_resolve_all(const tc_tables *tables, const tc_version *version,
                    void (*visit)(void *self, const tc_resolved_name *found), void *self);
/* Only their names. Also works between statements. */
TC_MUST_CHECK tc_status tc_tables_list(const tc_tables *tables,
                                       void (*offer)(void *to, const char *name), void *to,
                                       tc_error *err);
