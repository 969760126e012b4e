#include "net/cluster_file/cluster_file.h"

#include <stdio.h>
#include <string.h>

#include "harness.h"

#define W1 "workers:\n- name: w1\n  control: tcp://127.0.0.1:1\n  shuffle: tcp://127.0.0.1:2\n"
#define W2 "- name: w2\n  control: tcp://127.0.0.1:3\n  shuffle: tcp://127.0.0.1:4\n"
#define KEY "'0000000000000000000000000000000000000001'"

static tc_status parse(const char *text, tc_arena *arena, tc_cluster_file *out)
{
    *arena = (tc_arena){.memory = test_context->memory};
    return tc_cluster_file_parse("c.yaml", "/etc/t", text, strlen(text), arena, out, &test_error);
}

static const char whole[] = "\xEF\xBB\xBF# as an editor on Windows saves it\r\n"
                            "heartbeat_timeout: 1m30s\r\n"
                            "coordinator: {public_key: [" KEY ", " KEY "], secret_key_file: c}\r\n"
                            "workers:\r\n"
                            "  - name: a\r\n"
                            "    control: tcp://db-1.example:7101\r\n"
                            "    shuffle: 'tcp://[::1]:7201'\r\n"
                            "    listen: 0.0.0.0\r\n"
                            "    roles: fragment\r\n"
                            "    roots: [/srv, data]\r\n"
                            "    tables: {Sensors: [s-*.csv, /old.csv]}\r\n"
                            "    public_key: " KEY "\r\n"
                            "  - {name: b, control: 'tcp://b:1', shuffle: 'tcp://b:2',\r\n"
                            "     public_key: " KEY ", secret_key_file: /run/b}\r\n";

TEST(every_key_is_read)
{
    tc_arena arena;
    tc_cluster_file file;
    REQUIRE_OK(parse(whole, &arena, &file));
    REQUIRE(file.worker_count == 2 && file.timeout_ms == 90000 && !file.is_insecure);
    REQUIRE(file.has_keys && file.coordinator_key_count == 2);
    CU_ASSERT_EQUAL(file.coordinator_keys[1].bytes[TC_KEY_BYTES - 1], 1);
    CU_ASSERT_STRING_EQUAL(file.coordinator_secret_key_file, "/etc/t/c");

    const tc_worker_spec *a = &file.workers[0], *b = &file.workers[1];
    CU_ASSERT_STRING_EQUAL(a->addresses[TC_CHANNEL_CONTROL].host, "db-1.example");
    CU_ASSERT_STRING_EQUAL(tc_address_print(&a->addresses[TC_CHANNEL_SHUFFLE]).text,
                           "tcp://[::1]:7201");
    CU_ASSERT_STRING_EQUAL(a->listen, "0.0.0.0");
    CU_ASSERT(a->is_fragment && !a->is_reducer && b->is_fragment && b->is_reducer);
    REQUIRE(a->roots.count == 2 && b->roots.count == 0 && !a->secret_key_file);
    CU_ASSERT_STRING_EQUAL(a->roots.items[1], "/etc/t/data");
    const tc_shard_spec *shard = tc_worker_spec_shard(a, "SENSORS");
    REQUIRE(shard && shard->patterns.count == 2 && !tc_worker_spec_shard(b, "sensors"));
    CU_ASSERT_STRING_EQUAL(shard->patterns.items[0], "/etc/t/s-*.csv");
    CU_ASSERT_STRING_EQUAL(shard->patterns.items[1], "/old.csv");
    tc_arena_release(&arena);
}

static void expect_refusal(const char *text, const char *cause, const char *place)
{
    tc_arena arena;
    tc_cluster_file file;
    const bool is_refused = parse(text, &arena, &file) == TC_ERR_USAGE &&
                            strstr(test_error.message, cause) && strstr(test_error.place, place);
    tc_arena_release(&arena);
    if (!is_refused)
        printf("\nexpected '%s' at '%s', got '%s'\n", cause, place, test_error.place);
    REQUIRE(is_refused);
}

