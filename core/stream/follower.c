/* New rows are those of the segments loaded since the last poll, and those at the end of the
 * memtable. A flush sorts the memtable, so rows that were already shown from it cannot be found
 * in the new segments by position. They are recognised by their values, and skipped. */
#include "stream/follower.h"

#include "base/os/clock.h"
#include "data/batch/key_table.h"
#include "exec/memory_table.h"
#include "stream/create.h"

/* One poll that found something. */
typedef struct {
    tc_follower *follower;
    tc_bind_context binding;
    tc_file next_pin;    /* takes over once the new segments are read */
    const tc_plan *tail; /* in the first poll; else the next three */
    const tc_plan *loaded;
    bool has_moved;   /* the rows seen in the WAL are among the loaded ones */
    tc_spool *logged; /* may be NULL */
    tc_spool *input;
    const tc_plan *query;

    tc_key_table *seen;
    uint32_t *counts, *ids; /* by key; by row of a batch */
    tc_builder unseen;
} catch_up;

void tc_follower_release(tc_follower *follower)
{
    tc_file_close(&follower->pin);
    tc_builder_release(&follower->logged);
    tc_free(follower->table);
}

static tc_status refuse_removal(const tc_follower *follower, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "rows were removed from \"%s\" while it was being followed",
                 follower->table);
    tc_error_hint(err, "only a table that just grows can be followed; start again from its tail");
    return TC_ERR_DATA;
}

static tc_status begin(catch_up *self, tc_error *err)
{
    tc_follower *follower = self->follower;
    const char *what = "followed query";
    tc_stream_input stream_input = {.follows = true};
    TC_TRY(tc_check_clauses(follower->query, false, what, err));
    TC_TRY(tc_bind_context_take_snapshot(&self->binding));
    const tc_plan *plan = tc_continuous_bind(&self->binding, follower->query, &stream_input);
    if (!plan)
        return err->status;
    if (!stream_input.tail) {
        tc_error_set(err, TC_ERR_QUERY,
                     "--follow needs a query over MOST_RECENT of a stored table");
        tc_error_hint(err, "write FROM MOST_RECENT(DATA => t, TIMECOL => 'time', PERIOD => 10m)");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_check_operators(plan, &stream_input, what, err));
    const size_t size = strlen(stream_input.source) + 1;
    if (!(follower->table = tc_alloc(follower->context->memory, size, 1, err)))
        return TC_ERR_MEMORY;
    memcpy(follower->table, stream_input.source, size);
    TC_TRY(tc_builder_init(&follower->logged, follower->context->memory, &stream_input.rows->schema,
                           err));
    return (self->tail = tc_bind_tail(&self->binding, &stream_input)) ? TC_OK : err->status;
}

static tc_status find_loaded(catch_up *self, const tc_stored_table *table, tc_error *err)
{
    const tc_follower *follower = self->follower;
    tc_stored_table *loaded;
    if (!table || table->id != follower->id)
        return refuse_removal(follower, err);
    TC_TRY(tc_snapshot_loaded_since(self->binding.snapshot, table, follower->generation, &loaded,
                                    err));
    TC_TRY(tc_bind_context_keep_table(&self->binding, loaded));
    if (follower->stored_rows + tc_stored_table_rows(loaded) != tc_stored_table_rows(table))
        return refuse_removal(follower, err);
    return (self->loaded = tc_plan_scan_all(tc_bind_context_maker(&self->binding), &loaded->table))
               ? TC_OK
               : err->status;
}

static tc_status has_news(const tc_follower *follower, bool *out, tc_error *err)
{
    int64_t generation;
    const tc_memtable *memtable = tc_wal_state_find_memtable(follower->wal_state, follower->table);
    TC_TRY(tc_database_generation(follower->database, follower->context, &generation, err));
    *out = generation != follower->generation ||
           (memtable && memtable->rows.batch.rows != follower->logged.batch.rows);
    return TC_OK;
}

