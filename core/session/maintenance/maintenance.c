/* A server has two threads, so that a long merge never delays a flush. One flushes the memtables
 * that are large or old enough, slides the windows of views, and writes checkpoints. The other
 * compacts, drops the partitions and groups whose ttl has passed, and collects garbage. Both have a
 * context of their own, so no statement's timeout or failure reaches them. Work that fails is
 * reported, and tried again after a pause that doubles each time; other tables go on.
 *
 * If writers outrun the threads, each write sleeps in proportion to the excess. A memtable of
 * HARD_PRESSURE thresholds makes its writers wait for its flush, which bounds its memory. */
#include "session/maintenance/maintenance.h"

#include <pthread.h>
#include <time.h>

#include "base/memory_gate.h"
#include "base/os/clock.h"
#include "session/maintenance/compaction.h"
#include "session/maintenance/flush.h"
#include "session/maintenance/retention.h"
#include "stream/views/expiry.h"

#define SECOND INT64_C(1000000)
#define TICK_MICROS (SECOND / 4)
#define OLDEST_ROW_MICROS (10 * SECOND)
/* Each flush makes a file, so with many tables, such as Prometheus's, rows wait this long for each.
 */
#define MICROS_PER_TABLE (SECOND / 10)
#define PAUSED_MICROS (5 * SECOND)
/* Freed memory that is not used again goes back to the system after once or twice this. */
#define SPARE_MICROS (5 * SECOND)
#define LONGEST_BACKOFF_MICROS (300 * SECOND)

#define SOFT_PRESSURE 2.0
#define HARD_PRESSURE 4.0
#define SOFT_RUNS 24
#define LONGEST_SLEEP_NANOS (100 * TC_NANOS_PER_MS)
/* The share of the memory limit that all memtables together may reach before a flush. */
#define MEMTABLES_SHARE 32

#define BACKGROUND_LIMITS ((tc_compaction_limits){UINT64_C(1) << 24, UINT64_C(1) << 21})
/* Without a server, a writer rewrites this many rows, or LOAD_AMPLIFICATION times its own. */
#define STEP_ROWS (UINT64_C(1) << 18)
#define LOAD_AMPLIFICATION 4

/* Work on the whole database goes under this in place of a table's id. */
#define NO_TABLE 0

typedef struct {
    uint64_t table;
    int64_t retry_at, pause; /* in microseconds, on the steady clock */
} backoff;

typedef struct maintenance_thread maintenance_thread;
struct maintenance_thread {
    tc_maintenance *owner;
    tc_context context;
    /* Returns whether there is more to do at once. */
    bool (*pass)(maintenance_thread *self, const tc_version *version);
    pthread_t thread;
    bool is_started;
    pthread_cond_t woken;
    atomic_bool is_wanted;
    backoff *backoffs;
    size_t backoff_count, backoff_capacity;
};

struct tc_maintenance {
    tc_database *database;
    tc_streams *streams;
    maintenance_thread flusher, compactor;
    pthread_mutex_t mutex; /* for the threads' waits */
    atomic_bool is_stopping;
    tc_maintenance_totals totals;
    _Atomic uint64_t lagging_table; /* whose runs are the backlog */
    /* The flusher's. */
    int64_t generation, changed_at, ticked_at, spared_at;
};

static int64_t steady_micros(void)
{
    return tc_clock_steady() / 1000;
}

/* Without a pin, so that it keeps no garbage: each job takes its own snapshot. Caller owns *out. */
static tc_status take_version(tc_database *database, const tc_context *context,
                              const tc_version **out, tc_error *err)
{
    tc_snapshot *snapshot;
    TC_TRY(tc_snapshot_take(database, context, &snapshot, err));
    *out = tc_version_retain(tc_snapshot_version(snapshot));
    tc_snapshot_release(snapshot);
    return TC_OK;
}

