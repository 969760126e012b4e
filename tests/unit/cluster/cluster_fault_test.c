/* Fails each allocation of a coordinator, and then of a worker, in turn. Every run must end in an
 * error and leak nothing, and the workers must go on serving. They run on threads of this program.
 */
#include <pthread.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "coordinator/cluster.h"
#include "exec/table_functions/table_function.h"
#include "harness.h"
#include "scratch_file.h"
#include "session/session.h"
#include "worker/server.h"

#define WORKERS 2
#define DEVICES 6
#define POINTS 3

typedef struct {
    tc_worker_setup setup;
    tc_worker_settings settings;
    pthread_t thread;
    tc_status status;
} worker;

typedef struct {
    tc_arena arena;
    worker workers[WORKERS];
    int stop_fd;
} cluster;

static void *serve(void *self)
{
    worker *w = self;
    tc_error error;
    w->status = tc_worker_serve(&w->setup, &w->settings, &error);
    return NULL;
}

static void write_readings(void)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_buffer_add(&text, "time,device,value\n");
    for (int i = 0; i < 10 * DEVICES; i++)
        tc_buffer_printf(&text, "%d,the device with number %d,%d.5\n", i, i % DEVICES, i * i % 11);
    scratch_write("t.csv", "w", text.data, text.length);
    tc_buffer_release(&text);
}

static void write_cluster_file(cluster *c)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_buffer_add(&text, "heartbeat_timeout: 1m\nworkers:\n");
    for (int i = 0; i < WORKERS; i++) {
        tc_buffer_printf(&text, "- name: w%d\n  tables: {t: t.csv}\n", i);
        for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++) {
            tc_address address = {.host = "127.0.0.1"};
            REQUIRE_OK(tc_address_listen(&address, true, &c->workers[i].setup.listeners[channel],
                                         &test_error));
            tc_buffer_printf(&text, "  %s: %s\n",
                             channel == TC_CHANNEL_CONTROL ? "control" : "shuffle",
                             tc_address_print(&address).text);
        }
    }
    scratch_write("cluster.yaml", "w", text.data, text.length);
    tc_buffer_release(&text);
}

static void start_cluster(cluster *c)
{
    *c = (cluster){.arena.memory = test_context->memory, .stop_fd = eventfd(0, 0)};
    write_readings();
    write_cluster_file(c);
    for (size_t i = 0; i < WORKERS; i++) {
        worker *w = &c->workers[i];
        REQUIRE_OK(tc_cluster_file_load(scratch_path("cluster.yaml"), &c->arena, &w->setup.cluster,
                                        &test_error));
        w->setup.spec = &w->setup.cluster.workers[i];
        w->setup.threads = 1;
        w->settings = (tc_worker_settings){
            .functions = tc_table_functions, .stop_fds = &c->stop_fd, .stop_fd_count = 1};
        REQUIRE_OK(tc_memory_create(NULL, 0, &w->settings.memory, &test_error));
        REQUIRE(pthread_create(&w->thread, NULL, serve, w) == 0);
    }
}

static void stop_cluster(cluster *c)
{
    eventfd_write(c->stop_fd, 1);
    for (worker *w = c->workers; w < c->workers + WORKERS; w++) {
        pthread_join(w->thread, NULL);
        REQUIRE(w->status == TC_OK && tc_memory_used(w->settings.memory) == 0);
        tc_memory_destroy(w->settings.memory);
    }
    close(c->stop_fd);
    tc_arena_release(&c->arena);
}

static tc_status check_result(void *self, const tc_result *result, tc_error *err)
{
    (void)self, (void)err;
    CU_ASSERT(tc_spool_rows(result->rows) == (uint64_t)DEVICES * POINTS);
    return TC_OK;
}

/* With the schema discovery of the shards and the verifying, it has every kind of stage. */
static tc_status query(tc_memory *memory)
{
    static const char sql[] =
        "SELECT * FROM LTTB(DATA => t PARTITION BY device, TIMECOL => 'time', N => 3)";
    const tc_cluster_settings wanted = {
        .memory = memory, .cluster_file = scratch_path("cluster.yaml"), .verify = true};
    tc_cluster *coordinator;
    TC_TRY(tc_cluster_open(&wanted, &coordinator, &test_error));
    const tc_session_settings settings = {.memory = memory,
                                          .fs = test_context->fs,
                                          .threads = 1,
                                          .engine = tc_cluster_engine(coordinator)};
    tc_session *session = NULL;
    tc_status status = tc_session_create(&settings, &session, &test_error);
    if (status == TC_OK)
        status = tc_session_run(session, sql, strlen(sql), check_result, NULL, &test_error);
    tc_session_destroy(session);
    tc_cluster_close(coordinator);
    return status;
}

static void fail_each_allocation(bool in_worker)
{
    static cluster c;
    tc_memory *memory;
    start_cluster(&c);
    REQUIRE_OK(tc_memory_create(NULL, 0, &memory, &test_error));
    REQUIRE_OK(query(memory));
    tc_memory *failing = in_worker ? c.workers[0].settings.memory : memory;
    int64_t allowed = 0;
    for (;; allowed++) {
        tc_memory_fail_after(failing, allowed);
        const tc_status status = query(memory);
        const bool was_spared = tc_memory_fail_after(failing, -1);
        REQUIRE(status == (was_spared ? TC_OK : TC_ERR_MEMORY) && tc_memory_used(memory) == 0);
        if (was_spared)
            break;
        CU_ASSERT(!in_worker || strstr(test_error.message, "worker w0"));
    }
    CU_ASSERT(allowed > 50);
    stop_cluster(&c);
    tc_memory_destroy(memory);
}

TEST(each_allocation_of_a_coordinator_may_fail)
{
    fail_each_allocation(false);
}

TEST(each_allocation_of_a_worker_may_fail)
{
    fail_each_allocation(true);
}
