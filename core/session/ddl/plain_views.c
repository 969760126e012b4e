/* No dependency is stored. It is found by binding each view whose text or bindings mention the
 * table, and watching which columns it takes (plan/bind/ddl/view_bindings.h). */
#include "session/ddl/plain_views.h"

#include "base/message.h"
#include "base/text/names.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "plan/bind/ddl/view_bindings.h"

typedef struct {
    const tc_declaration *stored;
    Tercet__Declaration *message; /* with a binding for the table */
    bool has_new_binding;
    tc_column_watch watch;
    bool is_broken; /* it fails for a reason of its own, so the watch may have missed something */
    bool is_dropped;
} view;

typedef struct {
    tc_statement_attempt *run;
    const tc_table_version *table;
    tc_write_txn *txn;
    view *views;
    size_t count;
} view_list;

/* False only if the text surely lacks the name. */
static bool may_mention(const char *sql, const char *name)
{
    for (const char *letter = name; *letter; letter++)
        if (*letter == '"' || *letter & 0x80)
            return true;
    return strcasestr(sql, name) != NULL;
}

static tc_status add_binding(tc_binder *binder, const tc_table_version *table,
                             Tercet__Declaration *message)
{
    const tc_table_definition *definition = &table->shared->definition;
    const size_t count = definition->schema.count;
    Tercet__Binding **list = tc_bind_array(binder, message->n_bindings + 1, Tercet__Binding *);
    Tercet__Binding *added = tc_bind_array(binder, 1, Tercet__Binding);
    char **names = tc_bind_array(binder, count, char *);
    uint32_t *ids = tc_bind_array(binder, count, uint32_t);
    if (!list || !added || !names || !ids)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        names[i] = (char *)definition->schema.fields[i].name;
        ids[i] = tc_definition_column(definition, i).id;
    }
    tercet__binding__init(added);
    added->name = (char *)definition->name;
    added->table = table->id;
    added->column_names = names;
    added->column_ids = ids;
    added->n_column_names = added->n_column_ids = count;
    for (size_t i = 0; i < message->n_bindings; i++)
        list[i] = message->bindings[i];
    list[message->n_bindings++] = added;
    message->bindings = list;
    return TC_OK;
}

static tc_status encode(tc_binder *binder, const view *own, tc_declaration *out)
{
    *out = *own->stored;
    out->message_length = protobuf_c_message_get_packed_size(&own->message->base);
    uint8_t *bytes = tc_bind_array(binder, out->message_length, uint8_t);
    if (bytes)
        protobuf_c_message_pack(&own->message->base, bytes);
    return (out->message = bytes) ? TC_OK : TC_ERR_MEMORY;
}

/* Binds a view apart from the statement. *uses says whether it got as far as the view `other`. */
static tc_status try_binding(const view_list *self, const tc_declaration *declaration,
                             tc_column_watch *watch, const char *other, bool *uses, bool *is_broken)
{
    tc_arena arena = {.memory = self->run->context->memory};
    tc_binder binder = self->run->binder;
    binder.arena = &arena;
    binder.declarations = NULL;
    binder.defers_subqueries = true;
    binder.watch = watch;
    *is_broken = !tc_bind_view(&binder, declaration, self->run->statement->subject);
    *uses = other && tc_bind_has_used_view(&binder, other);
    tc_arena_release(&arena);
    const tc_status status = *is_broken ? binder.err->status : TC_OK;
    return status == TC_ERR_MEMORY || status == TC_ERR_CANCELLED ? status : TC_OK;
}

static tc_status examine(const view_list *self, view *own)
{
    tc_binder *binder = &self->run->binder;
    const tc_table_version *table = self->table;
    const size_t count = table->shared->definition.schema.count;
    TC_TRY(tc_bind_read_bindings(binder, own->stored, &own->message));
    own->has_new_binding = may_mention(own->stored->sql, table->shared->definition.name) &&
                           !tc_find_binding(own->message, table->shared->definition.name);
    if (own->has_new_binding)
        TC_TRY(add_binding(binder, table, own->message));
    bool is_bound = false;
    for (size_t i = 0; i < own->message->n_bindings; i++)
        is_bound |= own->message->bindings[i]->table == table->id;
    if (!is_bound)
        return TC_OK;
    tc_declaration bound;
    TC_TRY(encode(binder, own, &bound));
    own->watch =
        (tc_column_watch){table->id, &bound, count, tc_bind_array(binder, count, const char *),
                          .is_used = tc_bind_array(binder, count, bool)};
    const tc_status status =
        own->watch.names && own->watch.is_used
            ? try_binding(self, &bound, &own->watch, NULL, &(bool){false}, &own->is_broken)
            : TC_ERR_MEMORY;
    own->watch.view = NULL;
    return status;
}

static tc_status start(tc_statement_attempt *run, const tc_table_version *table, tc_write_txn *txn,
                       view_list *out)
{
    const tc_version *version = tc_snapshot_version(run->tables->store.snapshot);
    *out = (view_list){run, table, txn,
                       .views = tc_bind_array(&run->binder, version->declaration_count, view)};
    if (!out->views)
        return TC_ERR_MEMORY;
    const tc_declaration *declared;
    for (size_t i = 0; (declared = tc_version_declaration(version, i)); i++) {
        if (declared->kind != TC_DECLARED_VIEW)
            continue;
        out->views[out->count].stored = declared;
        TC_TRY(examine(out, &out->views[out->count++]));
    }
    return TC_OK;
}