/* Where the memtables are too large together, those from their mean size on are due. */
static tc_flush_threshold find_threshold(const tc_version *version, const tc_memory *memory,
                                         bool has_server)
{
    tc_flush_threshold threshold = tc_flush_threshold_of(memory, has_server);
    uint64_t bytes = 0, count = 0;
    for (size_t i = 0; i < version->table_count; i++) {
        bytes += tc_memtable_size_of(version->tables[i]->memtable).bytes;
        count += version->tables[i]->memtable != NULL;
    }
    const uint64_t most =
        has_server ? tc_memory_ceiling(memory) / MEMTABLES_SHARE : 2 * threshold.bytes;
    if (count > 0 && bytes > most)
        threshold.bytes = TC_MIN(threshold.bytes, bytes / count);
    return threshold;
}

static backoff *find_backoff(const maintenance_thread *self, uint64_t table)
{
    for (size_t i = 0; i < self->backoff_count; i++)
        if (self->backoffs[i].table == table)
            return &self->backoffs[i];
    return NULL;
}

static bool may_try(const maintenance_thread *self, uint64_t table)
{
    const backoff *failed = find_backoff(self, table);
    return !self->owner->is_stopping && (!failed || steady_micros() >= failed->retry_at);
}

/* `table` is NULL for work on the whole database. */
static void note_outcome(maintenance_thread *self, const char *work, const tc_table_version *table,
                         tc_status status, tc_error *error)
{
    const uint64_t id = table ? table->id : NO_TABLE;
    backoff *failed = find_backoff(self, id);
    if (status == TC_OK && failed)
        *failed = self->backoffs[--self->backoff_count];
    if (status == TC_OK || self->owner->is_stopping)
        return;
    self->owner->totals.failures++;
    if (table)
        tc_context_notice(&self->context, "cannot %s \"%s\" for now: %s", work,
                          table->shared->definition.name, error->message);
    else
        tc_context_notice(&self->context, "cannot %s for now: %s", work, error->message);
    if (!failed) {
        if (tc_grow(self->context.memory, &self->backoffs, &self->backoff_capacity,
                    self->backoff_count + 1, sizeof *failed, error) != TC_OK)
            return;
        failed = &self->backoffs[self->backoff_count++];
        *failed = (backoff){id, .pause = TICK_MICROS};
    }
    failed->pause = TC_MIN(2 * failed->pause, LONGEST_BACKOFF_MICROS);
    failed->retry_at = steady_micros() + failed->pause;
}

static void wake(maintenance_thread *thread)
{
    if (atomic_exchange(&thread->is_wanted, true))
        return;
    pthread_mutex_lock(&thread->owner->mutex);
    pthread_cond_signal(&thread->woken);
    pthread_mutex_unlock(&thread->owner->mutex);
}

/* The flusher does this, because the compactor may be in a long job. */
static tc_status measure_lag(maintenance_thread *self, tc_error *err)
{
    tc_snapshot *snapshot;
    TC_TRY(tc_snapshot_take(self->owner->database, &self->context, &snapshot, err));
    const tc_version *version = tc_snapshot_version(snapshot);
    size_t most = 0;
    for (size_t i = 0; i < version->table_count; i++) {
        tc_stored_table *table;
        size_t runs;
        /* The compactor reports a table that cannot be listed. */
        if (tc_snapshot_table_by_id(snapshot, version->tables[i]->id, &table, err) == TC_OK &&
            tc_compaction_backlog(table, SOFT_RUNS, &runs, err) == TC_OK && runs > most) {
            most = runs;
            self->owner->lagging_table = table->id;
        }
    }
    self->owner->totals.backlog_runs = most;
    tc_snapshot_release(snapshot);
    return TC_OK;
}

