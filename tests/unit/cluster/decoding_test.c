/* What other processes and other versions wrote is refused unless it is whole and known. */
#include "base/message.h"
#include "harness.h"
#include "net/exchange/row_codec.h"
#include "proto/catalog.pb-c.h"
#include "store/table/definition.h"

static const tc_field fields[] = {{"key", {.id = TC_TYPE_STRING}}, {"n", {.id = TC_TYPE_INT64}}};

static tc_status count_rows(void *total, uint64_t position, const tc_groups *groups, tc_error *err)
{
    (void)position, (void)err;
    *(size_t *)total += groups->rows.rows;
    return TC_OK;
}

/* Two groups that claim these sizes, and three rows. */
static tc_buffer pack_groups(uint32_t first_size, uint32_t second_size)
{
    tc_string names[] = {tc_string_borrow("a", 1), tc_string_borrow("a rather long key", 17)};
    tc_vector keys = {fields[0].type, names, NULL};
    tc_vector numbers = {fields[1].type, (int64_t[]){1, 0, 3}, (uint8_t[]){0, 1, 0}};
    const uint32_t sizes[] = {first_size, second_size};
    tc_buffer bytes = {.memory = test_context->memory};
    const tc_packed_rows packed = {3, 1, &(tc_packed_column){.plain = numbers}};
    tc_message_put_groups(&bytes, 7,
                          &(tc_groups){.keys = {2, 1, &keys}, .sizes = sizes, .packed = &packed});
    REQUIRE_OK(tc_buffer_check(&bytes, &test_error));
    return bytes;
}

static tc_status unpack(const char *bytes, size_t length, uint64_t claimed_rows)
{
    tc_row_decoder decoder;
    size_t rows = 0;
    REQUIRE_OK(tc_row_decoder_init(&decoder, test_context->memory, &(tc_schema){1, &fields[0]},
                                   &(tc_schema){1, &fields[1]}, &test_error));
    const tc_exchange_message message = {.bytes = bytes, .length = length, .rows = claimed_rows};
    const tc_status status =
        tc_row_decoder_read(&decoder, &message, count_rows, &rows, &test_error);
    tc_row_decoder_release(&decoder);
    REQUIRE(status != TC_OK || rows == claimed_rows);
    return status;
}

TEST(a_message_that_is_cut_short_or_miscounted_is_refused)
{
    tc_buffer bytes = pack_groups(1, 2);
    REQUIRE_OK(unpack(bytes.data, bytes.length, 3));
    REQUIRE(unpack(bytes.data, bytes.length, 4) == TC_ERR_CLUSTER);
    for (size_t length = 0; length < bytes.length; length++)
        REQUIRE(unpack(bytes.data, length, 3) == TC_ERR_CLUSTER);
    tc_buffer_release(&bytes);
}

TEST(groups_must_divide_their_rows)
{
    static const uint32_t sizes[][2] = {{0, 3}, {1, 1}, {2, 2}, {UINT32_MAX, 4}};
    for (size_t i = 0; i < TC_COUNT(sizes); i++) {
        tc_buffer bytes = pack_groups(sizes[i][0], sizes[i][1]);
        REQUIRE(unpack(bytes.data, bytes.length, 3) == TC_ERR_CLUSTER);
        tc_buffer_release(&bytes);
    }
}

/* Decodes the message, and expects `words` in the error, or no error if they are NULL. */
static void expect_definition(const Tercet__TableDefinition *message, const char *words)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_buffer bytes = {.memory = test_context->memory};
    tc_table_definition definition;
    tc_message_pack(&message->base, &bytes);
    const tc_status status =
        tc_definition_decode(bytes.data, bytes.length, &arena, &definition, &test_error);
    tc_buffer_release(&bytes);
    tc_arena_release(&arena);
    REQUIRE(words ? status == TC_ERR_DATA && strstr(test_error.message, words) : status == TC_OK);
}

TEST(a_table_of_a_later_version_or_a_damaged_one_is_refused)
{
    const tc_table_definition table = {"t",
                                       {2, fields},
                                       .shard_count = 1,
                                       .levels = {{.column = 1, .step = 10}},
                                       .level_count = 1};
    tc_arena arena = {.memory = test_context->memory};
    tc_buffer bytes = {.memory = test_context->memory};
    Tercet__TableDefinition *message;
    REQUIRE_OK(tc_definition_encode(&table, &bytes, &test_error));
    REQUIRE_OK(tc_message_unpack(&tercet__table_definition__descriptor, bytes.data, bytes.length,
                                 &arena, (void *)&message, &test_error));
    expect_definition(message, NULL);

    /* Each fault is one that is noticed before those above it. */
    Tercet__PartitionLevel *level = message->levels[0];
    level->step = 0;
    expect_definition(message, "partitions are malformed");
    level->column = 2;
    expect_definition(message, "no column 2");
    level->kind = 99;
    expect_definition(message, "a kind of partitions that this version does not know");
    message->levels = (Tercet__PartitionLevel *[]){level, level, level};
    message->n_levels = 3;
    expect_definition(message, "a level of partitions");
    message->shard_hash++;
    expect_definition(message, "a distribution");
    tc_buffer_release(&bytes);
    tc_arena_release(&arena);
}