/* Also drops the views that read it. */
static tc_status drop(const view_list *self, view *own)
{
    const char *name = own->stored->name;
    own->is_dropped = true;
    TC_TRY(tc_write_txn_undeclare(self->txn, own->stored, self->run->binder.err));
    tc_context_notice(self->run->context, "the drop cascades to the view \"%s\"", name);
    for (view *other = self->views; other < self->views + self->count; other++) {
        bool uses = false;
        if (!other->is_dropped && may_mention(other->stored->sql, name))
            TC_TRY(try_binding(self, other->stored, NULL, name, &uses, &(bool){false}));
        if (uses)
            TC_TRY(drop(self, other));
    }
    return TC_OK;
}

static tc_status refuse_drop(const view_list *self, const char *what, const char *name,
                             const view *own)
{
    tc_binder *binder = &self->run->binder;
    (void)tc_refuse_as(
        binder, self->run->statement->subject, TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
        "cannot drop %s\"%s\": the view \"%s\" depends on it", what, name, own->stored->name);
    tc_error_hint(binder->err, self->run->statement->replaces
                                   ? "keep that column, or drop the view first"
                                   : "add CASCADE to drop that too");
    return TC_ERR_QUERY;
}

static tc_status redeclare(const view_list *self, const view *own)
{
    tc_binder *binder = &self->run->binder;
    tc_declaration bound;
    TC_TRY(encode(binder, own, &bound));
    TC_TRY(tc_write_txn_undeclare(self->txn, own->stored, binder->err));
    return tc_write_txn_declare(self->txn, &bound, binder->err);
}

static bool may_name_table(const view *own)
{
    return !own->is_dropped && (own->watch.names_table || own->is_broken);
}

static bool cascades_from(const tc_statement *statement, const char *column)
{
    const tc_syntax *node = statement->clauses.first;
    while (node &&
           !(node->alteration.kind == TC_ALTER_DROP_COLUMN && tc_names_match(node->text, column)))
        node = node->next;
    return node && node->alteration.cascades;
}

tc_status tc_views_follow_alter(tc_statement_attempt *run, const tc_table_version *table,
                                const tc_table_definition *after, tc_write_txn *txn)
{
    view_list self;
    TC_TRY(start(run, table, txn, &self));
    for (view *own = self.views; own < self.views + self.count; own++) {
        for (size_t i = 0; i < own->watch.count && !own->is_dropped; i++) {
            const char *name = table->shared->definition.schema.fields[i].name;
            if (own->watch.is_used[i] &&
                tc_definition_find_id(after,
                                      tc_definition_column(&table->shared->definition, i).id) ==
                    TC_NO_TABLE_COLUMN)
                TC_TRY(cascades_from(run->statement, name)
                           ? drop(&self, own)
                           : refuse_drop(&self, "column ", name, own));
        }
    }
    for (const view *own = self.views; own < self.views + self.count; own++)
        if (own->has_new_binding && may_name_table(own))
            TC_TRY(redeclare(&self, own));
    return TC_OK;
}

/* A column that the new table lacks gets the id 0, which none has. */
static tc_status move_binding(const view_list *self, const view *own, Tercet__Binding *binding,
                              const tc_table_definition *after)
{
    const tc_table_definition *before = &self->table->shared->definition;
    for (size_t i = 0; i < binding->n_column_ids; i++) {
        const uint32_t old = tc_definition_find_id(before, binding->column_ids[i]);
        uint32_t column;
        tc_error unknown;
        binding->column_ids[i] = 0;
        if (old == TC_NO_TABLE_COLUMN)
            continue;
        const char *name = before->schema.fields[old].name;
        if (tc_schema_find(&after->schema, name, &column, &unknown) == TC_OK)
            binding->column_ids[i] = tc_definition_column(after, column).id;
        else if (own->watch.is_used[old])
            return refuse_drop(self, "column ", name, own);
    }
    return TC_OK;
}

tc_status tc_views_follow_replace(tc_statement_attempt *run, const tc_table_version *table,
                                  const tc_table_definition *after, uint64_t id, tc_write_txn *txn)
{
    view_list self;
    TC_TRY(start(run, table, txn, &self));
    for (const view *own = self.views; own < self.views + self.count; own++) {
        if (!may_name_table(own))
            continue;
        for (size_t i = 0; i < own->message->n_bindings; i++) {
            Tercet__Binding *binding = own->message->bindings[i];
            if (binding->table != table->id)
                continue;
            binding->table = id;
            TC_TRY(move_binding(&self, own, binding, after));
        }
        TC_TRY(redeclare(&self, own));
    }
    return TC_OK;
}

tc_status tc_views_follow_drop(tc_statement_attempt *run, const tc_table_version *table,
                               tc_write_txn *txn)
{
    view_list self;
    TC_TRY(start(run, table, txn, &self));
    for (view *own = self.views; own < self.views + self.count; own++)
        if (own->watch.names_table && !own->is_dropped)
            TC_TRY(run->statement->cascades
                       ? drop(&self, own)
                       : refuse_drop(&self, "", table->shared->definition.name, own));
    return TC_OK;
}