/* Each is tried, whatever the others meet. */
static tc_status tend_database(maintenance_thread *self, int64_t generation, tc_error *err)
{
    tc_maintenance *owner = self->owner;
    const int64_t now = steady_micros();
    tc_status status = TC_OK;
    tc_error later;
    if (generation != owner->generation)
        owner->changed_at = now;
    owner->generation = generation;
    if (now - owner->spared_at >= SPARE_MICROS) {
        owner->spared_at = now;
        tc_memory_keep_spares(self->context.memory, true);
    }
    if (now - owner->ticked_at >= TICK_MICROS) {
        owner->ticked_at = now;
        status = tc_views_expire(owner->streams, &self->context, TC_EXPIRE_WINDOWS, err);
        const tc_status measured = measure_lag(self, status == TC_OK ? err : &later);
        status = status == TC_OK ? measured : status;
    }
    const tc_status written = tc_database_checkpoint_if_due(
        owner->database, &self->context, now - owner->changed_at >= PAUSED_MICROS,
        status == TC_OK ? err : &later);
    return status == TC_OK ? written : status;
}

static void measure_memtables(const tc_version *version, tc_maintenance_totals *totals)
{
    uint64_t rows = 0, bytes = 0;
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_memtable_size size = tc_memtable_size_of(version->tables[i]->memtable);
        rows += size.rows;
        bytes += size.bytes;
    }
    totals->memtable_rows = rows;
    totals->memtable_bytes = bytes;
}

static bool flush_pass(maintenance_thread *self, const tc_version *version)
{
    measure_memtables(version, &self->owner->totals);
    const tc_flush_threshold threshold = find_threshold(version, self->context.memory, true);
    const int64_t too_old =
        tc_clock_wall() -
        TC_MAX(OLDEST_ROW_MICROS, (int64_t)version->table_count * MICROS_PER_TABLE);
    tc_error error;
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_table_version *table = version->tables[i];
        const int64_t oldest = tc_memtable_size_of(table->memtable).oldest_time;
        const bool is_due = tc_flush_pressure(table->memtable, threshold) >= 1 || oldest <= too_old;
        if (!table->memtable || !is_due || !may_try(self, table->id))
            continue;
        const tc_status status =
            tc_flush_table(self->owner->database, &self->context, table->id, false, &error);
        note_outcome(self, "flush", table, status, &error);
        self->owner->totals.flushes += status == TC_OK;
        wake(&self->owner->compactor);
    }
    if (may_try(self, NO_TABLE))
        note_outcome(self, "tend the log and the continuous views", NULL,
                     tend_database(self, version->generation, &error), &error);
    return false;
}

static tc_status free_room(maintenance_thread *self, tc_error *err)
{
    tc_error later;
    const tc_status expired =
        tc_views_expire(self->owner->streams, &self->context, TC_EXPIRE_TTL, err);
    const tc_status collected = tc_database_collect_garbage(self->owner->database, &self->context,
                                                            expired == TC_OK ? err : &later);
    return expired == TC_OK ? collected : expired;
}

static bool compact_pass(maintenance_thread *self, const tc_version *version)
{
    tc_database *database = self->owner->database;
    bool has_more = false;
    tc_error error;
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_table_version *table = version->tables[i];
        bool has_run;
        if (!may_try(self, table->id))
            continue;
        const tc_status status =
            tc_expire_table(database, &self->context, table, tc_clock_wall(), &error);
        if (status != TC_OK)
            note_outcome(self, "apply the ttl of", table, status, &error);
        if (status != TC_OK || !table->segments)
            continue;
        const int64_t start = tc_clock_steady();
        note_outcome(self, "compact", table,
                     tc_compact_table(database, &self->context, table->id, tc_clock_wall(),
                                      BACKGROUND_LIMITS, &has_run, &error),
                     &error);
        self->owner->totals.compactions += has_run;
        self->owner->totals.compaction_ns += has_run ? (uint64_t)(tc_clock_steady() - start) : 0;
        has_more |= has_run;
    }
    if (may_try(self, NO_TABLE))
        note_outcome(self, "free unused room", NULL, free_room(self, &error), &error);
    return has_more;
}

