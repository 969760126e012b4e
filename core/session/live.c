#include "session/live.h"

#include "stream/hub.h"

struct tc_live {
    tc_database *database;
    tc_hub *hub;
};

tc_status tc_live_open(const tc_session_settings *settings, tc_live **out, tc_error *err)
{
    const tc_context context = {settings->memory, settings->fs, .threads = 1};
    tc_live *live = *out = tc_alloc_zeroed(settings->memory, 1, sizeof *live, err);
    if (!live)
        return TC_ERR_MEMORY;
    tc_status status = tc_database_open(&context, settings->database, &live->database, err);
    if (status == TC_OK)
        status = tc_hub_open(&context, settings->database, settings->publish_addresses,
                             settings->publish_address_count, &live->hub, err);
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
    tc_hub_close(live->hub);
    tc_database_close(live->database);
    tc_free(live);
}
