/* Any text as SQL, from parsing to running. Each plan must also survive the trip to a worker. */
#include <fcntl.h>

#include "exec/table_functions/table_function.h"
#include "fuzz.h"
#include "plan/codec/plan_codec.h"
#include "sandbox.h"
#include "session/session.h"

/* Finds the scanned table that has this encoding. */
static const tc_table *find_table(const tc_result *result, const tc_plan *node, const void *bytes,
                                  size_t length)
{
    const tc_table *found = NULL;
    for (size_t i = 0; !found && i < node->input_count; i++)
        found = find_table(result, node->inputs[i], bytes, length);
    if (node->kind != TC_PLAN_SCAN)
        return found;
    tc_error err;
    tc_buffer own = {.memory = result->context->memory};
    const tc_table *table = node->scan.table;
    if (table->methods->encode(table, &own, &err) == TC_OK && own.length == length &&
        memcmp(own.data, bytes, length) == 0)
        found = table;
    tc_buffer_release(&own);
    return found;
}

static tc_status decode_table(void *self, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err)
{
    const tc_result *result = self;
    expect(kind == TC_TABLE_FILES);
    *out = find_table(result, result->plan, bytes, length);
    return *out ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "a table could not be encoded again");
}

static void print_plan(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    tc_plan_explain_node(context, node, out);
    for (size_t i = 0; i < node->input_count; i++)
        print_plan(context, node->inputs[i], out);
}

static tc_status send_plan(void *self, const tc_result *result, tc_error *err)
{
    (void)self;
    tc_memory *memory = result->context->memory;
    tc_buffer bytes = {.memory = memory}, sent = bytes, received = bytes;
    if (!result->plan || tc_plan_encode(memory, result->plan, &bytes, err) != TC_OK) {
        tc_buffer_release(&bytes);
        return TC_OK;
    }
    tc_arena arena = {.memory = memory};
    const tc_plan *plan;
    const tc_plan_resolver resolver = {decode_table, (void *)result, tc_table_functions};
    const tc_status status =
        tc_plan_decode(result->context, bytes.data, bytes.length, &resolver, &arena, &plan, err);
    expect(status == TC_OK || status == TC_ERR_MEMORY || status == TC_ERR_CANCELLED);
    if (status == TC_OK) {
        print_plan(result->context, result->plan, &sent);
        print_plan(result->context, plan, &received);
        expect(sent.failed || received.failed || strcmp(sent.data, received.data) == 0);
    }
    tc_buffer_release(&bytes);
    tc_buffer_release(&sent);
    tc_buffer_release(&received);
    tc_arena_release(&arena);
    return TC_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tc_error err = {0};
    tc_session *session;
    tc_session_settings settings = {
        .fs = sandbox_fs(), .threads = 1, .timeout_ns = SANDBOX_TIMEOUT_NS};
    expect(tc_memory_create(NULL, SANDBOX_MEMORY, &settings.memory, &err) == TC_OK);
    expect(tc_session_create(&settings, &session, &err) == TC_OK);
    expect(tc_session_add_files(session, "t", sandbox_table, &err) == TC_OK);
    const int home = open(".", O_RDONLY);
    expect(chdir(sandbox_folder) == 0);
    const tc_status status =
        tc_session_run(session, (const char *)data, size, send_plan, NULL, &err);
    expect(fchdir(home) == 0 && close(home) == 0);
    expect(status == TC_OK || (status == err.status && status != TC_RETRY_TYPES && err.message[0] &&
                               strncmp(err.message, "malformed plan", 14) != 0));
    tc_session_destroy(session);
    expect(tc_memory_used(settings.memory) == 0);
    tc_memory_destroy(settings.memory);
    return 0;
}
