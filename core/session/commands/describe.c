#include "session/commands/describe.h"

#include "session/catalog/resolver.h"
#include "session/commands/listing.h"

static const tc_field column_fields[] = {{"column", {.id = TC_TYPE_STRING}},
                                         {"type", {.id = TC_TYPE_STRING}},
                                         {"read_as", {.id = TC_TYPE_STRING}}};
const tc_schema tc_describe_schema = {TC_COUNT(column_fields), column_fields};

static const tc_field name_fields[] = {{"name", {.id = TC_TYPE_STRING}}};
const tc_schema tc_show_tables_schema = {TC_COUNT(name_fields), name_fields};

static const char *unit_of(const tc_session_settings *settings, const tc_table *table,
                           size_t column)
{
    for (const tc_column_unit *at = settings->units; at; at = at->next)
        if (strcmp(at->table, table->name) == 0 &&
            strcmp(at->column, table->schema.fields[column].name) == 0)
            return at->unit;
    return table->methods->unit_of ? table->methods->unit_of(table, column) : NULL;
}

/* Shows the final types, so it reads every cell. */
tc_status tc_run_describe(tc_statement_attempt *run, tc_error *err)
{
    const tc_plan *plan;
    bool was_guessed;
    run->tables->store.read_snapshot.only_describes = true;
    TC_TRY(tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->subject), &plan,
                                          err));
    TC_TRY(tc_tables_finalize_types(run->tables, &was_guessed, err));
    if (was_guessed)
        TC_TRY(tc_statement_attempt_bind_only(run, tc_bind_callback_of(run->statement->subject),
                                              &plan, err));
    TC_TRY(tc_statement_attempt_push_down(run, &plan, err));

    tc_listing listing = {run->context, .schema = &tc_describe_schema};
    tc_buffer note = {.memory = run->context->memory};
    for (size_t i = 0; i < plan->schema.count; i++) {
        const tc_table *table = plan->kind == TC_PLAN_SCAN ? plan->scan.table : NULL;
        tc_buffer_clear(&note);
        if (table && table->methods->describe_column)
            table->methods->describe_column(table, plan->scan.columns[i], &note);
        /* It comes last, since it may hold any text. */
        const char *unit =
            table ? unit_of(run->tables->settings, table, plan->scan.columns[i]) : NULL;
        if (unit)
            tc_buffer_printf(&note, "%sunit: %s", note.length ? ", " : "", unit);
        tc_listing_add(&listing, plan->schema.fields[i].name, SIZE_MAX);
        tc_listing_add(&listing, tc_type_name(plan->schema.fields[i].type), SIZE_MAX);
        tc_listing_add(&listing, note.data, note.length);
        listing.cells.failed |= note.failed;
    }
    tc_buffer_release(&note);
    return tc_listing_finish(&listing, run->handler, run->handler_self, err);
}

static void list_name(void *listing, const char *name)
{
    tc_listing_add(listing, name, SIZE_MAX);
}

tc_status tc_run_show_tables(tc_statement_attempt *run, tc_error *err)
{
    tc_listing listing = {run->context, .schema = &tc_show_tables_schema};
    if (tc_tables_list(run->tables, list_name, &listing, err) != TC_OK) {
        tc_buffer_release(&listing.cells);
        return err->status;
    }
    return tc_listing_finish(&listing, run->handler, run->handler_self, err);
}
