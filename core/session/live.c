#include "session/live.h"

#include "session/maintenance/maintenance.h"

struct tc_live {
    tc_context context;
    tc_database *database;
    tc_streams *streams;
    tc_maintenance *maintenance;
};

tc_status tc_open_database(const tc_context *context, const tc_session_settings *settings,
                           tc_database **database, tc_streams **streams, tc_error *err)
{
    if (settings->segment_dir && !settings->database)
        return tc_fail(err, TC_ERR_USAGE, "--segment-dir needs --db");
    TC_TRY(tc_database_open(context, settings->database, database, err));
    if (settings->segment_dir)
        TC_TRY(tc_database_place_segments(*database, settings->segment_dir, err));
    return tc_streams_open(context, *database, settings->publish_addresses,
                           settings->publish_address_count, streams, err);
}

/* Reads the WAL now, so that damage is reported before any client connects. */
static tc_status start(tc_live *live, const tc_session_settings *settings, tc_error *err)
{
    TC_TRY(tc_open_database(&live->context, settings, &live->database, &live->streams, err));
    TC_TRY(tc_database_migrate(live->database, &live->context, err));
    return tc_maintenance_start(live->streams, &live->context, &live->maintenance, err);
}

tc_status tc_live_open(const tc_session_settings *settings, tc_live **out, tc_error *err)
{
    tc_live *live = *out = tc_alloc(settings->memory, 1, sizeof *live, err);
    if (!live)
        return TC_ERR_MEMORY;
    *live = (tc_live){.context = {.memory = settings->memory,
                                  .fs = settings->fs,
                                  .threads = tc_threads_for(settings->memory, settings->threads),
                                  .listener = settings->listener}};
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
    tc_maintenance_stop(live->maintenance);
    tc_streams_close(live->streams);
    tc_database_close(live->database);
    tc_free(live);
}

tc_streams *tc_live_streams(const tc_live *live)
{
    return live->streams;
}

tc_maintenance *tc_live_maintenance(const tc_live *live)
{
    return live->maintenance;
}
