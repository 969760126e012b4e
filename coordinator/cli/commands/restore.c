/* tercet restore */
#include "coordinator/cli/command.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/signals.h"
#include "objects/location.h"
#include "store/backup.h"

static tc_status run(const tc_options *options, tc_error *err)
{
    const char *const *operands = options->operands.items;
    if (options->operands.count != 2 || tc_location_is_object(operands[1])) {
        tc_error_set(err, TC_ERR_USAGE, "name the backup, and then a new folder for the database");
        tc_error_hint(err, "try `tercet restore backups/plant plant`");
        return TC_ERR_USAGE;
    }
    const tc_fs fs = {.spill_dir = options->spill_dir};
    tc_context context = {.fs = &fs, .cancelled = tc_signals_watch()};
    TC_TRY(tc_memory_create(NULL, options->memory_limit, &context.memory, err));
    context.threads = tc_threads_for(context.memory, options->threads);
    const tc_status status = tc_backup_restore(&context, operands[0], operands[1], err);
    tc_memory_destroy(context.memory);
    if (status == TC_OK)
        tc_console_say("restored and checked %s", operands[1]);
    return status;
}

const tc_command tc_restore_command = {
    .name = "restore",
    .operands = "[FLAGS] BACKUP FOLDER",
    .summary = "Bring back a database from a backup",
    .description = "Copies what BACKUP TO wrote, from a folder or an s3:// prefix, into a new or "
                   "empty folder, and checks every byte. Use that folder with --db.",
    .examples = {{"Restore from a folder", "tercet restore backups/plant plant"},
                 {"Restore from object storage", "tercet restore s3://vault/plant plant"}},
    .flag_groups = TC_FLAGS_RESOURCES,
    .most_operands = 2,
    .run = run,
};
