/* A message is read into columns for each of its tables, against one snapshot. If that needs new
 * tables or columns, one commit makes them all, and the message is read again.
 *
 * Points are nearly always new, so the rows of all tables are then committed as a plain insertion.
 * Only if that meets a stored key is the message read again for an upsert, which merges fields and
 * writes nothing for a point that is already there. So a batch that is sent twice reaches neither
 * the tables nor their views again. Any race with another writer also ends in reading again. */
#include "session/ingest/ingest.h"

#include "plan/bind/ddl/column_value.h"
#include "session/admission/admission.h"
#include "session/append/appender.h"
#include "session/ingest/repeats.h"
#include "session/ingest/table_growth.h"
#include "session/session_state.h"
#include "session/transaction/commit.h"
#include "sql/parse.h"

/* Each lost race is one that another writer has won. */
#define MOST_TRIES 32
#define CHECKED_POINTS 1024
/* A shorter message is not worth a large grant of memory. */
#define SLIGHT_BYTES ((size_t)1 << 20)

/* One table's points as rows. */
typedef struct {
    const tc_table_version *table;
    tc_batch batch;
    tc_value *defaults; /* for each column; NULL if there are none */
    tc_spool *spool;
} table_rows;

typedef struct {
    tc_statement_attempt *run;
    tc_ingestion *ingestion;
    tc_buffer frozen; /* ids of tables that their views keep from gaining columns */
    bool upserts, is_done;

    tc_point_tables points;
    table_rows *rows; /* for each of those tables */
} ingest;

static tc_store *store_of(const ingest *self)
{
    return &self->run->tables->store;
}

static tc_status read_points(ingest *self, tc_error *err)
{
    tc_point_reader *reader = self->ingestion->reader;
    tc_ingest_outcome *outcome = &self->ingestion->outcome;
    outcome->stored = outcome->refused = 0;
    reader->rewind(reader);
    for (;;) {
        const tc_agent_point *point;
        if ((outcome->stored + outcome->refused) % CHECKED_POINTS == 0)
            TC_TRY(tc_context_check(self->run->context, err));
        tc_status status = reader->next(reader, &point, err);
        if (status == TC_OK && !point)
            return TC_OK;
        if (status == TC_OK)
            status = tc_point_tables_add(&self->points, point, err);
        if (status != TC_OK && status != TC_ERR_DATA)
            return status;
        if (status == TC_OK) {
            outcome->stored++;
        } else if (outcome->refused++ == 0) {
            outcome->refusal = *err;
            outcome->refused_at = reader->locate(reader);
        }
    }
}

/* A tag's default is part of the key, so it is filled in at once. A field's must not replace a
 * stored value, so the upsert fills it in. */
static tc_status bind_defaults(ingest *self, const tc_point_table *points, table_rows *out)
{
    tc_binder *binder = &self->run->binder;
    const tc_table_definition *definition = &out->table->shared->definition;
    for (uint32_t i = 0; i < points->count; i++) {
        if (!points->columns[i].has_default)
            continue;
        if (!out->defaults && !(out->defaults = tc_bind_array(binder, points->count, tc_value)))
            return TC_ERR_MEMORY;
        tc_value *value = &out->defaults[i];
        TC_TRY(tc_bind_stored_constant(binder, definition, i, NULL, self->run->statement->subject,
                                       value));
        for (size_t row = 0; points->columns[i].role == TC_POINT_TAG && row < points->rows; row++)
            tc_fill_if_null(&out->batch.columns[i], row, value);
        self->upserts |= points->columns[i].role == TC_POINT_FIELD;
    }
    return TC_OK;
}

static tc_status make_rows(ingest *self, const tc_point_table *points, table_rows *out,
                           tc_error *err)
{
    tc_context *context = self->run->context;
    const tc_table_definition *definition = &points->stored->shared->definition;
    tc_vector *columns = tc_bind_array(&self->run->binder, 2 * points->count, tc_vector);
    if (!columns)
        return TC_ERR_MEMORY;
    *out = (table_rows){points->stored, .batch = {points->rows, points->count, columns}};
    for (size_t i = 0; i < points->count; i++)
        columns[i] = points->columns[i].cells;
    TC_TRY(bind_defaults(self, points, out));
    TC_TRY(tc_merge_repeats(context->memory, definition, &out->batch, err));
    for (size_t i = 0; i < points->count; i++)
        if (!memchr(columns[i].nulls, 1, out->batch.rows))
            columns[i].nulls = NULL;
    TC_TRY(tc_spool_create(context, &definition->schema, &out->spool, err));
    tc_batch part = {.columns = columns + points->count};
    for (size_t first = 0; first < out->batch.rows; first += part.rows) {
        tc_batch_slice(&out->batch, first, TC_MIN(out->batch.rows - first, TC_BATCH_ROWS), &part);
        TC_TRY(tc_spool_append_view(out->spool, 0, &part, err));
    }
    tc_spool_seal(out->spool);
    return tc_store_throttle(store_of(self), points->stored, err);
}

