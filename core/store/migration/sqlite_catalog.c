#include "store/migration/sqlite_catalog.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "store/wal/log_file.h"

#define APPLICATION_ID 1415934563 /* "Terc" */
#define PATIENCE_SECONDS 60
#define SPELL(number) #number
#define TEXT_OF(number) SPELL(number)

/* A retired catalog keeps one table, because version 1 takes a file without any for a new one. */
static const char *const moves[] = {
    [TC_CATALOG_IN_USE] = "ALTER TABLE v1_state RENAME TO state;"
                          "ALTER TABLE v1_tables RENAME TO tables;"
                          "ALTER TABLE v1_segments RENAME TO segments;"
                          "ALTER TABLE v1_declarations RENAME TO declarations;"
                          "PRAGMA user_version = 1",
    [TC_CATALOG_FENCED] = "ALTER TABLE state RENAME TO v1_state;"
                          "ALTER TABLE tables RENAME TO v1_tables;"
                          "ALTER TABLE segments RENAME TO v1_segments;"
                          "ALTER TABLE declarations RENAME TO v1_declarations;"
                          "PRAGMA user_version = 2",
    [TC_CATALOG_RETIRED] = "DROP TABLE IF EXISTS v1_state; DROP TABLE IF EXISTS v1_tables;"
                           "DROP TABLE IF EXISTS v1_segments; DROP TABLE IF EXISTS v1_declarations;"
                           "CREATE TABLE moved_to_the_log (nothing_here INTEGER);"
                           "PRAGMA user_version = 2;"
                           "PRAGMA application_id = " TEXT_OF(APPLICATION_ID),
};

tc_status tc_catalog_blame(const tc_catalog_file *catalog, tc_status status, tc_error *err)
{
    if (status == TC_ERR_DATA) {
        tc_error_wrap(err, "cannot use '%s'", catalog->path);
        if (!err->hint[0])
            tc_error_hint(err, "if it is damaged, restore the database from a backup");
    }
    return status;
}

static tc_status report(const tc_catalog_file *catalog, int code, tc_error *err)
{
    const char *cause = catalog->sqlite ? sqlite3_errmsg(catalog->sqlite) : sqlite3_errstr(code);
    switch (code) {
    case SQLITE_BUSY:
        TC_TRY(tc_context_check(catalog->context, err));
        return tc_fail(err, TC_ERR_IO, "another process has held '%s' for over %d seconds",
                       catalog->path, PATIENCE_SECONDS);
    case SQLITE_NOMEM:
        return tc_fail(err, TC_ERR_MEMORY, "the system is out of memory");
    case SQLITE_ERROR:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return tc_catalog_blame(catalog, tc_fail(err, TC_ERR_DATA, "%s", cause), err);
    default:
        return tc_fail(err, TC_ERR_IO, "cannot use '%s': %s", catalog->path, cause);
    }
}

static int wait_for_lock(void *self, int attempts)
{
    tc_catalog_file *catalog = self;
    tc_error ignored;
    if (attempts == 0)
        catalog->waits_since = tc_clock_steady();
    sqlite3_sleep(TC_MIN(attempts + 1, 10));
    return tc_clock_steady() - catalog->waits_since < PATIENCE_SECONDS * INT64_C(1000000000) &&
           tc_context_check(catalog->context, &ignored) == TC_OK;
}

static tc_status run(tc_catalog_file *catalog, const char *sql, tc_error *err)
{
    const int code = sqlite3_exec(catalog->sqlite, sql, NULL, NULL, NULL);
    return code == SQLITE_OK ? TC_OK : report(catalog, code, err);
}

tc_status tc_catalog_select(tc_catalog_file *catalog, tc_catalog_query query, tc_error *err)
{
    char sql[256];
    sqlite3_stmt *prepared;
    tc_status status = TC_OK;
    snprintf(sql, sizeof sql, "SELECT %s FROM %s%s %s", query.columns,
             catalog->stage == TC_CATALOG_FENCED ? "v1_" : "", query.table,
             query.rest ? query.rest : "");
    int code = sqlite3_prepare_v2(catalog->sqlite, sql, -1, &prepared, NULL);
    if (code == SQLITE_OK && sqlite3_bind_parameter_count(prepared) > 0)
        code = query.text ? sqlite3_bind_text(prepared, 1, query.text, -1, SQLITE_STATIC)
                          : sqlite3_bind_int64(prepared, 1, query.integer);
    while (status == TC_OK && (code == SQLITE_OK || code == SQLITE_ROW)) {
        code = sqlite3_step(prepared);
        if (code == SQLITE_ROW)
            status = query.take_row(query.self, prepared, err);
    }
    if (status == TC_OK && code != SQLITE_DONE)
        status = report(catalog, code, err);
    sqlite3_finalize(prepared);
    return status;
}

