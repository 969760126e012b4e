/* How a plain view survives ALTER TABLE. A view is kept as SQL text. Before a table that it names
 * is first altered, the view gets a binding: that name, the table's id, and the names and ids of
 * its columns. From then on the name means that table with those columns, whatever they are called
 * now. So a view follows a rename, and its star stays as it was. */
#pragma once
#include "plan/bind/common.h"
#include "proto/catalog.pb-c.h"
#include "store/table/definition.h"

/* Finds out which columns of one table a query uses. */
typedef struct tc_column_watch {
    uint64_t table;
    const tc_declaration *view; /* the one whose binding is watched; NULL for a continuous query */
    size_t count;               /* of the table's present columns */
    const char **names;         /* by which the query sees them, compared by address */
    bool *is_used;
    bool names_table; /* the view's own text does */
} tc_column_watch;

/* For each column that a name or a star has picked. */
static inline void tc_bind_note_use(const tc_binder *binder, const tc_field *field)
{
    for (size_t i = 0; binder->watch && i < binder->watch->count; i++)
        binder->watch->is_used[i] |= binder->watch->names[i] == field->name;
}

/* Allocates in the binder's arena. */
TC_MUST_CHECK tc_status tc_bind_read_bindings(tc_binder *binder, const tc_declaration *view,
                                              Tercet__Declaration **out);
/* NULL if it has none for that name. */
Tercet__Binding *tc_find_binding(const Tercet__Declaration *view, const char *name);

/* The rows of a table, which has the definition `now`, as a binding of `view` shows them. Accepts
 * NULL rows, and gives NULL on failure. */
const tc_plan *tc_bind_as_bound(tc_binder *binder, const tc_syntax *at, const tc_declaration *view,
                                const Tercet__Binding *binding, const tc_table_definition *now,
                                const tc_plan *rows);
