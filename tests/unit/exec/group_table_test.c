/* The steps of an aggregation, used apart, and the byte form of its states. */
#include "functions/aggregate/groups/group_table.h"

#include <math.h>

#include "harness.h"

#define ROWS 3000
#define GROUPS 3

enum {
    KEY,
    NUMBER,
    WORD,
    WIDTH
};

static const struct {
    const char *name;
    size_t argument_count;
    tc_sort_key arguments[2];
    bool is_distinct;
} uses[] = {
    {"count", .argument_count = 0},
    {"sum", 1, {{.column = NUMBER}}, false},
    {"stddev", 1, {{.column = NUMBER}}, false},
    {"min", 1, {{.column = WORD}}, false},
    {"last", 2, {{.column = WORD}, {.column = NUMBER}}, false},
    {"array_agg", 1, {{.column = WORD}}, false},
    {"count", 1, {{.column = WORD}}, true},
    {"avg", 1, {{.column = NUMBER}}, true},
    {"hll_add_agg", 1, {{.column = NUMBER}}, false},
};
#define CALLS TC_COUNT(uses)

static const tc_field inputs[WIDTH] = {{"key", {.id = TC_TYPE_INT32}},
                                       {"number", {.id = TC_TYPE_DOUBLE}},
                                       {"word", {.id = TC_TYPE_STRING}}};
static tc_aggregate_call calls[CALLS];
static tc_type types[CALLS][2];
static tc_field state_fields[1 + CALLS], result_fields[1 + CALLS];
static const tc_schema states = {1 + CALLS, state_fields}, results = {1 + CALLS, result_fields};
static const tc_aggregation aggregation = {1, .calls = calls, .call_count = CALLS};

static tc_group_table *new_table(void)
{
    state_fields[0] = result_fields[0] = inputs[KEY];
    for (size_t i = 0; i < CALLS; i++) {
        for (size_t a = 0; a < uses[i].argument_count; a++)
            types[i][a] = inputs[uses[i].arguments[a].column].type;
        calls[i] = (tc_aggregate_call){
            tc_aggregate_find(uses[i].name), uses[i].arguments, types[i],
            uses[i].argument_count,          TC_NO_FILTER,      .is_distinct = uses[i].is_distinct};
        REQUIRE_OK(tc_aggregate_resolve(&calls[i], &test_error));
        state_fields[1 + i].type = TC_STATE_TYPE;
        result_fields[1 + i].type = calls[i].result;
    }
    tc_group_table *table;
    REQUIRE_OK(
        tc_group_table_create(test_context->memory, &aggregation, &states, &table, &test_error));
    return table;
}

static void add_row(tc_group_table *table, int32_t key, double number, const char *word)
{
    tc_string string = tc_string_borrow(word, strlen(word));
    tc_vector columns[WIDTH] = {{inputs[KEY].type, &key, NULL},
                                {inputs[NUMBER].type, &number, NULL},
                                {inputs[WORD].type, &string, NULL}};
    REQUIRE_OK(tc_group_table_add(table, &(tc_batch){1, WIDTH, columns}, &test_error));
}

static tc_status write_all(const tc_group_table *table, bool as_states, tc_builder *out)
{
    static const uint32_t groups[GROUPS] = {0, 1, 2};
    REQUIRE_OK(
        tc_builder_init(out, test_context->memory, as_states ? &states : &results, &test_error));
    return tc_group_table_write(table, groups, tc_group_table_keys(table)->rows, as_states, out,
                                &test_error);
}

static void move_states(tc_group_table *from, tc_group_table *to)
{
    tc_builder rows;
    REQUIRE_OK(write_all(from, true, &rows));
    REQUIRE_OK(tc_group_table_merge(to, &rows.batch, &test_error));
    tc_builder_release(&rows);
    tc_group_table_clear(from);
}

