#include "plan/bind/ddl/view_bindings.h"

#include "base/message.h"
#include "base/text/names.h"
#include "plan/bind/common.h"

tc_status tc_bind_read_bindings(tc_binder *binder, const tc_declaration *view,
                                Tercet__Declaration **out)
{
    TC_TRY(tc_message_unpack(&tercet__declaration__descriptor, view->message, view->message_length,
                             binder->arena, (void *)out, binder->err));
    for (size_t i = 0; i < (*out)->n_bindings; i++)
        if ((*out)->bindings[i]->n_column_ids != (*out)->bindings[i]->n_column_names)
            return tc_fail_as(binder->err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                              "the catalog's entry for the view \"%s\" is damaged", view->name);
    return TC_OK;
}

Tercet__Binding *tc_find_binding(const Tercet__Declaration *view, const char *name)
{
    for (size_t i = 0; i < view->n_bindings; i++)
        if (tc_names_match(view->bindings[i]->name, name))
            return view->bindings[i];
    return NULL;
}

const tc_plan *tc_bind_as_bound(tc_binder *binder, const tc_syntax *at, const tc_declaration *view,
                                const Tercet__Binding *binding, const tc_table_definition *now,
                                const tc_plan *rows)
{
    const tc_expr_maker maker = tc_maker_at(binder, at);
    tc_column_watch *watch = binder->watch;
    const bool is_watched = watch && watch->view == view && watch->table == binding->table;
    if (is_watched)
        watch->names_table = true;
    if (!rows)
        return NULL;
    if (!tc_schema_has_types(&rows->schema, &now->schema))
        return tc_refuse(binder, at, "files that are named \"%s\" hide the view's table",
                         now->name);
    tc_field *fields = tc_bind_array(binder, binding->n_column_ids, tc_field);
    const tc_expr **values = tc_bind_array(binder, binding->n_column_ids, const tc_expr *);
    if (!fields || !values)
        return NULL;
    size_t count = 0;
    bool is_same = !is_watched;
    for (size_t i = 0; i < binding->n_column_ids; i++) {
        /* The view does not use a column that could be dropped. */
        const uint32_t column = tc_definition_find_id(now, binding->column_ids[i]);
        if (column == TC_NO_TABLE_COLUMN)
            continue;
        is_same &= column == count &&
                   strcmp(binding->column_names[i], now->schema.fields[column].name) == 0;
        if (is_watched)
            watch->names[column] = binding->column_names[i];
        fields[count].name = binding->column_names[i];
        values[count++] = tc_expr_column(maker, column, now->schema.fields[column].type);
    }
    return is_same && count == now->schema.count
               ? rows
               : tc_plan_project(maker, rows, fields, values, count);
}
