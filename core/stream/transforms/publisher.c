#include "stream/transforms/publisher.h"

#include <pthread.h>
#include <unistd.h>

#include "base/os/relay.h"
#include "base/os/zeromq.h"
#include "output/writer.h"
#include "stream/transforms/endpoint.h"

/* For each subscriber; one that falls further behind misses rows. */
#define QUEUED_ROWS 65536
#define LINGER_MILLISECONDS 1000
#define LONGEST_SUBSCRIPTION 4096

#define REFUSAL "--publish has no password or keys, so only the user who started it may subscribe"

typedef struct {
    void *socket;
    tc_relay *relay;
    tc_socket_file file;
} outlet;

struct tc_publisher {
    void *zmq;
    const char *const *addresses;
    size_t count;
    pthread_mutex_t mutex;
    pthread_cond_t advanced;
    uint64_t queued, turn; /* only the holder of the turn uses the sockets */
    outlet outlets[];
};

static bool set_option(void *socket, int name, int value)
{
    return tc_zmq.setsockopt(socket, name, &value, sizeof value) == 0;
}

static tc_status open_outlet(void *zmq, const char *address, outlet *out, tc_error *err)
{
    int listener, inner;
    TC_TRY(tc_endpoint_listen(address, &listener, &out->file, err));
    TC_TRY(tc_relay_start(listener, REFUSAL, &out->relay, &inner, err));
    const int64_t longest = LONGEST_SUBSCRIPTION;
    void *socket = out->socket = zmq ? tc_zmq.socket(zmq, ZMQ_PUB) : NULL;
    if (socket && set_option(socket, ZMQ_SNDHWM, QUEUED_ROWS) &&
        set_option(socket, ZMQ_LINGER, LINGER_MILLISECONDS) &&
        tc_zmq.setsockopt(socket, ZMQ_MAXMSGSIZE, &longest, sizeof longest) == 0 &&
        set_option(socket, ZMQ_IPC_FILTER_PID, getpid()) && set_option(socket, ZMQ_USE_FD, inner) &&
        tc_zmq.bind(socket, TC_RELAY_ENDPOINT) == 0)
        return TC_OK;
    tc_error_set(err, TC_ERR_IO, "%s", tc_zmq.strerror(errno));
    close(inner);
    return TC_ERR_IO;
}

tc_status tc_publisher_open(tc_memory *memory, const char *const *addresses, size_t count,
                            tc_publisher **out, tc_error *err)
{
    *out = NULL;
    if (count == 0)
        return TC_OK;
    TC_TRY(tc_zmq_load(err));
    tc_publisher *self = tc_alloc_zeroed(memory, 1, sizeof *self + count * sizeof(outlet), err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_publisher){tc_zmq.ctx_new(), addresses, count, .mutex = PTHREAD_MUTEX_INITIALIZER,
                           .advanced = PTHREAD_COND_INITIALIZER};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < count; i++) {
        status = open_outlet(self->zmq, addresses[i], &self->outlets[i], err);
        if (status != TC_OK)
            tc_error_wrap(err, "cannot publish at '%s'", addresses[i]);
    }
    if (status == TC_OK)
        *out = self;
    else
        tc_publisher_close(self);
    return status;
}

void tc_publisher_close(tc_publisher *publisher)
{
    if (!publisher)
        return;
    for (size_t i = 0; i < publisher->count && publisher->outlets[i].socket; i++)
        tc_zmq.close(publisher->outlets[i].socket);
    while (publisher->zmq && tc_zmq.ctx_term(publisher->zmq) != 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < publisher->count; i++) {
        tc_socket_file_remove(&publisher->outlets[i].file);
        tc_relay_stop(publisher->outlets[i].relay, LINGER_MILLISECONDS);
    }
    tc_free(publisher);
}

static void *find_socket(const tc_publisher *publisher, const char *address)
{
    for (size_t i = 0; publisher && i < publisher->count; i++)
        if (strcmp(publisher->addresses[i], address) == 0)
            return publisher->outlets[i].socket;
    return NULL;
}

bool tc_publisher_allows(const tc_publisher *publisher, const char *address)
{
    return find_socket(publisher, address) != NULL;
}

uint64_t tc_publisher_queue(tc_publisher *publisher)
{
    pthread_mutex_lock(&publisher->mutex);
    const uint64_t place = publisher->queued++;
    pthread_mutex_unlock(&publisher->mutex);
    return place;
}

typedef struct {
    void *socket;
    const char *topic;
    tc_printer printer; /* its flush_bytes are 0, so it writes one row at a time */
    tc_buffer line;
} sending;

static bool send_frame(void *socket, const char *bytes, size_t length, int flags)
{
    while (tc_zmq.send(socket, bytes, length, flags) < 0)
        if (errno != EINTR)
            return false;
    return true;
}

static tc_status send_batch(void *job, const tc_batch *rows, tc_error *err)
{
    sending *self = job;
    for (size_t row = 0; row < rows->rows;) {
        tc_buffer_clear(&self->line);
        row = tc_format_jsonl.write(&self->printer, rows, row, true, &self->line);
        TC_TRY(tc_buffer_check(&self->line, err));
        if (!send_frame(self->socket, self->topic, strlen(self->topic), ZMQ_SNDMORE) ||
            !send_frame(self->socket, self->line.data, self->line.length - 1, 0))
            return tc_fail(err, TC_ERR_IO, "%s", tc_zmq.strerror(errno));
    }
    return TC_OK;
}

static void send_rows(const tc_publisher *publisher, tc_context *context,
                      const tc_publication *item)
{
    const tc_rows rows = tc_spool_as_rows(item->rows);
    sending job = {find_socket(publisher, item->address), item->topic,
                   .printer = {rows.schema, context->zone, .arena.memory = context->memory},
                   .line.memory = context->memory};
    tc_error error;
    if (tc_format_jsonl.begin(&job.printer, context, &rows, &job.line, &error) != TC_OK ||
        tc_rows_visit(context, &rows, send_batch, &job, &error) != TC_OK)
        tc_context_notice(context, "not all rows of \"%s\" were published: %s", item->topic,
                          error.message);
    tc_buffer_release(&job.line);
    tc_arena_release(&job.printer.arena);
}

void tc_publisher_send(tc_publisher *publisher, uint64_t place, tc_context *context,
                       const tc_publication *list)
{
    pthread_mutex_lock(&publisher->mutex);
    while (publisher->turn != place)
        pthread_cond_wait(&publisher->advanced, &publisher->mutex);
    pthread_mutex_unlock(&publisher->mutex);
    for (; list; list = list->next)
        send_rows(publisher, context, list);
    pthread_mutex_lock(&publisher->mutex);
    publisher->turn++;
    pthread_cond_broadcast(&publisher->advanced);
    pthread_mutex_unlock(&publisher->mutex);
}
