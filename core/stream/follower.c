/* New rows are those of the segments loaded since the last poll, and those at the end of the
 * memtable. A flush sorts the memtable, so rows that were already shown from it cannot be found
 * in the new segments by position. They are recognised by their values, and skipped. */
#include "stream/follower.h"

#include "base/clock.h"
#include "data/key_table.h"
#include "stream/create.h"
#include "stream/rows_table.h"

/* One poll that found something. */
typedef struct {
    tc_follower *follower;
    tc_scene scene;
    tc_file next_claim;  /* takes over once the new segments are read */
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
    tc_file_close(&follower->claim);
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
    tc_inlet inlet = {.follows = true};
    TC_TRY(tc_check_clauses(follower->query, false, what, err));
    TC_TRY(tc_scene_take_snapshot(&self->scene));
    const tc_plan *plan = tc_continuous_bind(&self->scene, follower->query, &inlet);
    if (!plan)
        return err->status;
    if (!inlet.tail) {
        tc_error_set(err, TC_ERR_QUERY,
                     "--follow needs a query over MOST_RECENT of a stored table");
        tc_error_hint(err, "write FROM MOST_RECENT(DATA => t, TIMECOL => 'time', PERIOD => 10m)");
        return TC_ERR_QUERY;
    }
    TC_TRY(tc_check_steps(plan, &inlet, what, err));
    const size_t size = strlen(inlet.source) + 1;
    if (!(follower->table = tc_alloc(follower->context->memory, size, 1, err)))
        return TC_ERR_MEMORY;
    memcpy(follower->table, inlet.source, size);
    TC_TRY(tc_builder_init(&follower->logged, follower->context->memory, &inlet.rows->schema, err));
    return (self->tail = tc_bind_tail(&self->scene, &inlet)) ? TC_OK : err->status;
}

static tc_status find_loaded(catch_up *self, const tc_stored_table *table, tc_error *err)
{
    const tc_follower *follower = self->follower;
    tc_stored_table *loaded;
    if (!table || table->id != follower->id)
        return refuse_removal(follower, err);
    TC_TRY(
        tc_snapshot_loaded_since(self->scene.snapshot, table, follower->generation, &loaded, err));
    TC_TRY(tc_scene_keep_table(&self->scene, loaded));
    if (follower->stored_rows + tc_stored_table_rows(loaded) != tc_stored_table_rows(table))
        return refuse_removal(follower, err);
    return (self->loaded = tc_plan_scan_all(tc_scene_maker(&self->scene), &loaded->table))
               ? TC_OK
               : err->status;
}

static tc_status has_news(const tc_follower *follower, bool *out, tc_error *err)
{
    int64_t generation;
    const tc_backlog *backlog = tc_hub_find_backlog(follower->hub, follower->table);
    TC_TRY(tc_database_generation(follower->database, follower->context, &generation, err));
    *out = generation != follower->generation ||
           (backlog && backlog->rows.batch.rows != follower->logged.batch.rows);
    return TC_OK;
}

/* Under the WAL lock. Leaves the query NULL if nothing is new. */
static tc_status look(catch_up *self, tc_error *err)
{
    tc_follower *follower = self->follower;
    tc_scene *scene = &self->scene;
    tc_stored_table *table;
    bool is_new = true;
    TC_TRY(follower->table ? has_news(follower, &is_new, err) : begin(self, err));
    if (!is_new)
        return TC_OK;
    TC_TRY(tc_scene_table(scene, follower->table, &table));
    if (!self->tail)
        TC_TRY(find_loaded(self, table, err));
    const tc_backlog *backlog = tc_hub_find_backlog(follower->hub, follower->table);
    self->has_moved = !backlog || backlog->started != follower->backlog_started;
    if (backlog && !(self->logged = tc_scene_copy_backlog(
                         scene, backlog, self->has_moved ? 0 : follower->logged.batch.rows)))
        return err->status;
    follower->backlog_started = backlog ? backlog->started : 0;
    follower->id = table->id;
    follower->stored_rows = tc_stored_table_rows(table);
    follower->generation = tc_snapshot_generation(scene->snapshot);
    TC_TRY(tc_snapshot_claim_later(scene->snapshot, &self->next_claim, err));

    tc_inlet inlet = {.follows = true};
    if (!(self->input = tc_scene_spool(scene, &table->table.schema)) ||
        !(inlet.rows = tc_plan_scan_stream(tc_scene_maker(scene), follower->table,
                                           table->table.schema, self->input)))
        return err->status;
    return (self->query = tc_continuous_bind(scene, follower->query, &inlet)) ? TC_OK : err->status;
}

static tc_status count_seen(catch_up *self, tc_error *err)
{
    tc_scene *scene = &self->scene;
    const tc_batch *rows = &self->follower->logged.batch;
    const tc_schema *schema = tc_spool_schema(self->input);
    if (!(self->counts = tc_scene_array(scene, rows->rows, uint32_t)) ||
        !(self->ids = tc_scene_array(scene, TC_MAX(rows->rows, TC_BATCH_ROWS), uint32_t)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->unseen, scene->context.memory, schema, err));
    TC_TRY(tc_key_table_create(scene->context.memory, schema, &self->seen, err));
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
    tc_scene *scene = &self->scene;
    if (self->has_moved && follower->logged.batch.rows > 0) {
        TC_TRY(count_seen(self, err));
        tc_builder_clear(&follower->logged);
    }
    tc_spool *stored = tc_scene_run(scene, self->tail ? self->tail : self->loaded);
    TC_TRY(stored ? tc_spool_visit(&scene->context, stored, add_stored, self, err) : err->status);
    if (self->logged)
        TC_TRY(tc_spool_visit(&scene->context, self->logged, add_logged, self, err));
    tc_spool_seal(self->input);
    tc_spool *result = tc_scene_run(scene, self->query);
    if (!result)
        return err->status;
    return self->tail || tc_spool_rows(result) > 0
               ? follower->show(follower->self, result, self->tail != NULL, err)
               : TC_OK;
}

tc_status tc_follower_poll(tc_follower *follower, tc_error *err)
{
    catch_up self = {follower, .next_claim = TC_FILE_CLOSED};
    TC_TRY(tc_context_check(follower->context, err));
    TC_TRY(tc_hub_enter(follower->hub, follower->context, follower->database, err));
    tc_scene_init(&self.scene, follower->hub, follower->database, follower->context, err);
    self.scene.context.transaction_start = self.scene.context.now = tc_clock_wall();
    tc_status status = tc_hub_leave(follower->hub, look(&self, err), err);
    if (status == TC_OK && self.query)
        status = deliver(&self, err);
    if (self.next_claim.fd >= 0) {
        tc_file_close(&follower->claim);
        follower->claim = self.next_claim;
    }
    tc_key_table_destroy(self.seen);
    tc_builder_release(&self.unseen);
    tc_scene_release(&self.scene);
    return status;
}
