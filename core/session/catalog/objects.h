/* All that the resolver knows, with keys and functions, as the system tables show it.
 *
 * An oid is a hash of what lasts about the object: a table's id, or else its name. So it is the
 * same in every session and after a restart, and a table keeps it when it is renamed. In the rare
 * case that two hashes meet, the later object takes the next free number. */
#pragma once
#include "session/catalog/resolver.h"

/* The oids that PostgreSQL gives these too. */
enum {
    TC_OID_OWNER = 10,
    TC_OID_ARRAY_IN = 750,
    TC_OID_FIRST_CREATED = 16384,
};

typedef enum {
    TC_CATALOG_TABLE,
    TC_CATALOG_EXTERNAL, /* files, a program's own table, or the workers' */
    TC_CATALOG_VIEW,     /* plain or continuous, or a transform */
    TC_CATALOG_STREAM,
    TC_CATALOG_SYSTEM,
    TC_CATALOG_KEY,      /* PostgreSQL's tools know it as an index and a constraint */
    TC_CATALOG_FUNCTION, /* has a namespace of its own */
} tc_catalog_kind;

/* It borrows from its list. Members that do not apply are NULL. */
typedef struct tc_catalog_object {
    uint32_t oid, schema;
    tc_catalog_kind kind;
    const char *name;
    const tc_table_version *table; /* with its rows, or its states, or that the key belongs to */
    const tc_unique_key *key;
    const struct tc_catalog_object *parent; /* of a key */
    const tc_live_definition *live;
    const char *sql;              /* the CREATE of a view or a function */
    const tc_statement *function; /* of a function: the same, parsed */
    const tc_system_table *system;
    const tc_schema *columns; /* NULL where only binding can tell, until tc_objects_bind_columns */
} tc_catalog_object;

/* All that a statement can name. It lasts until the statement ends. */
typedef struct tc_objects {
    const tc_tables *tables;
    const tc_version *version; /* owned, as is the next: a statement may take a new snapshot */
    tc_definition_set *definitions;
    tc_catalog_object *items; /* the system tables come last */
    const tc_catalog_object **by_oid;
    size_t count;
    bool has_all_columns;
} tc_objects;

/* Lists them when the statement first asks. */
TC_MUST_CHECK tc_status tc_objects_of(tc_tables *tables, tc_objects **out, tc_error *err);
/* Accepts NULL. */
void tc_objects_release(tc_objects *objects);
/* Binds every view and opens every external table. One that fails is left without columns. */
TC_MUST_CHECK tc_status tc_objects_bind_columns(tc_tables *tables, const tc_binder *binder,
                                                tc_objects *objects);

/* Both give NULL if there is none. A name means what it does to tc_resolve_in, or else a key. */
const tc_catalog_object *tc_objects_find(const tc_objects *objects, uint32_t schema,
                                         const char *name, bool is_function);
const tc_catalog_object *tc_objects_find_oid(const tc_objects *objects, int64_t oid);

typedef struct {
    uint64_t rows, bytes;
} tc_object_size;

/* From the list of its segments, without reading any of them. Zeros if it stores nothing. */
TC_MUST_CHECK tc_status tc_object_measure(const tc_catalog_object *object, tc_object_size *out,
                                          tc_error *err);
