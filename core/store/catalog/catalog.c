#include "store/catalog/catalog.h"

#include <string.h>

#include "base/os/clock.h"
#include "store/segment/format.h"

#define APPLICATION_ID 1415934563 /* "Terc" */
#define PATIENCE_SECONDS 60
#define SPELL(number) #number
#define TEXT_OF(number) SPELL(number)

/* A row belongs to the generations from `born` up to, but not including, `died`. */
static const char *const creation[] = {
    "CREATE TABLE state (generation INTEGER NOT NULL)",
    "INSERT INTO state VALUES (0)",
    ("CREATE TABLE tables (id INTEGER PRIMARY KEY, name TEXT NOT NULL, definition BLOB NOT NULL, "
     "checksum INTEGER NOT NULL, digest INTEGER NOT NULL, born INTEGER NOT NULL, died INTEGER)"),
    ("CREATE TABLE segments (id INTEGER PRIMARY KEY AUTOINCREMENT, table_id INTEGER NOT NULL, "
     "file TEXT NOT NULL UNIQUE, rank INTEGER NOT NULL, entry BLOB NOT NULL, "
     "checksum INTEGER NOT NULL, born INTEGER NOT NULL, died INTEGER)"),
    ("CREATE TABLE declarations (kind INTEGER NOT NULL, name TEXT NOT NULL, sql BLOB NOT NULL, "
     "checksum INTEGER NOT NULL)"),
    "CREATE INDEX segments_in_order ON segments (table_id, rank)",
    "CREATE INDEX dead_segments ON segments (died) WHERE died IS NOT NULL",
    ("PRAGMA application_id = " TEXT_OF(APPLICATION_ID)),
    ("PRAGMA user_version = " TEXT_OF(TC_FORMAT_VERSION)),
};

static const char *name_of(const tc_catalog_file *catalog)
{
    return catalog->path ? catalog->path : "the catalog";
}

tc_status tc_catalog_blame(const tc_catalog_file *catalog, tc_status status, tc_error *err)
{
    if (status == TC_ERR_DATA) {
        tc_error_wrap(err, "cannot use '%s'", name_of(catalog));
        if (!err->hint[0])
            tc_error_hint(err, "if it is damaged, restore the database from a backup");
    }
    return status;
}

