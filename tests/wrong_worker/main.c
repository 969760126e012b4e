/* The worker's library with a faulty registry. In each partition, its LTTB has the lowest bit of
 * the second row's last value wrong, and its M4 leaves out the last row.
 *
 * Usage: wrong_worker --config FILE --name NAME */
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/text/names.h"
#include "exec/table_functions/table_function.h"
#include "worker/server.h"

typedef struct {
    tc_table_function function;
    const tc_table_function *right;
} wrong_function;

typedef struct {
    tc_partition_runner runner;
    tc_partition_runner *right;
    bool drops_a_row;
} wrong_runner;

static tc_status start(tc_partition_runner *runner, const tc_partition *partition, tc_error *err)
{
    tc_partition_runner *right = ((wrong_runner *)runner)->right;
    return right->start(right, partition, err);
}

static tc_status fill(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    const wrong_runner *wrong = (wrong_runner *)runner;
    const size_t first = out->batch.rows;
    TC_TRY(wrong->right->fill(wrong->right, out, max_rows, done, err));
    if (out->batch.rows < first + 2)
        return TC_OK;
    if (wrong->drops_a_row)
        out->batch.rows--;
    else
        *(uint8_t *)tc_vector_at(&out->batch.columns[out->batch.width - 1], first + 1) ^= 1;
    return TC_OK;
}

static void destroy(tc_partition_runner *runner)
{
    tc_partition_runner *right = ((wrong_runner *)runner)->right;
    right->destroy(right);
    tc_free(runner);
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    const tc_table_function *right = ((const wrong_function *)tc_table_function_of(node))->right;
    wrong_runner *wrong = tc_alloc(context->memory, 1, sizeof *wrong, err);
    if (!wrong)
        return TC_ERR_MEMORY;
    *wrong =
        (wrong_runner){{start, fill, destroy}, NULL, tc_names_match(right->signature.name, "M4")};
    const tc_status status = right->create_runner(context, node, &wrong->right, err);
    if (status == TC_OK)
        *out = &wrong->runner;
    else
        tc_free(wrong);
    return status;
}

static tc_status bind_rightly(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                              tc_table_call_binding *out, tc_error *err)
{
    tc_table_call *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    if (!copy)
        return TC_ERR_MEMORY;
    *copy = *call;
    copy->function = &((const wrong_function *)call->function)->right->signature;
    return copy->function->bind(context, copy, arena, out, err);
}

static void log_line(void *self, const char *message)
{
    (void)self;
    fprintf(stderr, "%s\n", message);
}

static tc_status serve(const char *config, const char *name, tc_arena *arena, tc_error *err)
{
    wrong_function functions[2];
    const tc_table_function_signature *registry[TC_COUNT(functions) + 1] = {0};
    for (size_t i = 0; i < TC_COUNT(functions); i++) {
        const tc_table_function *right = (const tc_table_function *)tc_table_functions[i];
        functions[i] = (wrong_function){*right, right};
        functions[i].function.create_runner = create_runner;
        functions[i].function.signature.bind = bind_rightly;
        registry[i] = &functions[i].function.signature;
    }
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    const int stop_fd = signalfd(-1, &stopping, 0);

    tc_worker_setup setup;
    TC_TRY(tc_worker_setup_from_file(config, name, arena, &setup, err));
    return tc_worker_serve(
        &setup, &(tc_worker_settings){arena->memory, registry, {log_line, NULL}, &stop_fd, 1}, err);
}

int main(int argc, char **argv)
{
    tc_error error;
    tc_arena arena = {0};
    if (argc != 5 || tc_memory_create(NULL, 0, &arena.memory, &error) != TC_OK)
        return 2;
    const tc_status status = serve(argv[2], argv[4], &arena, &error);
    if (status != TC_OK)
        log_line(NULL, error.message);
    tc_arena_release(&arena);
    tc_memory_destroy(arena.memory);
    return status != TC_OK;
}
