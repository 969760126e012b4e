/* tercet cluster status */
#include <unistd.h>

#include "coordinator/cli/command.h"
#include "coordinator/cli/runner.h"
#include "coordinator/cli/signals.h"
#include "coordinator/cluster/health_check.h"
#include "data/batch/builder.h"

enum {
    WORKER,
    STATE,
    ADDRESS,
    ROLES,
    RELEASE,
    UPTIME,
    THREADS,
    MEMORY_USED,
    MEMORY_LIMIT,
    TASKS,
    COLUMNS
};

static const tc_field fields[COLUMNS] = {
    [WORKER] = {"worker", {.id = TC_TYPE_STRING}},
    [STATE] = {"state", {.id = TC_TYPE_STRING}},
    [ADDRESS] = {"address", {.id = TC_TYPE_STRING}},
    [ROLES] = {"roles", {.id = TC_TYPE_STRING}},
    [RELEASE] = {"release", {.id = TC_TYPE_STRING}},
    [UPTIME] = {"uptime_s", {.id = TC_TYPE_INT64}},
    [THREADS] = {"threads", {.id = TC_TYPE_INT64}},
    [MEMORY_USED] = {"memory_used", {.id = TC_TYPE_INT64}},
    [MEMORY_LIMIT] = {"memory_limit", {.id = TC_TYPE_INT64}},
    [TASKS] = {"queries", {.id = TC_TYPE_INT64}},
};
static const tc_schema schema = {COLUMNS, fields};

static tc_value text(const char *string)
{
    return (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(string, strlen(string))};
}

static tc_value number(uint64_t value)
{
    return (tc_value){TC_TYPE(INT64), .as.int64 = (int64_t)value};
}

static tc_status add_row(tc_builder *rows, const tc_worker_spec *spec,
                         const tc_worker_health *health, tc_error *err)
{
    const tc_address_text address = tc_address_print(&spec->addresses[TC_CHANNEL_CONTROL]);
    const Tercet__Status *status = health->status;
    tc_value row[COLUMNS];
    for (size_t i = 0; i < COLUMNS; i++)
        row[i] = (tc_value){.type = fields[i].type, .is_null = true};
    row[WORKER] = text(spec->name);
    row[STATE] = text(!status ? "down" : health->trouble.status == TC_OK ? "up" : "cut off");
    row[ADDRESS] = text(address.text);
    row[ROLES] = text(!spec->is_reducer    ? "fragment"
                      : !spec->is_fragment ? "reducer"
                                           : "fragment reducer");
    if (status) {
        row[RELEASE] = text(health->release);
        row[UPTIME] = number(status->uptime_ms / 1000);
        row[THREADS] = number(status->threads);
        row[MEMORY_USED] = number(status->memory_used);
        row[MEMORY_LIMIT] = number(status->memory_limit);
        row[TASKS] = number(status->tasks_running);
    }
    return tc_builder_append_values(rows, row, err);
}

static tc_status write_batch(tc_context *context, const tc_options *options, const tc_batch *batch,
                             tc_error *err)
{
    const tc_output_format *usual = isatty(STDOUT_FILENO) ? &tc_format_table : &tc_format_csv;
    const tc_file output = {.fs = context->fs, .fd = STDOUT_FILENO, .name = "standard output"};
    tc_spool *spool;
    TC_TRY(tc_spool_of_batch(context, &schema, batch, &spool, err));
    const tc_rows rows = tc_spool_as_rows(spool);
    const tc_status status = tc_write_rows(
        context, &rows, options->format ? options->format : usual, options->writing, &output, err);
    tc_spool_destroy(spool);
    return status;
}

static tc_status write_table(tc_context *context, const tc_options *options,
                             const tc_cluster_file *file, const tc_worker_health *healths,
                             tc_error *err)
{
    tc_builder rows;
    tc_status status = tc_builder_init(&rows, context->memory, &schema, err);
    for (size_t i = 0; i < file->worker_count && status == TC_OK; i++)
        status = add_row(&rows, &file->workers[i], &healths[i], err);
    if (status == TC_OK)
        status = write_batch(context, options, &rows.batch, err);
    tc_builder_release(&rows);
    return status;
}

/* The first trouble is the command's error. */
static tc_status judge(const tc_worker_health *healths, size_t count, tc_error *err)
{
    size_t down = 0;
    for (size_t i = 0; i < count; i++)
        if (!healths[i].status && down++ == 0)
            *err = healths[i].trouble;
    if (down > 0) {
        tc_error_wrap(err, "%zu of %zu workers %s down", down, count, down == 1 ? "is" : "are");
        return err->status;
    }
    for (size_t i = 0; i < count; i++)
        if (healths[i].trouble.status != TC_OK) {
            *err = healths[i].trouble;
            return err->status;
        }
    return TC_OK;
}

static tc_status report(tc_context *context, const tc_options *options, const char *path,
                        tc_arena *arena, tc_error *err)
{
    tc_cluster_file file;
    tc_access access;
    TC_TRY(tc_cluster_file_load(path, arena, &file, err));
    TC_TRY(tc_cluster_file_access(&file, NULL, &access, err));
    tc_worker_pool *pool = tc_arena_alloc(arena, 1, sizeof *pool, err);
    tc_worker_health *healths = tc_arena_alloc(arena, file.worker_count, sizeof *healths, err);
    if (!pool || !healths)
        return TC_ERR_MEMORY;
    tc_status status = tc_worker_pool_open(pool, &file, &access, err);
    if (status == TC_OK)
        status = tc_health_check(context, pool, arena, healths, err);
    tc_worker_pool_close(pool);
    TC_TRY(status);
    TC_TRY(write_table(context, options, &file, healths, err));
    return judge(healths, file.worker_count, err);
}

static tc_status run(const tc_options *options, tc_error *err)
{
    if ((options->operands.count > 0) == (options->cluster_file != NULL))
        return tc_fail(err, TC_ERR_USAGE, "name one cluster file");
    const char *path = options->cluster_file ? options->cluster_file : options->operands.items[0];
    const tc_fs fs = {0};
    tc_context context = {.fs = &fs, .threads = 1, .cancelled = tc_signals_watch()};
    TC_TRY(tc_memory_create(NULL, 0, &context.memory, err));
    tc_arena arena = {.memory = context.memory};
    const tc_status status = report(&context, options, path, &arena, err);
    tc_arena_release(&arena);
    tc_memory_destroy(context.memory);
    return status;
}

const tc_command tc_cluster_status_command = {
    .name = "cluster status",
    .operands = "[FLAGS] FILE",
    .summary = "Show how the workers of a cluster file are",
    .description = "Asks each worker at both its addresses, and whether it reaches the others, "
                   "and prints a row for each. The exit status is 1 if any is down or cut off.",
    .examples = {{"See whether every worker is up", "tercet cluster status cluster.yaml"}},
    .flag_groups = TC_FLAGS_OUTPUT | TC_FLAGS_CLUSTER_FILE,
    .most_operands = 1,
    .run = run,
};
