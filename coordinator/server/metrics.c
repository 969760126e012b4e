#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "coordinator/server/server_state.h"
#include "session/live.h"
#include "session/maintenance/maintenance.h"

static const double bucket_seconds[TC_DURATION_BUCKETS] = {0.005, 0.025, 0.1,     0.5,
                                                           2.5,   10,    INFINITY};

void tc_duration_histogram_add(tc_duration_histogram *histogram, int64_t elapsed_ns)
{
    size_t bucket = 0;
    while ((double)elapsed_ns / 1e9 > bucket_seconds[bucket])
        bucket++;
    histogram->within[bucket]++;
    histogram->nanos += (uint64_t)elapsed_ns;
}

/* What a total has gained since it was last counted. */
static uint64_t gain(uint64_t total, uint64_t *counted)
{
    const uint64_t gained = total > *counted ? total - *counted : 0;
    *counted = total;
    return gained;
}

/* By name, since each client reads the cluster file for itself. NULL if there is no room. */
static tc_worker_metrics *find_worker(tc_server_metrics *metrics, const char *name)
{
    tc_worker_metrics *worker = metrics->workers, *end = worker + metrics->worker_count;
    while (worker < end && strncmp(worker->name, name, sizeof worker->name - 1) != 0)
        worker++;
    if (worker == metrics->workers + TC_MAX_WORKERS)
        return NULL;
    if (worker == end) {
        snprintf(worker->name, sizeof worker->name, "%s", name);
        metrics->worker_count++;
    }
    return worker;
}

static void count_workers(tc_client *client)
{
    tc_server *server = client->server;
    size_t count;
    const tc_worker_totals *totals = tc_cluster_totals(client->cluster, &count);
    pthread_mutex_lock(&server->lock);
    for (size_t i = 0; i < count; i++) {
        uint64_t *counted = client->counted.workers[i];
        const uint64_t tasks = gain(totals[i].tasks, &counted[TC_WORKER_TASKS]);
        const uint64_t absences = gain(totals[i].absences, &counted[TC_WORKER_ABSENCES]);
        tc_worker_metrics *worker =
            tasks || absences ? find_worker(&server->metrics, totals[i].name) : NULL;
        if (!worker)
            continue;
        worker->values[TC_WORKER_UP] = absences == 0;
        worker->values[TC_WORKER_TASKS] += tasks;
        worker->values[TC_WORKER_ABSENCES] += absences;
        worker->values[TC_WORKER_ROWS_SENT] +=
            gain(totals[i].rows_sent, &counted[TC_WORKER_ROWS_SENT]);
        worker->values[TC_WORKER_ROWS_RECEIVED] +=
            gain(totals[i].rows_received, &counted[TC_WORKER_ROWS_RECEIVED]);
    }
    pthread_mutex_unlock(&server->lock);
}

void tc_metrics_count_statement(tc_client *client, const tc_outcome *outcome, int64_t elapsed_ns,
                                bool is_slow)
{
    tc_server_metrics *metrics = &client->server->metrics;
    const tc_server_port port = client->backend.caller.port;
    _Atomic uint64_t *values = metrics->ports[port];
    const tc_counters *counters = tc_session_counters(client->session);
    tc_counted_work *counted = &client->counted;
    values[TC_METRIC_STATEMENTS]++;
    values[TC_METRIC_STATEMENTS_FAILED] += !outcome;
    values[TC_METRIC_STATEMENTS_SLOW] += is_slow;
    if (outcome && outcome->flow != TC_ROWS_STAY)
        values[outcome->flow == TC_ROWS_COME ? TC_METRIC_ROWS_INGESTED : TC_METRIC_ROWS_RETURNED] +=
            outcome->rows;
    values[TC_METRIC_ROWS_SCANNED] += gain(counters->rows_scanned, &counted->rows_scanned);
    values[TC_METRIC_BYTES_SPILLED] += gain(counters->bytes_spilled, &counted->bytes_spilled);
    tc_duration_histogram_add(&metrics->durations[port], elapsed_ns);
    if (!client->cluster)
        return;
    metrics->retries += gain(counters->retries, &counted->retries);
    metrics->bytes_shuffled += gain(counters->bytes_shuffled, &counted->bytes_shuffled);
    count_workers(client);
}