TEST(steps_give_the_results_of_the_whole)
{
    static const char *const words[] = {"", "short", "a word too long to lie in place",
                                        "zzzzzzzzzzzzzzzz"};
    tc_group_table *whole = new_table(), *partial = new_table(), *merged = new_table(),
                   *final = new_table();
    uint64_t seed = 1;
    for (int32_t i = 0; i < ROWS; i++) {
        const int32_t key = i % GROUPS;
        const double number = ldexp((double)test_random_below(&seed, 999) - 500,
                                    (int)test_random_below(&seed, 1 + 150 * (uint64_t)key) - 99);
        const char *word = words[test_random_below(&seed, TC_COUNT(words))];
        add_row(whole, key, number, word);
        add_row(partial, key, number, word);
        if (test_random_below(&seed, 20) == 0 || i == ROWS - 1)
            move_states(partial, merged);
        if (test_random_below(&seed, 200) == 0 || i == ROWS - 1)
            move_states(merged, final);
    }
    tc_builder expected, actual;
    REQUIRE_OK(write_all(whole, false, &expected));
    REQUIRE_OK(write_all(final, false, &actual));
    REQUIRE(actual.batch.rows == GROUPS);
    for (size_t i = 0; i < results.count; i++)
        for (size_t row = 0; row < GROUPS; row++)
            CU_ASSERT(tc_vector_compare(&expected.batch.columns[i], row, &actual.batch.columns[i],
                                        row) == 0);
    tc_builder_release(&expected);
    tc_builder_release(&actual);
    tc_group_table_destroy(whole);
    tc_group_table_destroy(partial);
    tc_group_table_destroy(merged);
    tc_group_table_destroy(final);
}

static void write_example(tc_builder *out)
{
    tc_group_table *table = new_table();
    add_row(table, 7, -1.5, "b");
    add_row(table, 7, 0.25, "a");
    REQUIRE_OK(write_all(table, true, out));
    tc_group_table_destroy(table);
}

#define FORM(bytes)              \
    {                            \
        bytes, sizeof(bytes) - 1 \
    }
#define MINUS_ONE_AND_A_HALF "\x09\0\0\0\0\0\0\xf8\xbf"
#define A_QUARTER "\x09\0\0\0\0\0\0\xd0\x3f"

/* Worked out from the descriptions: the sum is -0x140 / 256, and that of the squares 0x250 / 256.
 */
TEST(byte_forms_never_change)
{
    static const struct {
        const char *bytes;
        size_t length;
    } forms[] = {
        FORM("\1\2"),
        FORM("\2\2\0\5\1\x40\1"),
        FORM("\3\2\0\5\1\x40\1\4\1\x50\2"),
        FORM("\4\2a"),
        FORM("\5" A_QUARTER "\2a"),
        FORM("\6\2b\2a"),
        FORM("\7\2b\2a"),
        FORM("\7" MINUS_ONE_AND_A_HALF A_QUARTER),
    };
    tc_builder example;
    write_example(&example);
    for (size_t i = 0; i < TC_COUNT(forms); i++) {
        const tc_string expected = tc_string_borrow(forms[i].bytes, forms[i].length);
        CU_ASSERT(tc_string_equal(example.batch.columns[1 + i].values, &expected));
    }
    tc_builder_release(&example);
}

TEST(a_damaged_state_is_refused_or_harmless)
{
    tc_builder example, rows;
    write_example(&example);
    tc_group_table *table = new_table();
    uint64_t seed = 2;
    size_t refused = 0;
    for (size_t round = 0; round < 20000; round++) {
        tc_string *form = example.batch.columns[1 + round % CALLS].values;
        const tc_string intact = *form;
        char bytes[48] = {0};
        size_t length = tc_string_length(form);
        memcpy(bytes, tc_string_bytes(form), length);
        for (uint64_t changes = test_random_below(&seed, 4); changes > 0; changes--)
            bytes[test_random_below(&seed, length)] = (char)test_random(&seed);
        length = test_random_below(&seed, 4) ? length : test_random_below(&seed, sizeof bytes);
        *form = tc_string_borrow(bytes, length);

        tc_status status = tc_group_table_merge(table, &example.batch, &test_error);
        if (status == TC_OK) {
            status = write_all(table, round % 2, &rows);
            tc_builder_release(&rows);
        }
        REQUIRE(status == TC_OK || status == TC_ERR_DATA);
        refused += status != TC_OK;
        if (status != TC_OK)
            tc_group_table_clear(table);
        *form = intact;
    }
    CU_ASSERT(refused > 10000);
    tc_group_table_destroy(table);
    tc_builder_release(&example);
}
