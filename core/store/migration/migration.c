/* Migration from format version 1, under the WAL lock. Segments stay as they are.
 *
 * First the catalog is fenced: its tables are renamed, so that old programs which still run can
 * neither commit nor collect garbage. Then the database is imported once more, and written as an
 * ordinary checkpoint. Renaming that over the old log is the commit point. Last, the catalog's
 * tables are dropped.
 *
 * The import reads the catalog under either set of names, so after a crash before the commit point
 * the next writer just starts again. After an error before it, the fence is lifted. */
#include "store/migration/migration.h"

#include <sys/stat.h>

#include "store/database_state.h"
#include "store/migration/sqlite_catalog.h"
#include "store/wal/checkpoint.h"

/* Three pages of SQLite. A catalog of version 1 has at least nine. */
#define LARGEST_RETIRED_BYTES 12288

static tc_status move_catalog(const tc_database *database, const tc_context *context,
                              tc_catalog_stage from, tc_catalog_stage to, tc_error *err)
{
    tc_catalog_file catalog;
    tc_status status = tc_catalog_open(&catalog, context, database->catalog_path, false, err);
    if (status == TC_OK && catalog.stage == from)
        status = tc_catalog_move(&catalog, to, err);
    tc_catalog_close(&catalog);
    return status;
}

static tc_status write_log(tc_database *database, const tc_context *context, tc_error *err)
{
    TC_TRY(move_catalog(database, context, TC_CATALOG_IN_USE, TC_CATALOG_FENCED, err));
    TC_TRY(tc_wal_state_reload(database, context, err));
    return tc_checkpoint_write(database, context, database->state.latest, err);
}

tc_status tc_version1_migrate(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_error ignored;
    const tc_status status = write_log(database, context, err);
    if (status == TC_OK)
        return tc_wal_state_reload(database, context, err);
    if (!tc_wal_is_replaced(&database->state.wal))
        (void)move_catalog(database, context, TC_CATALOG_FENCED, TC_CATALOG_IN_USE, &ignored);
    tc_error_wrap(err, "while migrating the database to format version %d", TC_FORMAT_VERSION);
    return status;
}

void tc_version1_tidy(const tc_database *database, const tc_context *context)
{
    struct stat facts;
    tc_catalog_file catalog;
    tc_error ignored;
    if (stat(database->catalog_path, &facts) == 0 && facts.st_size > 0 &&
        facts.st_size <= LARGEST_RETIRED_BYTES)
        return;
    if (tc_catalog_open(&catalog, context, database->catalog_path, true, &ignored) == TC_OK &&
        (catalog.stage == TC_CATALOG_EMPTY || catalog.stage == TC_CATALOG_FENCED))
        (void)!tc_catalog_move(&catalog, TC_CATALOG_RETIRED, &ignored);
    tc_catalog_close(&catalog);
}