void tc_metrics_print_heading(const char *name, const char *type, const char *help, tc_buffer *out)
{
    tc_buffer_printf(out, "# HELP tercet_%s %s\n# TYPE tercet_%s %s\n", name, help, name, type);
}

void tc_metrics_print_histogram(const char *name, const char *label,
                                const tc_duration_histogram *histogram, tc_buffer *out)
{
    const char *comma = label[0] ? "," : "", *open = label[0] ? "{" : "",
               *close = label[0] ? "}" : "";
    uint64_t count = 0;
    for (size_t i = 0; i < TC_DURATION_BUCKETS; i++) {
        char bound[16] = "+Inf";
        if (isfinite(bucket_seconds[i]))
            snprintf(bound, sizeof bound, "%g", bucket_seconds[i]);
        count += histogram->within[i];
        tc_buffer_printf(out, "tercet_%s_bucket{%s%sle=\"%s\"} %" PRIu64 "\n", name, label, comma,
                         bound, count);
    }
    tc_buffer_printf(out, "tercet_%s_sum%s%s%s %.6f\n", name, open, label, close,
                     (double)histogram->nanos / 1e9);
    tc_buffer_printf(out, "tercet_%s_count%s%s%s %" PRIu64 "\n", name, open, label, close, count);
}

typedef struct {
    const char *name, *help;
} description;

/* By Prometheus's custom, the name tells. */
static void print_heading(description metric, tc_buffer *out)
{
    tc_metrics_print_heading(metric.name, strstr(metric.name, "_total") ? "counter" : "gauge",
                             metric.help, out);
}

static void print_ports(const tc_server_metrics *metrics, tc_buffer *out)
{
    static const description all[TC_METRIC_COUNT] = {
        [TC_METRIC_STATEMENTS] = {"statements_total", "Statements that have ended."},
        [TC_METRIC_STATEMENTS_FAILED] = {"statements_failed_total", "Those that failed."},
        [TC_METRIC_STATEMENTS_SLOW] = {"statements_slow_total", "Those that took --log-slow."},
        [TC_METRIC_LOGINS_REFUSED] = {"logins_refused_total", "Clients that were not let in."},
        [TC_METRIC_ROWS_RETURNED] = {"rows_returned_total", "Rows in the results of queries."},
        [TC_METRIC_ROWS_INGESTED] = {"rows_ingested_total",
                                     "Rows that statements and agents added."},
        [TC_METRIC_ROWS_SCANNED] = {"rows_scanned_total", "Rows that statements scanned."},
        [TC_METRIC_BYTES_SPILLED] = {"spilled_bytes_total", "What statements spilled to disk."}};
    static const char durations[] = "statement_duration_seconds";
    for (size_t i = 0; i < TC_METRIC_COUNT; i++) {
        print_heading(all[i], out);
        for (tc_server_port port = TC_PORT_PG; port < TC_PORT_COUNT; port++)
            tc_buffer_printf(out, "tercet_%s{port=\"%s\"} %" PRIu64 "\n", all[i].name,
                             tc_server_port_name(port), metrics->ports[port][i]);
    }
    tc_metrics_print_heading(durations, "histogram", "How long statements took.", out);
    for (tc_server_port port = TC_PORT_PG; port < TC_PORT_COUNT; port++) {
        char label[32];
        snprintf(label, sizeof label, "port=\"%s\"", tc_server_port_name(port));
        tc_metrics_print_histogram(durations, label, &metrics->durations[port], out);
    }
}

static void print_sessions(tc_server *server, tc_buffer *out)
{
    unsigned counts[TC_PORT_COUNT][TC_BACKEND_STATE_COUNT] = {{0}};
    pthread_mutex_lock(&server->lock);
    for (tc_client *client = server->clients; client; client = client->next) {
        pthread_mutex_lock(&client->lock);
        counts[client->backend.caller.port][client->backend.state]++;
        pthread_mutex_unlock(&client->lock);
    }
    pthread_mutex_unlock(&server->lock);
    print_heading((description){"sessions", "Open sessions and running requests."}, out);
    for (tc_server_port port = TC_PORT_PG; port < TC_PORT_COUNT; port++)
        for (tc_backend_state state = TC_BACKEND_IDLE; state < TC_BACKEND_STATE_COUNT; state++)
            tc_buffer_printf(out, "tercet_sessions{port=\"%s\",state=\"%s\"} %u\n",
                             tc_server_port_name(port), tc_backend_state_name(state),
                             counts[port][state]);
}

