#include "store/catalog/delta.h"

#include "base/text/names.h"
#include "store/segment/format.h"

typedef struct {
    tc_catalog_file *catalog;
    const tc_context *context;
    const tc_catalog_delta *deltas;
    size_t count;
    int64_t generation;
} commit;

/* All statements share their parameters: the generation, the table, the message and its checksum,
 * a name, and the rank. */
static tc_status run(const commit *job, const tc_catalog_delta *delta, const char *name,
                     const char *sql, tc_error *err)
{
    const tc_catalog_statement statement = {
        sql, .parameters = {{.integer = job->generation},
                            {.integer = (int64_t)delta->table},
                            {.blob = delta->message, .length = delta->length},
                            {.integer = (int64_t)tc_checksum(delta->message, delta->length)},
                            {.text = name},
                            {.integer = delta->rank ? delta->rank : job->generation}}};
    return tc_catalog_run(job->catalog, job->context, statement, err);
}

/* For a statement that must find its row. */
static tc_status update(const commit *job, const tc_catalog_delta *delta, const char *name,
                        const char *sql, tc_error *err)
{
    TC_TRY(run(job, delta, name, sql, err));
    if (sqlite3_changes(job->catalog->sqlite) > 0)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                    "another statement dropped or rewrote \"%s\" meanwhile", delta->table_name);
    tc_error_hint(err, "nothing was changed; run the statement again");
    return TC_ERR_QUERY;
}

static tc_status refuse_same_name(void *wanted, sqlite3_stmt *row, tc_error *err)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (name && tc_names_match(name, wanted))
        return tc_fail_as(err, TC_ERR_QUERY,
                          sqlite3_column_int(row, 1) ? TC_SQLSTATE_DUPLICATE_TABLE
                                                     : TC_SQLSTATE_DUPLICATE_FUNCTION,
                          "%s \"%s\" already exists",
                          sqlite3_column_int(row, 1) ? "table" : "function", name);
    return TC_OK;
}

/* Tables count as views here. */
static tc_status check_name_is_free(const commit *job, const tc_catalog_delta *delta, uint64_t kind,
                                    tc_error *err)
{
    const tc_catalog_statement names = {
        "SELECT name, ?1 = ?2 FROM declarations WHERE kind = ?1 "
        "UNION ALL SELECT name, 1 FROM tables WHERE died IS NULL AND ?1 = ?2",
        {{.integer = (int64_t)kind}, {.integer = TC_DECLARED_VIEW}},
        refuse_same_name,
        (void *)delta->table_name};
    return tc_catalog_run(job->catalog, job->context, names, err);
}

/* A snapshot copies all declarations at once, so the old ones need not be kept for it. */
static tc_status apply_to_declaration(const commit *job, const tc_catalog_delta *delta,
                                      tc_error *err)
{
    if (delta->kind == TC_DELTA_UNDECLARE)
        return update(job, delta, delta->table_name,
                      "DELETE FROM declarations WHERE kind = ?2 AND checksum = ?4 AND name = ?5",
                      err);
    TC_TRY(check_name_is_free(job, delta, delta->table, err));
    return run(job, delta, delta->table_name, "INSERT INTO declarations VALUES (?2, ?5, ?3, ?4)",
               err);
}

static tc_status create_table(const commit *job, const tc_catalog_delta *delta, tc_error *err)
{
    TC_TRY(check_name_is_free(job, delta, TC_DECLARED_VIEW, err));
    return run(job, delta, delta->table_name,
               "INSERT INTO tables (id, name, definition, checksum, digest, born) "
               "VALUES (?2, ?5, ?3, ?4, ?4, ?1)",
               err);
}

static tc_status drop_table(const commit *job, const tc_catalog_delta *delta, tc_error *err)
{
    TC_TRY(update(job, delta, NULL, "UPDATE tables SET died = ?1 WHERE id = ?2 AND died IS NULL",
                  err));
    return run(job, delta, NULL,
               "UPDATE segments SET died = ?1 WHERE table_id = ?2 AND died IS NULL", err);
}

/* SQLite has no exclusive or. */
static tc_status apply_to_segment(const commit *job, const tc_catalog_delta *delta, tc_error *err)
{
    const tc_segment_name file = tc_segment_name_of(delta->segment);
    TC_TRY(update(job, delta, NULL,
                  "UPDATE tables SET digest = (digest | ?4) & ~(digest & ?4) "
                  "WHERE id = ?2 AND died IS NULL",
                  err));
    return update(job, delta, file.text,
                  delta->kind == TC_DELTA_ADD_SEGMENT
                      ? "INSERT INTO segments (table_id, file, rank, entry, checksum, born) "
                        "VALUES (?2, ?5, ?6, ?3, ?4, ?1)"
                      : "UPDATE segments SET died = ?1 WHERE file = ?5 AND died IS NULL",
                  err);
}

static tc_status apply(void *self, tc_error *err)
{
    commit *job = self;
    const tc_catalog_statement advance = {.sql = "UPDATE state SET generation = generation + 1"};
    TC_TRY(tc_catalog_run(job->catalog, job->context, advance, err));
    TC_TRY(tc_catalog_generation(job->catalog, job->context, &job->generation, err));
    for (const tc_catalog_delta *delta = job->deltas; delta < job->deltas + job->count; delta++)
        TC_TRY(delta->kind == TC_DELTA_CREATE_TABLE ? create_table(job, delta, err)
               : delta->kind == TC_DELTA_DROP_TABLE ? drop_table(job, delta, err)
               : delta->kind == TC_DELTA_DECLARE || delta->kind == TC_DELTA_UNDECLARE
                   ? apply_to_declaration(job, delta, err)
                   : apply_to_segment(job, delta, err));
    return TC_OK;
}

tc_status tc_catalog_commit(tc_catalog_file *catalog, const tc_context *context,
                            const tc_catalog_delta *deltas, size_t count, tc_error *err)
{
    commit job = {catalog, context, deltas, count, 0};
    return tc_catalog_transact(catalog, context, true, apply, &job, err);
}
