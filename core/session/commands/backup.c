#include "session/commands/backup.h"

#include "session/transaction/commit.h"
#include "store/backup.h"

static const tc_field fields[] = {{"files", {.id = TC_TYPE_INT64}},
                                  {"bytes", {.id = TC_TYPE_INT64}},
                                  {"copied_files", {.id = TC_TYPE_INT64}},
                                  {"copied_bytes", {.id = TC_TYPE_INT64}}};
const tc_schema tc_backup_schema = {TC_COUNT(fields), fields};

tc_status tc_run_backup(tc_statement_attempt *run, tc_error *err)
{
    const tc_syntax *target = run->statement->files.first;
    tc_backup_totals totals;
    if (target->next) {
        tc_error_set(err, TC_ERR_QUERY, "BACKUP takes no options");
        err->sql_position = target->next->position;
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_store_forbid_transaction(&run->tables->store, err));
    TC_TRY(tc_backup_write(run->tables->store.database, run->context, target->text, &totals, err));

    tc_vector columns[] = {{fields[0].type, &totals.files, NULL},
                           {fields[1].type, &totals.bytes, NULL},
                           {fields[2].type, &totals.copied_files, NULL},
                           {fields[3].type, &totals.copied_bytes, NULL}};
    return tc_statement_attempt_return(run, &tc_backup_schema,
                                       &(tc_batch){1, TC_COUNT(columns), columns}, err);
}
