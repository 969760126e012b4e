/* CREATE EXTERNAL TABLE, which names files for the session. */
#include "formats/read_options.h"
#include "plan/bind/ddl/create_table.h"
#include "session/ddl/ddl.h"
#include "session/transaction/commit.h"

/* The files are not opened until a query reads them. */
tc_status tc_run_create_external_table(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement *statement = run->statement;
    const char *name = statement->subject->text;
    tc_file_spec spec;
    tc_schema declared;
    tc_read_options checked;
    TC_TRY(tc_bind_declared(&run->binder, statement->columns, &declared));
    TC_TRY(tc_bind_files(&run->binder, statement->files.first, statement->files.count, &spec));
    TC_TRY(
        tc_read_options_parse(spec.options, spec.option_count, run->binder.arena, &checked, err));
    spec.declared = declared.count > 0 ? &declared : NULL;
    bool is_free;
    TC_TRY(tc_store_forbid_transaction(&run->tables->store, err));
    TC_TRY(tc_statement_attempt_claim_name(run, &is_free, err));
    return is_free ? tc_tables_define(run->tables, name, &spec, err) : TC_OK;
}
