/* The tables of pg_catalog and information_schema. To a plan they are ordinary tables in memory:
 * their rows are made while the statement is bound, once however often it names them. */
#pragma once
#include "session/catalog/objects.h"

/* Collects a table's rows. Cells are named, and given as SQL spells them. After a failure the calls
 * do nothing, and whoever asked for the rows reports it. */
typedef struct {
    tc_session *session;
    tc_objects *objects;
    tc_binder *binder; /* its arena lasts for the statement, and its `err` takes a failure */
    struct tc_system_row_builder *builder;
} tc_system_rows;

struct tc_system_table {
    uint32_t schema; /* TC_OID_PG_CATALOG or TC_OID_INFORMATION_SCHEMA */
    const char *name;
    uint32_t oid; /* PostgreSQL's, where it has a fixed one; else 0 */
    /* As in "oid oid, relname name, relkind char=r". After = stands what a cell holds unless it is
     * set; nothing there means NULL. Without =, that is false, 0, an empty "char", or else NULL. */
    const char *columns;
    tc_status (*fill)(tc_system_rows *rows); /* NULL for a table that is always empty */
    const char *query;                       /* of a view, in place of the two above */
    bool is_function;                        /* it is written as a call without arguments */
};

/* The families, each ending with an entry that has no name. system_table.c lists them. */
extern const tc_system_table tc_object_tables[], tc_type_tables[], tc_empty_tables[],
    tc_system_views[], tc_session_tables[], tc_role_tables[], tc_activity_tables[];

/* Each sets a cell of the row in hand. A NULL text leaves it as it is. */
void tc_system_text(tc_system_rows *rows, const char *column, const char *text);
void tc_system_number(tc_system_rows *rows, const char *column, int64_t number); /* or a boolean */
TC_PRINTF(3)
void tc_system_printf(tc_system_rows *rows, const char *column, const char *format, ...);
/* Takes the text, and leaves the buffer released. */
void tc_system_buffer(tc_system_rows *rows, const char *column, tc_buffer *text);
/* Copies a value of the column's type. */
void tc_system_value(tc_system_rows *rows, const char *column, tc_value value);
/* Adds the row in hand, and starts the next. */
void tc_system_end_row(tc_system_rows *rows);

/* Every table in turn; NULL past the last. */
const tc_system_table *tc_system_table_at(size_t index);
/* NULL if there is none. */
const tc_system_table *tc_system_table_find(uint32_t schema, const char *name, bool is_function);
/* A type as `columns` spells it. */
TC_MUST_CHECK tc_status tc_system_type(const char *name, size_t length, tc_type *out,
                                       tc_error *err);

/* NULL on failure. */
const tc_plan *tc_bind_system_table(tc_tables *tables, tc_binder *binder, const tc_syntax *relation,
                                    const tc_system_table *table);
