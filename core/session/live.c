#include "session/live.h"

#include "stream/views/expiry.h"

#define TICK_MICROS 250000

struct tc_live {
    tc_context context;
    tc_database *database;
    tc_wal_state *wal_state;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t mutex;
    pthread_cond_t closing;
    atomic_bool is_closing;
};

/* False once it is closing. */
static bool await_tick(tc_live *live)
{
    const struct timespec time = tc_deadline_after(TICK_MICROS);
    pthread_mutex_lock(&live->mutex);
    while (!live->is_closing && pthread_cond_timedwait(&live->closing, &live->mutex, &time) == 0)
        continue;
    pthread_mutex_unlock(&live->mutex);
    return !live->is_closing;
}

static void *maintain(void *self)
{
    tc_live *live = self;
    for (tc_status earlier = TC_OK; await_tick(live);) {
        tc_error error;
        tc_status status =
            tc_wal_state_lock_and_expire(live->wal_state, &live->context, live->database, &error);
        if (status == TC_OK)
            status = tc_wal_state_unlock(live->wal_state, TC_OK, &error);
        if (status != earlier && status != TC_OK && status != TC_ERR_CANCELLED)
            tc_context_notice(&live->context, "cannot tend the continuous views: %s",
                              error.message);
        earlier = status;
    }
    return NULL;
}

/* Replays the WAL now, so that damage is reported before any client connects. */
static tc_status start(tc_live *live, const tc_session_settings *settings, tc_error *err)
{
    TC_TRY(tc_database_open(&live->context, settings->database, &live->database, err));
    if (settings->segment_dir)
        TC_TRY(tc_database_place_segments(live->database, settings->segment_dir, err));
    TC_TRY(tc_wal_state_open(&live->context, settings->database, settings->publish_addresses,
                             settings->publish_address_count, &live->wal_state, err));
    TC_TRY(tc_wal_state_lock(live->wal_state, &live->context, live->database, err));
    tc_wal_state_unlock_no_sync(live->wal_state);
    live->has_thread = pthread_create(&live->thread, NULL, maintain, live) == 0;
    return live->has_thread ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "cannot start a thread");
}

tc_status tc_live_open(const tc_session_settings *settings, tc_live **out, tc_error *err)
{
    tc_live *live = *out = tc_alloc(settings->memory, 1, sizeof *live, err);
    if (!live)
        return TC_ERR_MEMORY;
    *live = (tc_live){.context = {.memory = settings->memory,
                                  .fs = settings->fs,
                                  .threads = tc_threads_for(settings->memory, settings->threads),
                                  .cancelled = &live->is_closing,
                                  .listener = settings->listener},
                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                      .closing = PTHREAD_COND_INITIALIZER};
    const tc_status status = start(live, settings, err);
    if (status != TC_OK) {
        tc_live_close(live);
        *out = NULL;
    }
    return status;
}

void tc_live_close(tc_live *live)
{
    if (!live)
        return;
    pthread_mutex_lock(&live->mutex);
    live->is_closing = true;
    pthread_cond_signal(&live->closing);
    pthread_mutex_unlock(&live->mutex);
    if (live->has_thread)
        pthread_join(live->thread, NULL);
    tc_wal_state_close(live->wal_state);
    tc_database_close(live->database);
    tc_free(live);
}

tc_wal_state *tc_live_wal_state(const tc_live *live)
{
    return live->wal_state;
}
