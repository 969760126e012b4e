#include "stream/streams.h"

tc_status tc_streams_open(const tc_context *context, tc_database *database,
                          const char *const *addresses, size_t address_count, tc_streams **out,
                          tc_error *err)
{
    tc_streams *streams = *out = tc_alloc(context->memory, 1, sizeof *streams, err);
    if (!streams)
        return TC_ERR_MEMORY;
    *streams =
        (tc_streams){context->memory, database, .mutex = PTHREAD_MUTEX_INITIALIZER,
                     .queue = {PTHREAD_MUTEX_INITIALIZER, .is_full = PTHREAD_COND_INITIALIZER}};
    const tc_status status =
        tc_publisher_open(context->memory, addresses, address_count, &streams->publisher, err);
    if (status != TC_OK) {
        tc_streams_close(streams);
        *out = NULL;
    }
    return status;
}

void tc_streams_close(tc_streams *streams)
{
    if (!streams)
        return;
    tc_publisher_close(streams->publisher);
    tc_definition_set_release(streams->newest);
    tc_free(streams);
}

/* A reader of an old snapshot gets a set of its own, so that the writers keep their plans. */
tc_status tc_streams_definitions(tc_streams *streams, const tc_snapshot *snapshot,
                                 tc_definition_set **out, tc_error *err)
{
    const tc_version *version = tc_snapshot_version(snapshot);
    tc_definition_set *replaced = NULL;
    tc_status status = TC_OK;
    pthread_mutex_lock(&streams->mutex);
    if (streams->newest && streams->newest->schema == version->schema) {
        *out = tc_definition_set_retain(streams->newest);
    } else if ((status = tc_definition_set_create(streams->memory, version, out, err)) == TC_OK &&
               !version->is_overlay &&
               (!streams->newest || streams->newest->generation <= version->generation)) {
        replaced = streams->newest;
        streams->newest = tc_definition_set_retain(*out);
    }
    pthread_mutex_unlock(&streams->mutex);
    tc_definition_set_release(replaced);
    return status;
}
