#include "session/read_snapshot.h"

#include <strings.h>

#include "exec/memory_table.h"
#include "session/catalog/store.h"
#include "stream/definitions_table.h"
#include "stream/views/view_rows.h"

void tc_read_snapshot_release(tc_read_snapshot *read_snapshot)
{
    tc_bind_context_release(&read_snapshot->binding);
    *read_snapshot = (tc_read_snapshot){0};
}

tc_status tc_read_snapshot_definitions(tc_store *store, const tc_definition_set **out,
                                       tc_error *err)
{
    tc_bind_context *binding = &store->read_snapshot.binding;
    if (!binding->definitions) {
        TC_TRY(tc_store_begin_statement(store, err));
        TC_TRY(tc_bind_context_init(binding, store->streams, store->snapshot, store->context, err));
    }
    binding->err = err;
    *out = binding->definitions;
    return TC_OK;
}

tc_status tc_read_snapshot_find(tc_store *store, const char *name, const tc_live_definition **out,
                                tc_error *err)
{
    const tc_definition_set *definitions;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, err));
    *out = tc_find_definition(definitions, name);
    return TC_OK;
}

tc_status tc_read_snapshot_check_table(tc_store *store, const char *name, tc_error *err)
{
    const tc_live_definition *named;
    TC_TRY(tc_read_snapshot_find(store, name, &named, err));
    return named ? tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                              "\"%s\" is a %s, not a stored table", name,
                              tc_live_kind_name(named->stored->kind))
                 : TC_OK;
}

static tc_status list_definitions(tc_store *store, tc_binder *binder, const tc_syntax *name,
                                  const tc_plan **out)
{
    const tc_definition_set *definitions;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, binder->err));
    *out = tc_bind_definitions_table(binder, definitions, name);
    return *out ? TC_OK : binder->err->status;
}

static tc_status refuse_output(tc_store *store, tc_error *err)
{
    store->read_snapshot.met_stream = true;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                    "output_of is a stream, which keeps no rows to select");
    tc_error_hint(err, "CREATE VIEW ... AS SELECT ... FROM output_of(...) keeps what arrives");
    return TC_ERR_QUERY;
}

tc_status tc_read_snapshot_bind(tc_store *store, tc_binder *binder, const tc_syntax *relation,
                                const tc_plan **out)
{
    tc_bind_context *binding = &store->read_snapshot.binding;
    tc_error *err = binder->err;
    const tc_live_definition *named;
    if (relation->kind == TC_SYNTAX_CALL)
        return strcasecmp(relation->text, "output_of") == 0 ? refuse_output(store, err) : TC_OK;
    if (relation->qualifier && strcasecmp(relation->qualifier, "pipelinedb") == 0)
        return list_definitions(store, binder, relation, out);
    if (relation->qualifier)
        return TC_OK;
    TC_TRY(tc_read_snapshot_find(store, relation->text, &named, err));
    if (!named)
        return TC_OK;
    const tc_live_kind kind = (tc_live_kind)named->stored->kind;
    if (kind == TC_LIVE_VIEW) {
        *out = tc_view_rows(binding, binder, named);
    } else if (store->read_snapshot.only_describes) {
        const tc_schema *columns =
            tc_bind_context_schema(binding, &named->columns, kind == TC_LIVE_STREAM);
        *out = columns ? tc_plan_scan_stream(tc_maker_at(binder, relation), named->stored->name,
                                             *columns, NULL)
                       : NULL;
    } else {
        store->read_snapshot.met_stream = kind == TC_LIVE_STREAM;
        return tc_refuse_reading(relation->text, kind, err);
    }
    return *out ? TC_OK : err->status;
}
