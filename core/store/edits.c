#include "store/edits.h"

#include "base/names.h"
#include "store/format.h"

typedef struct {
    tc_catalog_file *catalog;
    const tc_context *context;
    const tc_edit *edits;
    size_t count;
    int64_t generation;
} commit;

/* All statements share their parameters: the generation, the table, the message and its checksum,
 * a name, and the rank. */
static tc_status run(const commit *job, const tc_edit *edit, const char *name, const char *sql,
                     tc_error *err)
{
    const tc_catalog_statement statement = {
        sql, .parameters = {{.integer = job->generation},
                            {.integer = (int64_t)edit->table},
                            {.blob = edit->message, .length = edit->length},
                            {.integer = (int64_t)tc_checksum(edit->message, edit->length)},
                            {.text = name},
                            {.integer = edit->rank ? edit->rank : job->generation}}};
    return tc_catalog_run(job->catalog, job->context, statement, err);
}

/* For a statement that must find its row. */
static tc_status update(const commit *job, const tc_edit *edit, const char *name, const char *sql,
                        tc_error *err)
{
    TC_TRY(run(job, edit, name, sql, err));
    if (sqlite3_changes(job->catalog->sqlite) > 0)
        return TC_OK;
    tc_error_set(err, TC_ERR_QUERY, "another statement dropped or rewrote \"%s\" meanwhile",
                 edit->table_name);
    tc_error_hint(err, "nothing was changed; run the statement again");
    return TC_ERR_QUERY;
}

static tc_status refuse_same_name(void *wanted, sqlite3_stmt *row, tc_error *err)
{
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (name && tc_names_match(name, wanted))
        return tc_fail(err, TC_ERR_QUERY, "%s \"%s\" already exists",
                       sqlite3_column_int(row, 1) ? "table" : "function", name);
    return TC_OK;
}

/* Tables count as views here. */
static tc_status claim_name(const commit *job, const tc_edit *edit, uint64_t kind, tc_error *err)
{
    const tc_catalog_statement names = {
        "SELECT name, ?1 = ?2 FROM declarations WHERE kind = ?1 "
        "UNION ALL SELECT name, 1 FROM tables WHERE died IS NULL AND ?1 = ?2",
        {{.integer = (int64_t)kind}, {.integer = TC_DECLARED_VIEW}},
        refuse_same_name,
        (void *)edit->table_name};
    return tc_catalog_run(job->catalog, job->context, names, err);
}

/* A snapshot copies all declarations at once, so the old ones need not be kept for it. */
static tc_status edit_declaration(const commit *job, const tc_edit *edit, tc_error *err)
{
    if (edit->kind == TC_EDIT_UNDECLARE)
        return update(job, edit, edit->table_name,
                      "DELETE FROM declarations WHERE kind = ?2 AND checksum = ?4 AND name = ?5",
                      err);
    TC_TRY(claim_name(job, edit, edit->table, err));
    return run(job, edit, edit->table_name, "INSERT INTO declarations VALUES (?2, ?5, ?3, ?4)",
               err);
}

static tc_status create_table(const commit *job, const tc_edit *edit, tc_error *err)
{
    TC_TRY(claim_name(job, edit, TC_DECLARED_VIEW, err));
    return run(job, edit, edit->table_name,
               "INSERT INTO tables (id, name, definition, checksum, digest, born) "
               "VALUES (?2, ?5, ?3, ?4, ?4, ?1)",
               err);
}

static tc_status drop_table(const commit *job, const tc_edit *edit, tc_error *err)
{
    TC_TRY(
        update(job, edit, NULL, "UPDATE tables SET died = ?1 WHERE id = ?2 AND died IS NULL", err));
    return run(job, edit, NULL,
               "UPDATE segments SET died = ?1 WHERE table_id = ?2 AND died IS NULL", err);
}

/* SQLite has no exclusive or. */
static tc_status edit_segment(const commit *job, const tc_edit *edit, tc_error *err)
{
    const tc_segment_name file = tc_segment_name_of(edit->segment);
    TC_TRY(update(job, edit, NULL,
                  "UPDATE tables SET digest = (digest | ?4) & ~(digest & ?4) "
                  "WHERE id = ?2 AND died IS NULL",
                  err));
    return update(job, edit, file.text,
                  edit->kind == TC_EDIT_ADD_SEGMENT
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
    for (const tc_edit *edit = job->edits; edit < job->edits + job->count; edit++)
        TC_TRY(edit->kind == TC_EDIT_CREATE_TABLE ? create_table(job, edit, err)
               : edit->kind == TC_EDIT_DROP_TABLE ? drop_table(job, edit, err)
               : edit->kind == TC_EDIT_DECLARE || edit->kind == TC_EDIT_UNDECLARE
                   ? edit_declaration(job, edit, err)
                   : edit_segment(job, edit, err));
    return TC_OK;
}

tc_status tc_edits_commit(tc_catalog_file *catalog, const tc_context *context, const tc_edit *edits,
                          size_t count, tc_error *err)
{
    commit job = {catalog, context, edits, count, 0};
    return tc_catalog_transact(catalog, context, true, apply, &job, err);
}