static void await_work(maintenance_thread *self, int64_t micros)
{
    const int64_t until = steady_micros() + micros;
    const struct timespec time = {until / SECOND, until % SECOND * 1000};
    pthread_mutex_lock(&self->owner->mutex);
    while (!self->is_wanted && !self->owner->is_stopping &&
           pthread_cond_clockwait(&self->woken, &self->owner->mutex, CLOCK_MONOTONIC, &time) == 0)
        continue;
    self->is_wanted = false;
    pthread_mutex_unlock(&self->owner->mutex);
}

static void *run_thread(void *thread)
{
    maintenance_thread *self = thread;
    for (bool has_more = false; !self->owner->is_stopping;) {
        if (!has_more)
            await_work(self, self == &self->owner->flusher ? TICK_MICROS : SECOND);
        const tc_version *version = NULL;
        tc_error error;
        const tc_status status =
            take_version(self->owner->database, &self->context, &version, &error);
        if (status != TC_OK && may_try(self, NO_TABLE))
            note_outcome(self, "read the log", NULL, status, &error);
        has_more = status == TC_OK && self->pass(self, version);
        tc_version_release(version);
    }
    return NULL;
}

static tc_status start_thread(tc_maintenance *owner, maintenance_thread *self,
                              const tc_context *model,
                              bool (*pass)(maintenance_thread *self, const tc_version *version),
                              tc_error *err)
{
    self->owner = owner;
    self->pass = pass;
    /* Half of the cores are left to the queries. */
    self->context = (tc_context){.memory = model->memory,
                                 .fs = model->fs,
                                 .threads = TC_MAX(model->threads / 2, 1),
                                 .cancelled = &owner->is_stopping,
                                 .listener = model->listener};
    self->is_started = pthread_create(&self->thread, NULL, run_thread, self) == 0;
    return self->is_started ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "cannot start a thread");
}

tc_status tc_maintenance_start(tc_streams *streams, const tc_context *context, tc_maintenance **out,
                               tc_error *err)
{
    tc_maintenance *self = *out = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_maintenance){streams->database, streams, .flusher.woken = PTHREAD_COND_INITIALIZER,
                             .compactor.woken = PTHREAD_COND_INITIALIZER,
                             .mutex = PTHREAD_MUTEX_INITIALIZER};
    streams->has_maintenance = true;
    if (!tc_database_is_writable(self->database))
        return TC_OK;
    tc_status status = start_thread(self, &self->compactor, context, compact_pass, err);
    if (status == TC_OK)
        status = start_thread(self, &self->flusher, context, flush_pass, err);
    if (status != TC_OK) {
        tc_maintenance_stop(self);
        *out = NULL;
    }
    return status;
}

static void stop_thread(maintenance_thread *self)
{
    if (!self->is_started)
        return;
    pthread_mutex_lock(&self->owner->mutex);
    pthread_cond_signal(&self->woken);
    pthread_mutex_unlock(&self->owner->mutex);
    pthread_join(self->thread, NULL);
    tc_free(self->backoffs);
}

/* Applies each ttl, and flushes the memtables that are due without a server. After a flush or a
 * load, the table gets one job of compaction. */
static tc_status step(tc_database *database, tc_context *context, const tc_version *version,
                      tc_loaded_rows loaded, int64_t now, tc_error *err)
{
    const tc_flush_threshold threshold = find_threshold(version, context->memory, false);
    for (size_t i = 0; i < version->table_count; i++)
        TC_TRY(tc_expire_table(database, context, version->tables[i], now, err));
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_table_version *table = version->tables[i];
        const bool is_due = tc_flush_pressure(table->memtable, threshold) >= 1;
        const uint64_t own = table->id == loaded.table ? loaded.rows : 0;
        const uint64_t share = TC_MAX(STEP_ROWS, LOAD_AMPLIFICATION * own);
        bool has_run;
        if (is_due)
            TC_TRY(tc_flush_table(database, context, table->id, false, err));
        if (is_due || own > 0)
            TC_TRY(tc_compact_table(database, context, table->id, now,
                                    (tc_compaction_limits){share, share}, &has_run, err));
    }
    return TC_OK;
}

