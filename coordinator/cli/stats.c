#include "coordinator/cli/stats.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/isa.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/runner.h"

static char *line;

void tc_stats_keep(const tc_counters *counters, const tc_cluster *cluster)
{
    size_t length;
    FILE *out = open_memstream(&line, &length);
    if (!out)
        return;
    const struct {
        const char *name;
        uint64_t value;
    } totals[] = {
        {"rows_scanned", counters->rows_scanned},
        {"rows_skipped", counters->rows_skipped},
        {"bytes_shuffled", counters->bytes_shuffled},
        {"bytes_spilled", counters->bytes_spilled},
        {"pages_read", counters->pages_read},
        {"pages_total", counters->pages_total},
        {"chunks_kept", counters->chunks_kept},
        {"chunks_fetched", counters->chunks_fetched},
        {"fetch_round_trips", counters->fetch_round_trips},
        {"retries", counters->retries},
    };
    for (size_t i = 0; i < TC_COUNT(totals); i++)
        fprintf(out, "%s\"%s\": %" PRIu64, i ? ", " : "{", totals[i].name, totals[i].value);
    fprintf(out, ", \"isa\": \"%s\", \"workers\": [", tc_isa_name(tc_isa_active()));

    size_t count = 0;
    const tc_worker_totals *workers = cluster ? tc_cluster_totals(cluster, &count) : NULL;
    /* A worker's name has nothing that JSON escapes. */
    for (size_t i = 0; i < count; i++)
        fprintf(out,
                "%s{\"name\": \"%s\", \"rows_sent\": %" PRIu64 ", \"rows_received\": %" PRIu64 "}",
                i ? ", " : "", workers[i].name, workers[i].rows_sent, workers[i].rows_received);
    fputs("]}", out);
    fclose(out);
}

void tc_stats_print(void)
{
    if (line)
        tc_console_say("%s", line);
    free(line);
    line = NULL;
}
