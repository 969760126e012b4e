/* What a server counts, whatever the port, and Prometheus's text format. */
#pragma once
#include "coordinator/server/client.h"
#include "net/cluster_file/cluster_file.h"

#define TC_DURATION_BUCKETS 7

/* Start with zeros. Thread-safe. */
typedef struct {
    _Atomic uint64_t within[TC_DURATION_BUCKETS], nanos;
} tc_duration_histogram;

void tc_duration_histogram_add(tc_duration_histogram *histogram, int64_t elapsed_ns);

/* These append metrics, and put "tercet_" before their names. */
void tc_metrics_print_heading(const char *name, const char *type, const char *help, tc_buffer *out);
/* `label` is such as `port="http"`, or empty. */
void tc_metrics_print_histogram(const char *name, const char *label,
                                const tc_duration_histogram *histogram, tc_buffer *out);
/* All but those of HTTP's requests. */
void tc_server_print_metrics(tc_server *server, tc_buffer *out);

/* The rest is private to this folder. */

typedef enum {
    TC_METRIC_STATEMENTS,
    TC_METRIC_STATEMENTS_FAILED,
    TC_METRIC_STATEMENTS_SLOW,
    TC_METRIC_LOGINS_REFUSED,
    TC_METRIC_ROWS_RETURNED,
    TC_METRIC_ROWS_INGESTED,
    TC_METRIC_ROWS_SCANNED,
    TC_METRIC_BYTES_SPILLED,
    TC_METRIC_COUNT,
} tc_port_metric;

typedef enum {
    TC_WORKER_UP,
    TC_WORKER_TASKS,
    TC_WORKER_ABSENCES,
    TC_WORKER_ROWS_SENT,
    TC_WORKER_ROWS_RECEIVED,
    TC_WORKER_METRIC_COUNT,
} tc_worker_metric;

typedef struct {
    char name[64];
    uint64_t values[TC_WORKER_METRIC_COUNT];
} tc_worker_metrics;

typedef struct {
    _Atomic uint64_t ports[TC_PORT_COUNT][TC_METRIC_COUNT];
    tc_duration_histogram durations[TC_PORT_COUNT];
    _Atomic uint64_t retries, bytes_shuffled;
    /* Under the server's lock. Those that a query has needed so far. */
    tc_worker_metrics workers[TC_MAX_WORKERS];
    size_t worker_count;
} tc_server_metrics;

/* How much of a client's totals is in the server's already. */
typedef struct {
    uint64_t rows_scanned, bytes_spilled, retries, bytes_shuffled;
    uint64_t workers[TC_MAX_WORKERS][TC_WORKER_METRIC_COUNT];
} tc_counted_work;

/* `outcome` is NULL for one that failed. */
void tc_metrics_count_statement(tc_client *client, const tc_outcome *outcome, int64_t elapsed_ns,
                                bool is_slow);
