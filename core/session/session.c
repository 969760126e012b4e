#include "session/session.h"

#include "exec/table_functions/table_function.h"
#include "formats/file_formats.h"
#include "functions/function.h"
#include "session/catalog/resolver.h"
#include "session/catalog/session_function.h"
#include "session/live.h"
#include "session/probe.h"
#include "session/session_state.h"
#include "sql/parse.h"

static tc_status open_store(tc_store *store, const tc_session_settings *settings, tc_error *err)
{
    if (settings->live) {
        store->streams = tc_live_streams(settings->live);
        store->database = store->streams->database;
        store->maintenance = tc_live_maintenance(settings->live);
        return TC_OK;
    }
    store->is_private = !settings->database && settings->engine && settings->engine->is_remote;
    store->owns_database = true;
    return tc_open_database(store->context, settings, &store->database, &store->streams, err);
}

tc_status tc_session_create(const tc_session_settings *settings, tc_session **out, tc_error *err)
{
    tc_session *session = *out = tc_alloc(settings->memory, 1, sizeof *session, err);
    if (!session)
        return TC_ERR_MEMORY;
    *session = (tc_session){
        .settings = *settings,
        .context = {.memory = settings->memory,
                    .fs = settings->fs,
                    .threads = tc_threads_for(settings->memory, settings->threads),
                    .zone = settings->zone,
                    .cancelled = settings->cancelled,
                    .listener = settings->listener},
        .tables = {.settings = &session->settings,
                   .context = &session->context,
                   .store.context = &session->context},
    };
    session->preferences = session->lasting = session->defaults =
        (tc_preferences){.zone = settings->zone};
    const tc_status status = open_store(&session->tables.store, settings, err);
    if (status != TC_OK) {
        tc_session_destroy(session);
        *out = NULL;
    }
    return status;
}

void tc_session_destroy(tc_session *session)
{
    if (!session)
        return;
    tc_transaction_release(session);
    tc_cursors_close_from(session, 0);
    tc_deallocate_all(session);
    tc_tables_release(&session->tables);
    tc_free(session);
}

tc_status tc_session_add_files(tc_session *session, const char *name, const char *pattern,
                               tc_error *err)
{
    return tc_tables_add_pattern(&session->tables, name, pattern, err);
}

tc_status tc_session_alias_with_filename(tc_session *session, const char *name, const char *alias,
                                         tc_error *err)
{
    const tc_option option = {"filename", .value = {TC_TYPE(BOOLEAN), .as.boolean = true}};
    tc_file_spec spec = *tc_resolve(&session->tables, name).files;
    spec.options = &option;
    spec.option_count = 1;
    return tc_tables_define(&session->tables, alias, &spec, err);
}

tc_status tc_session_set_table(tc_session *session, const char *name, tc_table *table,
                               tc_error *err)
{
    return tc_tables_set(&session->tables, name, table, err);
}

tc_status tc_session_run(tc_session *session, const char *sql, size_t length,
                         tc_result_handler handler, void *self, tc_error *err)
{
    const tc_session_request request = {.handler = handler, .self = self};
    return tc_session_run_request(session, sql, length, &request, err);
}

tc_status tc_session_run_request(tc_session *session, const char *sql, size_t length,
                                 const tc_session_request *request, tc_error *err)
{
    tc_outcome outcome;
    tc_script script;
    tc_status status = tc_script_parse(session->context.memory, sql, length, &script, err);
    if (status != TC_OK)
        tc_session_fail_transaction(session);
    for (const tc_statement *at = script.first; status == TC_OK && at; at = at->next)
        status = tc_session_execute(session, &script, at, request, &outcome, err);
    tc_script_release(&script);
    return status;
}

const tc_counters *tc_session_counters(const tc_session *session)
{
    return &session->context.counters;
}

void tc_session_list_names(const tc_session *session, void (*offer)(void *self, const char *name),
                           void *self)
{
    static const char *const others[] = {"zone_maps", "DESCRIPTOR", "DATA"};
    tc_sql_list_keywords(offer, self);
    tc_function_list_names(offer, self);
    tc_session_function_list_names(offer, self);
    for (size_t i = 0; i < TC_COUNT(others); i++)
        offer(self, others[i]);
    for (tc_file_format format = TC_FILES_CSV; format < TC_FILES_COUNT; format++)
        offer(self, tc_file_formats[format].reader);
    for (const tc_srf *function = tc_srf_registry; function->name; function++)
        offer(self, function->name);
    for (tc_table_function_signatures function = tc_table_functions; *function; function++) {
        offer(self, (*function)->name);
        for (size_t i = 0; i < (*function)->parameter_count; i++)
            offer(self, (*function)->parameters[i]);
    }
    for (tc_type_id type = TC_TYPE_BOOLEAN; type < TC_TYPE_COUNT; type++)
        offer(self, tc_types[type].name);
    /* Completion makes do with what can be read; a statement reports the rest. */
    tc_error ignored;
    (void)!tc_tables_list(&session->tables, offer, self, &ignored);
}
