#include "coordinator/cluster/worker_pool.h"

#include "base/os/clock.h"

/* For a worker that was started at the same time as the query. */
#define STARTING_GRACE_NS (500 * TC_NANOS_PER_MS)
/* For the last Dismiss to leave. */
#define LINGER_MS 200
/* From one control link in a row. */
#define MESSAGES_PER_TURN 16
/* For rows in one turn, so that a slow disk cannot keep heartbeats waiting. */
#define TURN_NS (10 * TC_NANOS_PER_MS)

tc_status tc_worker_pool_open(tc_worker_pool *pool, const tc_cluster_file *file,
                              const tc_access *access, tc_error *err)
{
    pool->file = file;
    TC_TRY(tc_network_create(access, &pool->network, err));
    for (size_t i = 0; i < file->worker_count; i++) {
        const tc_worker_spec *spec = &file->workers[i];
        pool->workers[i] = (tc_worker_state){
            .name = spec->name, .is_fragment = spec->is_fragment, .is_reducer = spec->is_reducer};
        for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++)
            TC_TRY(tc_link_connect(pool->network, &spec->addresses[channel], &spec->public_key,
                                   channel == TC_CHANNEL_CONTROL,
                                   &pool->connections[i].links[channel], err));
    }
    return TC_OK;
}

void tc_worker_pool_close(tc_worker_pool *pool)
{
    for (size_t i = 0; pool->network && i < pool->file->worker_count; i++)
        if (pool->connections[i].state == TC_CONNECTION_UP && !pool->workers[i].is_lost)
            tc_link_linger(pool->connections[i].links[TC_CHANNEL_CONTROL], LINGER_MS);
    tc_network_destroy(pool->network);
    pool->network = NULL;
}

void tc_worker_pool_send(tc_worker_pool *pool, uint32_t worker, tc_channel channel,
                         const Tercet__Envelope *envelope)
{
    tc_worker_connection *connection = &pool->connections[worker];
    /* The message makes the link connect again, and the worker may have new keys by now. */
    if (channel == TC_CHANNEL_CONTROL && connection->state == TC_CONNECTION_REFUSED)
        connection->state = TC_CONNECTION_PENDING;
    tc_link_send(connection->links[channel], NULL, envelope, NULL);
}

static tc_worker_connection_state state_after(tc_worker_connection_state state, tc_link_event event)
{
    switch (event) {
    case TC_LINK_UP:
        return TC_CONNECTION_UP;
    case TC_LINK_REFUSED:
        return TC_CONNECTION_REFUSED;
    case TC_LINK_DOWN:
        if (state == TC_CONNECTION_UP)
            return TC_CONNECTION_CLOSED;
        return state <= TC_CONNECTION_ABSENT ? TC_CONNECTION_HUNG_UP : state;
    default:
        return state == TC_CONNECTION_PENDING ? TC_CONNECTION_ABSENT : state;
    }
}

static void read_events(tc_worker_pool *pool, uint32_t worker)
{
    tc_worker_connection *connection = &pool->connections[worker];
    for (tc_link_event event;
         (event = tc_link_next_event(connection->links[TC_CHANNEL_CONTROL]));) {
        const tc_worker_connection_state state = state_after(connection->state, event);
        if (state != connection->state)
            connection->since = tc_network_now(pool->network);
        connection->state = state;
    }
}

static bool read_one(tc_worker_pool *pool, uint32_t worker, tc_channel channel,
                     tc_worker_pool_reader take, void *self)
{
    tc_incoming incoming;
    if (!tc_link_receive(pool->connections[worker].links[channel], &incoming))
        return false;
    if (incoming.envelope)
        take(self, worker, incoming.envelope, incoming.message);
    tc_exchange_message_destroy(incoming.message);
    return true;
}

/* A message from each worker in turn, going on from where the last turn ended. */
static bool read_rows(tc_worker_pool *pool, tc_worker_pool_reader take, void *self)
{
    const int64_t end = tc_clock_steady() + TURN_NS;
    const uint32_t count = (uint32_t)pool->file->worker_count;
    for (uint32_t quiet = 0; quiet < count;) {
        pool->last_read = (pool->last_read + 1) % count;
        quiet = read_one(pool, pool->last_read, TC_CHANNEL_SHUFFLE, take, self) ? 0 : quiet + 1;
        if (quiet == 0 && tc_clock_steady() > end)
            return true;
    }
    return false;
}

bool tc_worker_pool_read(tc_worker_pool *pool, tc_worker_pool_reader take, void *self)
{
    bool has_more = read_rows(pool, take, self);
    for (uint32_t i = 0; i < pool->file->worker_count; i++) {
        read_events(pool, i);
        int count = 0;
        while (count < MESSAGES_PER_TURN && read_one(pool, i, TC_CHANNEL_CONTROL, take, self))
            count++;
        has_more |= count == MESSAGES_PER_TURN;
    }
    return has_more;
}

tc_status tc_worker_pool_check(tc_worker_pool *pool, uint32_t worker, tc_error *err)
{
    const tc_worker_connection *connection = &pool->connections[worker];
    if (connection->state <= TC_CONNECTION_UP)
        return TC_OK;
    const tc_address_text at =
        tc_address_print(&pool->file->workers[worker].addresses[TC_CHANNEL_CONTROL]);
    if (connection->state == TC_CONNECTION_CLOSED)
        return tc_fail(err, TC_ERR_CLUSTER, "closed its connection");
    if (connection->state == TC_CONNECTION_REFUSED && !pool->file->has_keys) {
        tc_error_set(err, TC_ERR_DENIED,
                     "at %s refused the connection: it has keys, or another user started it",
                     at.text);
        tc_error_hint(err, "without keys a worker answers only the user who started it; put the "
                           "same keys in the coordinator's and the worker's cluster files");
        return TC_ERR_DENIED;
    }
    if (connection->state == TC_CONNECTION_REFUSED) {
        tc_error_set(err, TC_ERR_DENIED, "at %s refused the connection over its keys", at.text);
        tc_error_hint(err,
                      "the coordinator and the worker need the same keys in their cluster files");
        return TC_ERR_DENIED;
    }
    if (tc_network_now(pool->network) - connection->since < STARTING_GRACE_NS)
        return TC_OK;
    if (connection->state == TC_CONNECTION_ABSENT)
        return tc_fail(err, TC_ERR_CLUSTER, "cannot be reached at %s", at.text);
    return tc_fail(err, TC_ERR_CLUSTER, "at %s refused the connection (do the keys differ?)",
                   at.text);
}

size_t tc_worker_pool_fragment_count(const tc_worker_pool *pool)
{
    size_t count = 0;
    for (size_t i = 0; i < pool->file->worker_count; i++)
        count += pool->workers[i].is_fragment;
    return count;
}