static tc_status insert_rows(ingest *self, tc_error *err)
{
    const size_t count = self->points.count;
    if (count == 1) {
        tc_spool *rows = self->rows->spool;
        self->rows->spool = NULL;
        return tc_append_spool(self->run, self->rows->table->id, rows, err);
    }
    tc_insertion *insertions = tc_bind_array(&self->run->binder, count, tc_insertion);
    if (!insertions)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        insertions[i] = (tc_insertion){self->points.tables[i].name, self->rows[i].spool};
    return tc_store_commit(store_of(self), insertions, count, NULL, err);
}

static tc_status upsert_rows(void *state, tc_error *err)
{
    const ingest *self = state;
    for (const table_rows *at = self->rows; at < self->rows + self->points.count; at++) {
        const tc_upsert upsert = {TC_ON_CONFLICT_MERGE, at->table->id, at->table->shared,
                                  .defaults = at->defaults};
        TC_TRY(tc_upsert_rows(self->run, &upsert, at->spool, err));
    }
    return TC_OK;
}

static tc_status store_points(ingest *self, tc_error *err)
{
    tc_ingest_outcome *outcome = &self->ingestion->outcome;
    TC_TRY(read_points(self, err));
    tc_point_tables_finish(&self->points);
    if (outcome->refused > 0 && self->ingestion->is_all_or_none)
        outcome->stored = 0;
    if ((self->is_done = outcome->stored == 0))
        return TC_OK;
    if (tc_point_tables_must_grow(&self->points))
        return tc_grow_tables(self->run, &self->points, &self->frozen, err);
    if (!(self->rows = tc_bind_array(&self->run->binder, self->points.count, table_rows)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < self->points.count; i++)
        TC_TRY(make_rows(self, &self->points.tables[i], &self->rows[i], err));
    TC_TRY(self->upserts ? tc_store_write_atomically(store_of(self), 0, upsert_rows, self, err)
                         : insert_rows(self, err));
    self->is_done = true;
    return TC_OK;
}

static tc_status try_once(ingest *self, tc_error *err)
{
    tc_statement_attempt *run = self->run;
    const tc_binder fresh = run->binder;
    tc_arena arena = {.memory = run->context->memory};
    TC_TRY(tc_store_begin_statement(store_of(self), err));
    run->binder.arena = &arena;
    self->rows = NULL;
    tc_point_tables_init(&self->points, run->tables, self->ingestion->reader->time_type,
                         &self->frozen);
    const tc_status status = store_points(self, err);
    for (size_t i = 0; self->rows && i < self->points.count; i++)
        tc_spool_destroy(self->rows[i].spool);
    tc_point_tables_release(&self->points);
    tc_arena_release(&arena);
    run->binder = fresh;
    tc_store_release_snapshot(store_of(self));
    return status;
}

static bool has_lost_race(const tc_error *err)
{
    return err->sqlstate == TC_SQLSTATE_SERIALIZATION_FAILURE ||
           err->sqlstate == TC_SQLSTATE_UNIQUE_VIOLATION ||
           err->sqlstate == TC_SQLSTATE_DUPLICATE_TABLE;
}

tc_status tc_run_ingest(tc_statement_attempt *run, tc_ingestion *ingestion, tc_error *err)
{
    ingest self = {run, ingestion, .frozen.memory = run->context->memory};
    tc_grant *grant = run->tables->settings->grant;
    if (grant && ingestion->reader->bytes > SLIGHT_BYTES)
        tc_grant_begin_write(grant);
    tc_status status = TC_OK;
    for (unsigned lost = 0; status == TC_OK && !self.is_done;) {
        status = try_once(&self, err);
        if (status != TC_OK && has_lost_race(err) && ++lost < MOST_TRIES) {
            self.upserts |= err->sqlstate == TC_SQLSTATE_UNIQUE_VIOLATION;
            status = TC_OK;
        }
    }
    tc_buffer_release(&self.frozen);
    run->row_count = status == TC_OK ? ingestion->outcome.stored : 0;
    return status;
}

/* As a COPY it is admitted, timed, shown and cancelled like any other write. */
tc_status tc_session_ingest(tc_session *session, tc_ingestion *ingestion, tc_error *err)
{
    static const char sql[] = "COPY points FROM STDIN";
    const tc_session_request request = {.feed = &(tc_copy_input){.ingestion = ingestion}};
    tc_script script;
    tc_status status = tc_script_parse(session->context.memory, sql, strlen(sql), &script, err);
    if (status == TC_OK)
        status =
            tc_session_execute(session, &script, script.first, &request, &(tc_outcome){0}, err);
    tc_script_release(&script);
    if (status != TC_OK)
        tc_sql_hide_from_error(err);
    return status;
}