static void report(const tc_context *context, tc_status status, const tc_error *error)
{
    if (status != TC_OK && status != TC_ERR_CANCELLED)
        tc_context_notice(context, "maintenance is left for later: %s", error->message);
}

void tc_maintenance_step(tc_database *database, const tc_context *context, tc_loaded_rows loaded,
                         int64_t now)
{
    tc_context own = tc_context_apart(context);
    const tc_version *version = NULL;
    tc_error error;
    own.deadline = 0;
    tc_status status = take_version(database, &own, &version, &error);
    if (status == TC_OK)
        status = step(database, &own, version, loaded, now, &error);
    tc_version_release(version);
    report(context, status, &error);
    report(context, tc_database_collect_garbage(database, &own, &error), &error);
    report(context, tc_database_checkpoint_if_due(database, &own, true, &error), &error);
}

void tc_maintenance_stop(tc_maintenance *maintenance)
{
    if (!maintenance)
        return;
    maintenance->is_stopping = true;
    stop_thread(&maintenance->flusher);
    stop_thread(&maintenance->compactor);
    if (maintenance->flusher.is_started) {
        tc_context *context = &maintenance->flusher.context;
        context->cancelled = NULL;
        tc_memory_keep_spares(context->memory, false);
        tc_maintenance_step(maintenance->database, context, (tc_loaded_rows){0}, tc_clock_wall());
    }
    tc_free(maintenance);
}

const tc_maintenance_totals *tc_maintenance_totals_of(const tc_maintenance *maintenance)
{
    return &maintenance->totals;
}

/* `excess` is 1 for the longest sleep. It leaves most of the statement's time to the statement. */
static void sleep_for(tc_maintenance *maintenance, const tc_context *context, double excess)
{
    int64_t nanos = (int64_t)(TC_MIN(excess, 1) * (double)LONGEST_SLEEP_NANOS);
    if (context->deadline)
        nanos = TC_MIN(nanos, (context->deadline - tc_clock_steady()) / 4);
    if (nanos <= 0)
        return;
    nanosleep(&(struct timespec){0, nanos}, NULL);
    maintenance->totals.delay_ns += (uint64_t)nanos;
}

tc_status tc_maintenance_throttle(tc_maintenance *maintenance, tc_database *database,
                                  tc_context *context, const tc_version *version,
                                  const tc_table_version *table, tc_error *err)
{
    if (!tc_database_is_writable(
            database)) /* it has no maintenance, and the commit refuses the write */
        return TC_OK;
    const tc_memory *memory = maintenance ? maintenance->flusher.context.memory : context->memory;
    const tc_flush_threshold threshold = tc_flush_threshold_of(memory, maintenance);
    const tc_table_version *const *concerned = table ? &table : version->tables;
    double excess = 0;
    for (size_t i = 0; i < (table ? 1 : version->table_count); i++) {
        const double pressure = tc_flush_pressure(concerned[i]->memtable, threshold);
        if (pressure >= HARD_PRESSURE) {
            TC_TRY(tc_flush_table(database, context, concerned[i]->id, true, err));
        } else if (maintenance && pressure >= 1) {
            wake(&maintenance->flusher);
            excess = TC_MAX(excess, (pressure - SOFT_PRESSURE) / (HARD_PRESSURE - SOFT_PRESSURE));
        }
        if (maintenance && maintenance->lagging_table == concerned[i]->id)
            excess = TC_MAX(excess,
                            ((double)maintenance->totals.backlog_runs - SOFT_RUNS + 1) / SOFT_RUNS);
    }
    if (maintenance && excess > 0)
        sleep_for(maintenance, context, excess);
    return TC_OK;
}
