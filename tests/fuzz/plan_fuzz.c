/* Any bytes as a plan. One that decodes must be safe to run. */
#include "base/os/clock.h"
#include "exec/execute.h"
#include "exec/table_functions/table_function.h"
#include "formats/file_table.h"
#include "fuzz.h"
#include "plan/codec/plan_codec.h"
#include "sandbox.h"

/* Every encoding stands for the sandbox's table. */
static tc_status decode_table(void *table, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err)
{
    (void)kind, (void)bytes, (void)length, (void)err;
    *out = table;
    return TC_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_error err;
    tc_table *table;
    tc_context context = {.fs = sandbox_fs(), .threads = 1};
    const tc_file_spec spec = {(const char *[]){sandbox_table}, .pattern_count = 1};
    expect(tc_memory_create(NULL, SANDBOX_MEMORY, &context.memory, &err) == TC_OK);
    expect(tc_file_table_open(&context, &spec, &table, &err) == TC_OK);
    context.deadline = tc_clock_steady() + SANDBOX_TIMEOUT_NS;

    tc_arena arena = {.memory = context.memory};
    const tc_plan_resolver resolver = {decode_table, table, tc_table_functions};
    const tc_plan *plan;
    tc_spool *rows;
    if (tc_plan_decode(&context, data, size, &resolver, &arena, &plan, &err) == TC_OK &&
        tc_execute(&context, plan, NULL, &rows, &err) == TC_OK)
        tc_spool_destroy(rows);
    tc_arena_release(&arena);
    table->methods->destroy(table);
    expect(tc_memory_used(context.memory) == 0);
    tc_memory_destroy(context.memory);
    return 0;
}