/* A worker's name needs no escapes: the cluster file allows only plain ones. */
static void print_workers(tc_server *server, tc_buffer *out)
{
    static const description all[TC_WORKER_METRIC_COUNT] = {
        [TC_WORKER_UP] = {"worker_up", "Whether it answered the last query that needed it."},
        [TC_WORKER_TASKS] = {"worker_tasks_total", "Its parts in stages that succeeded."},
        [TC_WORKER_ABSENCES] = {"worker_absences_total", "Queries for which it was lost."},
        [TC_WORKER_ROWS_SENT] = {"worker_rows_sent_total", "Rows that it sent."},
        [TC_WORKER_ROWS_RECEIVED] = {"worker_rows_received_total", "Rows that it received."}};
    tc_worker_metrics workers[TC_MAX_WORKERS];
    pthread_mutex_lock(&server->lock);
    const size_t count = server->metrics.worker_count;
    memcpy(workers, server->metrics.workers, count * sizeof *workers);
    pthread_mutex_unlock(&server->lock);
    for (size_t i = 0; count > 0 && i < TC_WORKER_METRIC_COUNT; i++) {
        print_heading(all[i], out);
        for (const tc_worker_metrics *worker = workers; worker < workers + count; worker++)
            tc_buffer_printf(out, "tercet_%s{worker=\"%s\"} %" PRIu64 "\n", all[i].name,
                             worker->name, worker->values[i]);
    }
}

void tc_server_print_metrics(tc_server *server, tc_buffer *out)
{
    const tc_admission_load load = tc_admission_measure(server->admission);
    const tc_maintenance_totals *maintenance =
        tc_maintenance_totals_of(tc_live_maintenance(server->sessions.live));
    const struct {
        description metric;
        uint64_t value; /* in nanoseconds if the name says seconds */
    } figures[] = {
        {{"clients", "Running requests and open sessions."}, tc_server_client_count(server)},
        {{"clients_limit", "The most clients."}, tc_server_max_clients(server)},
        {{"memory_used_bytes", "Of the memory budget."}, tc_memory_used(server->memory)},
        {{"memory_limit_bytes", "The memory budget."}, tc_memory_limit(server->memory)},
        {{"memory_grants", "Large grants that statements hold."}, load.large_grants},
        {{"statements_waiting", "Queries that wait for memory."}, load.waiting},
        {{"memtable_rows", "Rows that wait for a flush."}, maintenance->memtable_rows},
        {{"memtable_bytes", "The memory that they take."}, maintenance->memtable_bytes},
        {{"flushes_total", "Memtables that were written to segments."}, maintenance->flushes},
        {{"compactions_total", "Jobs of compaction in the background."}, maintenance->compactions},
        {{"compaction_seconds_total", "The time that they took."}, maintenance->compaction_ns},
        {{"compaction_backlog_runs", "Runs of the table that is furthest behind; 0 if few."},
         maintenance->backlog_runs},
        {{"maintenance_failures_total", "Background work that failed."}, maintenance->failures},
        {{"write_delay_seconds_total", "How long writers slept for background work."},
         maintenance->delay_ns},
        {{"stage_retries_total", "Stages that ran again on the workers."}, server->metrics.retries},
        {{"shuffled_bytes_total", "What workers sent each other."}, server->metrics.bytes_shuffled},
    };
    for (size_t i = 0; i < TC_COUNT(figures); i++) {
        const char *name = figures[i].metric.name;
        print_heading(figures[i].metric, out);
        if (strstr(name, "_seconds"))
            tc_buffer_printf(out, "tercet_%s %.6f\n", name, (double)figures[i].value / 1e9);
        else
            tc_buffer_printf(out, "tercet_%s %" PRIu64 "\n", name, figures[i].value);
    }
    print_sessions(server, out);
    print_ports(&server->metrics, out);
    print_workers(server, out);
}