/* Under the WAL lock. Leaves the query NULL if nothing is new. */
static tc_status look(catch_up *self, tc_error *err)
{
    tc_follower *follower = self->follower;
    tc_bind_context *binding = &self->binding;
    tc_stored_table *table;
    bool is_new = true;
    TC_TRY(follower->table ? has_news(follower, &is_new, err) : begin(self, err));
    if (!is_new)
        return TC_OK;
    TC_TRY(tc_bind_context_table(binding, follower->table, &table));
    if (!self->tail)
        TC_TRY(find_loaded(self, table, err));
    const tc_memtable *memtable = tc_wal_state_find_memtable(follower->wal_state, follower->table);
    self->has_moved = !memtable || memtable->started != follower->memtable_started;
    if (memtable && !(self->logged = tc_bind_context_copy_memtable(
                          binding, memtable, self->has_moved ? 0 : follower->logged.batch.rows)))
        return err->status;
    follower->memtable_started = memtable ? memtable->started : 0;
    follower->id = table->id;
    follower->stored_rows = tc_stored_table_rows(table);
    follower->generation = tc_snapshot_generation(binding->snapshot);
    TC_TRY(tc_snapshot_pin_later(binding->snapshot, &self->next_pin, err));

    tc_stream_input stream_input = {.follows = true};
    if (!(self->input = tc_bind_context_spool(binding, &table->table.schema)) ||
        !(stream_input.rows = tc_plan_scan_stream(tc_bind_context_maker(binding), follower->table,
                                                  table->table.schema, self->input)))
        return err->status;
    return (self->query = tc_continuous_bind(binding, follower->query, &stream_input))
               ? TC_OK
               : err->status;
}

static tc_status count_seen(catch_up *self, tc_error *err)
{
    tc_bind_context *binding = &self->binding;
    const tc_batch *rows = &self->follower->logged.batch;
    const tc_schema *schema = tc_spool_schema(self->input);
    if (!(self->counts = tc_bind_context_array(binding, rows->rows, uint32_t)) ||
        !(self->ids = tc_bind_context_array(binding, TC_MAX(rows->rows, TC_BATCH_ROWS), uint32_t)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->unseen, binding->context.memory, schema, err));
    TC_TRY(tc_key_table_create(binding->context.memory, schema, &self->seen, err));
    TC_TRY(tc_key_table_add(self->seen, rows, self->ids, err));
    for (size_t i = 0; i < rows->rows; i++)
        self->counts[self->ids[i]]++;
    return TC_OK;
}

static tc_status add_stored(void *job, const tc_batch *rows, tc_error *err)
{
    catch_up *self = job;
    if (self->seen) {
        size_t count = 0;
        tc_key_table_find(self->seen, rows, self->ids);
        for (uint32_t row = 0; row < rows->rows; row++) {
            const uint32_t id = self->ids[row];
            if (id != TC_NO_KEY && self->counts[id] > 0)
                self->counts[id]--;
            else
                self->ids[count++] = row;
        }
        TC_TRY(tc_builder_select(&self->unseen, rows, self->ids, count, err));
        rows = &self->unseen.batch;
    }
    return tc_spool_append(self->input, 0, rows, err);
}

/* The tail was taken from the memtable rows too. */
static tc_status add_logged(void *job, const tc_batch *rows, tc_error *err)
{
    catch_up *self = job;
    TC_TRY(tc_builder_append(&self->follower->logged, rows, 0, rows->rows, err));
    return self->tail ? TC_OK : tc_spool_append(self->input, 0, rows, err);
}

static tc_status deliver(catch_up *self, tc_error *err)
{
    tc_follower *follower = self->follower;
    tc_bind_context *binding = &self->binding;
    if (self->has_moved && follower->logged.batch.rows > 0) {
        TC_TRY(count_seen(self, err));
        tc_builder_clear(&follower->logged);
    }
    tc_spool *stored = tc_bind_context_run(binding, self->tail ? self->tail : self->loaded);
    TC_TRY(stored ? tc_spool_visit(&binding->context, stored, add_stored, self, err) : err->status);
    if (self->logged)
        TC_TRY(tc_spool_visit(&binding->context, self->logged, add_logged, self, err));
    tc_spool_seal(self->input);
    tc_spool *result = tc_bind_context_run(binding, self->query);
    if (!result)
        return err->status;
    return self->tail || tc_spool_rows(result) > 0
               ? follower->show(follower->self, result, self->tail != NULL, err)
               : TC_OK;
}

tc_status tc_follower_poll(tc_follower *follower, tc_error *err)
{
    catch_up self = {follower, .next_pin = TC_FILE_CLOSED};
    TC_TRY(tc_context_check(follower->context, err));
    TC_TRY(tc_wal_state_lock(follower->wal_state, follower->context, follower->database, err));
    tc_bind_context_init(&self.binding, follower->wal_state, follower->database, follower->context,
                         err);
    self.binding.context.transaction_start = self.binding.context.now = tc_clock_wall();
    tc_status status = tc_wal_state_unlock(follower->wal_state, look(&self, err), err);
    if (status == TC_OK && self.query)
        status = deliver(&self, err);
    if (self.next_pin.fd >= 0) {
        tc_file_close(&follower->pin);
        follower->pin = self.next_pin;
    }
    tc_key_table_destroy(self.seen);
    tc_builder_release(&self.unseen);
    tc_bind_context_release(&self.binding);
    return status;
}