TEST(mistakes_name_their_line_and_key)
{
    static const struct {
        const char *text, *cause, *place;
    } cases[] = {
        {"", "needs a list of workers", "c.yaml, line 1"},
        {"just text", "needs keys", "line 1"},
        {"\nworkers: []", "needs a list of workers", "line 2, key workers"},
        {"workers:\n- w1", "a worker needs keys", "line 2, key workers"},
        {"workers:\n- name: w1\n  shuffle: tcp://a:1", "control is missing", "line 2"},
        {"workers:\n- name:", "name has no value", "line 2, key name"},
        {"workers:\n- name: [a]", "single value", "line 2, key name"},
        {"workers:\n- name: a b", "a worker's name", "line 2, key name"},
        {"workers:\n- name: \"a\\0\"", "NUL", "line 2, key name"},
        {W1 "  root: /a", "no key named root", "line 5, key root"},
        {W1 "  name: again", "repeats a key", "line 5, key name"},
        {W1 "- name: w1", "two workers are named w1", "line 5, key name"},
        {W1 "- name: w2\n  control: tcp://127.0.0.1:2", "used by w1", "line 6, key control"},
        {W1 "  roles:\n  - fragment\n  - mapper", "mapper is not a role", "line 7, key roles"},
        {W1 "  roles: []", "needs a role", "line 5, key roles"},
        {W1 "  roles: [fragment]", "no worker has the reducer role", "line 1, key workers"},
        {W1 "  roles: reducer\n  tables: {t: a}\n" W2, "fragment role", "line 6, key tables"},
        {W1 "  tables: [a]", "names with their files", "line 5, key tables"},
        {W1 "  tables:\n    t: a\n    T: b", "twice", "line 7, key T"},
        {W1 "  tables:\n    t: *x", "alias", "line 6, key t"},
        {W1 "  listen: tcp://0.0.0.0:1", "without a port", "line 5, key listen"},
        {W1 "  secret_key: abc", "no key named secret_key", "line 5, key secret_key"},
        {W1 "  public_key: " KEY, "the coordinator has none", "line 5, key public_key"},
        {W1 "coordinator: {public_key: " KEY "}", "public_key is missing", "line 2"},
        {W1 "coordinator: {public_key: short}", "not a public key", "line 5, key public_key"},
        {W1 "coordinator: {secret_key_file: a}", "public_key is missing", "key coordinator"},
        {W1 "insecure: maybe", "true or false", "line 5, key insecure"},
        {W1 "heartbeat_timeout: 1ms", "from 500ms", "line 5, key heartbeat_timeout"},
        {W1 "\troots: /a", "not valid YAML", "line 5"},
        {W1 "  roots: \xff", "not valid YAML", "line 5"},
        {W1 "---\n" W1, "more than one document", "line 5"},
        {"a: [[[[[[[[[[1]]]]]]]]]]", "nests too deeply", "line 1, key a"},
        {"[a]: b", "not plain text", "line 1"},
    };
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        expect_refusal(cases[i].text, cases[i].cause, cases[i].place);
}

TEST(a_misspelt_key_gets_a_suggestion)
{
    expect_refusal(W1 "  tabels: {}", "tabels", "line 5");
    CU_ASSERT(strstr(test_error.hint, "tables") != NULL);
}

TEST(only_whole_tcp_addresses_are_taken)
{
    static const char *const wrong[] = {
        "127.0.0.1:1", "tcp://127.0.0.1", "tcp://:1",    "tcp://a:0", "tcp://a:65536", "tcp://a:x",
        "tcp://*:1",   "tcp://::1:1",     "tcp://a;b:1", "ipc://a:1", "tcp://[]:1",    "tcp://a:"};
    tc_address address;
    for (size_t i = 0; i < TC_COUNT(wrong); i++)
        CU_ASSERT_FALSE(tc_address_parse(wrong[i], &address));
    CU_ASSERT(tc_address_parse("tcp://a:65535", &address) && address.port == 65535);
}

TEST(the_limits_are_refused)
{
    tc_buffer text = {.memory = test_context->memory};
    tc_buffer_add(&text, "workers:\n");
    for (int i = 0; i <= TC_MAX_WORKERS; i++)
        tc_buffer_printf(&text, "- {name: w%d, control: 'tcp://h%d:1', shuffle: 'tcp://h%d:2'}\n",
                         i, i, i);
    expect_refusal(text.data, "at most 128 workers", "line 1, key workers");
    while (text.length <= TC_MAX_CLUSTER_FILE_BYTES && !text.failed)
        tc_buffer_add(&text, "# a comment\n");
    expect_refusal(text.data, "larger than 1 MiB", "");
    tc_buffer_release(&text);
}