static tc_status take_number(void *out, sqlite3_stmt *row, tc_error *err)
{
    (void)err;
    *(int64_t *)out = sqlite3_column_int64(row, 0);
    return TC_OK;
}

tc_status tc_catalog_number(tc_catalog_file *catalog, tc_catalog_query query, int64_t *out,
                            tc_error *err)
{
    query.take_row = take_number;
    query.self = out;
    return tc_catalog_select(catalog, query, err);
}

/* Commits if `status` is TC_OK. */
static tc_status end_transaction(tc_catalog_file *catalog, tc_status status, tc_error *err)
{
    if (status == TC_OK)
        status = run(catalog, "COMMIT", err);
    if (!sqlite3_get_autocommit(catalog->sqlite))
        sqlite3_exec(catalog->sqlite, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

tc_status tc_catalog_read(tc_catalog_file *catalog, tc_status (*work)(void *, tc_error *),
                          void *self, tc_error *err)
{
    TC_TRY(run(catalog, "BEGIN", err));
    return end_transaction(catalog, work(self, err), err);
}

tc_status tc_catalog_move(tc_catalog_file *catalog, tc_catalog_stage stage, tc_error *err)
{
    const bool has_rows = catalog->stage == TC_CATALOG_FENCED;
    TC_TRY(run(catalog, "PRAGMA synchronous = EXTRA; BEGIN IMMEDIATE", err));
    TC_TRY(end_transaction(catalog, run(catalog, moves[stage], err), err));
    catalog->stage = stage;
    return stage == TC_CATALOG_RETIRED && has_rows ? run(catalog, "VACUUM", err) : TC_OK;
}

static tc_status inspect(void *self, tc_error *err)
{
    tc_catalog_file *catalog = self;
    int64_t objects = 0, is_fenced = 0, application = 0, version = 0;
    const struct {
        tc_catalog_query query;
        int64_t *out;
    } facts[] = {
        {{"count(*)", .table = "sqlite_schema"}, &objects},
        {{"1", "sqlite_schema", .rest = "WHERE name = 'v1_state'"}, &is_fenced},
        {{"*", .table = "pragma_application_id"}, &application},
        {{"*", .table = "pragma_user_version"}, &version},
    };
    for (size_t i = 0; i < TC_COUNT(facts); i++)
        TC_TRY(tc_catalog_number(catalog, facts[i].query, facts[i].out, err));
    if (objects == 0)
        return TC_OK;
    if (application != APPLICATION_ID || version < 1)
        return tc_fail(err, TC_ERR_DATA, "'%s' is not a Tercet catalog", catalog->path);
    catalog->stage = version == 1 ? TC_CATALOG_IN_USE
                     : is_fenced  ? TC_CATALOG_FENCED
                                  : TC_CATALOG_RETIRED;
    if (version <= TC_FORMAT_VERSION)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA,
                 "'%s' has format version %lld, but this Tercet reads only up to %d", catalog->path,
                 (long long)version, TC_FORMAT_VERSION);
    tc_error_hint(err, "use a later version of Tercet");
    return TC_ERR_DATA;
}

tc_status tc_catalog_open(tc_catalog_file *catalog, const tc_context *context, const char *path,
                          bool creates, tc_error *err)
{
    *catalog = (tc_catalog_file){.path = path, .context = context};
    if (!creates && access(path, F_OK) != 0 && errno == ENOENT)
        return TC_OK;
    const int flags = SQLITE_OPEN_READWRITE | (creates ? SQLITE_OPEN_CREATE : 0);
    const int code = sqlite3_open_v2(path, &catalog->sqlite, flags, NULL);
    if (code != SQLITE_OK)
        return report(catalog, code, err);
    sqlite3_busy_handler(catalog->sqlite, wait_for_lock, catalog);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    return tc_catalog_read(catalog, inspect, catalog, err);
}

void tc_catalog_close(tc_catalog_file *catalog)
{
    sqlite3_close(catalog->sqlite);
    catalog->sqlite = NULL;
}