static tc_status report(const tc_catalog_file *catalog, int code, tc_error *err)
{
    const char *cause = catalog->sqlite ? sqlite3_errmsg(catalog->sqlite) : sqlite3_errstr(code);
    /* The last step of a commit, which by then everybody can see. */
    if (code == SQLITE_IOERR && sqlite3_extended_errcode(catalog->sqlite) == SQLITE_IOERR_DIR_FSYNC)
        return tc_fail(
            err, TC_ERR_IO,
            "the change was made, but a power cut may undo it: cannot sync the folder of '%s'",
            name_of(catalog));
    switch (code) {
    case SQLITE_BUSY:
        TC_TRY(tc_context_check(catalog->context, err));
        return tc_fail(err, TC_ERR_IO, "another process has held '%s' for over %d seconds",
                       name_of(catalog), PATIENCE_SECONDS);
    case SQLITE_NOMEM:
        return tc_fail(err, TC_ERR_MEMORY, "the system is out of memory");
    case SQLITE_ERROR:
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return tc_catalog_blame(catalog, tc_fail(err, TC_ERR_DATA, "%s", cause), err);
    default:
        return tc_fail(err, TC_ERR_IO, "cannot use '%s': %s", name_of(catalog), cause);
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

static int bind(sqlite3_stmt *prepared, int index, const tc_catalog_parameter *value)
{
    if (value->blob)
        return sqlite3_bind_blob64(prepared, index, value->blob, value->length, SQLITE_STATIC);
    return value->text ? sqlite3_bind_text(prepared, index, value->text, -1, SQLITE_STATIC)
                       : sqlite3_bind_int64(prepared, index, value->integer);
}

tc_status tc_catalog_run(tc_catalog_file *catalog, const tc_context *context,
                         tc_catalog_statement statement, tc_error *err)
{
    sqlite3_stmt *prepared;
    tc_status status = TC_OK;
    catalog->context = context;
    int code = sqlite3_prepare_v2(catalog->sqlite, statement.sql, -1, &prepared, NULL);
    for (int i = 0; code == SQLITE_OK && i < sqlite3_bind_parameter_count(prepared); i++)
        code = bind(prepared, i + 1, &statement.parameters[i]);
    while (status == TC_OK && (code == SQLITE_OK || code == SQLITE_ROW)) {
        code = sqlite3_step(prepared);
        if (code == SQLITE_ROW && statement.take_row)
            status = statement.take_row(statement.self, prepared, err);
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

tc_status tc_catalog_number(tc_catalog_file *catalog, const tc_context *context,
                            tc_catalog_statement statement, int64_t *out, tc_error *err)
{
    statement.take_row = take_number;
    statement.self = out;
    return tc_catalog_run(catalog, context, statement, err);
}

static tc_status run_plain(tc_catalog_file *catalog, const tc_context *context, const char *sql,
                           tc_error *err)
{
    return tc_catalog_run(catalog, context, (tc_catalog_statement){.sql = sql}, err);
}

tc_status tc_catalog_transact(tc_catalog_file *catalog, const tc_context *context, bool writes,
                              tc_status (*work)(void *, tc_error *), void *self, tc_error *err)
{
    TC_TRY(run_plain(catalog, context, writes ? "BEGIN IMMEDIATE" : "BEGIN", err));
    tc_status status = work(self, err);
    if (status == TC_OK)
        status = run_plain(catalog, context, "COMMIT", err);
    if (!sqlite3_get_autocommit(catalog->sqlite))
        sqlite3_exec(catalog->sqlite, "ROLLBACK", NULL, NULL, NULL);
    return status;
}

tc_status tc_catalog_generation(tc_catalog_file *catalog, const tc_context *context, int64_t *out,
                                tc_error *err)
{
    *out = -1;
    TC_TRY(tc_catalog_number(
        catalog, context, (tc_catalog_statement){.sql = "SELECT generation FROM state"}, out, err));
    return *out >= 0 ? TC_OK
                     : tc_catalog_blame(catalog, tc_fail(err, TC_ERR_DATA, "it has no state"), err);
}

typedef struct {
    tc_catalog_file *catalog;
    const tc_context *context;
    bool creates, is_empty;
} opening;

static tc_status read_number(const opening *job, const char *sql, int64_t *out, tc_error *err)
{
    return tc_catalog_number(job->catalog, job->context, (tc_catalog_statement){.sql = sql}, out,
                             err);
}

static tc_status inspect(void *self, tc_error *err)
{
    opening *job = self;
    int64_t objects = 0, application = 0, version = 0;
    TC_TRY(read_number(job, "SELECT count(*) FROM sqlite_schema", &objects, err));
    job->is_empty = objects == 0;
    for (size_t i = 0; job->is_empty && job->creates && i < TC_COUNT(creation); i++)
        TC_TRY(run_plain(job->catalog, job->context, creation[i], err));
    if (job->is_empty)
        return TC_OK;
    TC_TRY(read_number(job, "PRAGMA application_id", &application, err));
    TC_TRY(read_number(job, "PRAGMA user_version", &version, err));
    if (application != APPLICATION_ID)
        return tc_fail(err, TC_ERR_DATA, "'%s' is not a Tercet catalog", name_of(job->catalog));
    if (version == TC_FORMAT_VERSION)
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "'%s' has format version %lld, but this Tercet reads only %d",
                 name_of(job->catalog), (long long)version, TC_FORMAT_VERSION);
    tc_error_hint(err, "use a later version of Tercet");
    return TC_ERR_DATA;
}

/* Uses SQLite's rollback journal, since in its WAL mode even readers need write access. */
tc_status tc_catalog_open(tc_catalog_file *catalog, const tc_context *context, const char *path,
                          tc_error *err)
{
    *catalog = (tc_catalog_file){.path = path, .context = context};
    const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    const int code = sqlite3_open_v2(path ? path : ":memory:", &catalog->sqlite, flags, NULL);
    if (code != SQLITE_OK)
        return report(catalog, code, err);
    sqlite3_busy_handler(catalog->sqlite, wait_for_lock, catalog);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(catalog->sqlite, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    TC_TRY(run_plain(catalog, context, "PRAGMA synchronous = EXTRA", err));

    opening job = {catalog, context, false, false};
    TC_TRY(tc_catalog_transact(catalog, context, false, inspect, &job, err));
    job.creates = true;
    return job.is_empty ? tc_catalog_transact(catalog, context, true, inspect, &job, err) : TC_OK;
}

void tc_catalog_close(tc_catalog_file *catalog)
{
    sqlite3_close(catalog->sqlite);
    catalog->sqlite = NULL;
}
