/* What is stored of the types must never change, and ranks must agree with the order. */
#include "data/types/array.h"
#include "data/value.h"
#include "harness.h"

static tc_type type_named(const char *name)
{
    tc_type type;
    REQUIRE_OK(tc_type_find(name, &type, &test_error));
    return type;
}

TEST(types_keep_their_numbers)
{
    static const struct {
        const char *name;
        uint32_t packed;
    } known[] = {
        {"BOOLEAN", 1},
        {"STRING", 8},
        {"INTERVAL", 13},
        {"LARGEINT", 14},
        {"DECIMAL(9,2)", 0x02090f},
        {"DECIMAL(10,0)", 0x000a10},
        {"DECIMAL(19,19)", 0x131311},
        {"DECIMAL(76,1)", 0x014c12},
        {"IPV4", 19},
        {"IPV6", 20},
        {"UUID", 21},
        {"DOUBLE[]", 0x07000016},
        {"DECIMAL(39,3)[]", 0x12032716},
        {"JSONB", 23},
    };
    for (size_t i = 0; i < TC_COUNT(known); i++) {
        tc_type type;
        REQUIRE_OK(tc_type_unpack(known[i].packed, &type, &test_error));
        REQUIRE(strcmp(tc_type_name(type), known[i].name) == 0);
        REQUIRE(tc_type_pack(type_named(known[i].name)) == known[i].packed);
    }
}

TEST(numbers_that_name_no_type_are_refused)
{
    static const uint32_t wrong[] = {TC_TYPE_COUNT, 15,         0x000a0f,  0x03020f,
                                     0x004d12,      0x000105,   22,        0x16000016,
                                     0x0f000016,    0xff000016, 0x07000007};
    tc_type type;
    for (size_t i = 0; i < TC_COUNT(wrong); i++)
        REQUIRE(tc_type_unpack(wrong[i], &type, &test_error) == TC_ERR_DATA);
}

static void check_bytes(const char *name, const char *text, const char *bytes, size_t length)
{
    const tc_type type = type_named(name);
    tc_arena arena = {.memory = test_context->memory};
    tc_value value;
    REQUIRE_OK(tc_type_parse(type, text, strlen(text), NULL, &arena, &value.as, &test_error));
    const tc_string actual =
        tc_type_is_variable(type)
            ? value.as.string
            : tc_string_borrow((const char *)value.as.bytes, tc_type_of(type)->width);
    const tc_string expected = tc_string_borrow(bytes, length);
    REQUIRE(tc_string_equal(&actual, &expected));
    tc_arena_release(&arena);
}

#define CHECK_BYTES(name, text, bytes) check_bytes(name, text, bytes, sizeof(bytes) - 1)
#define EIGHT(byte) byte byte byte byte byte byte byte byte

TEST(values_keep_their_bytes)
{
    CHECK_BYTES("DECIMAL(9,2)", "-2.57", "\xff\xfe\xff\xff");
    CHECK_BYTES("DECIMAL(76,0)", "-18446744073709551616",
                EIGHT("\0") EIGHT("\xff") EIGHT("\xff") EIGHT("\xff"));
    CHECK_BYTES("IPV4", "1.2.3.4", "\4\3\2\1");
    CHECK_BYTES("IPV6", "102:304:506:708::", EIGHT("\0") "\10\7\6\5\4\3\2\1");
    CHECK_BYTES("UUID", "00000000-0000-0000-0102-030405060708", "\10\7\6\5\4\3\2\1" EIGHT("\0"));
    CHECK_BYTES("SMALLINT[]", "{258,NULL,-1}", "\3\3\0\0\0\2\2\1\0\0\xff\xff");
    CHECK_BYTES("TEXT[]", "{NULL,x,yz}", "\10\3\0\0\0\1\0\0\0\0\1\0\0\0\3\0\0\0xyz");
    CHECK_BYTES("JSONB", "{\"aa\":1e1,\"b\":[\"\\u001f\\/\"]}",
                "{\"b\": [\"\\u001f/\"], \"aa\": 10}");
}

/* Runs of equal bytes put the first difference anywhere. */
static void fill_randomly(uint64_t *seed, uint8_t *bytes, size_t width)
{
    const size_t varied = test_random_below(seed, width + 1);
    memset(bytes, test_random(seed) & 1 ? 0xff : 0, width);
    for (size_t i = 0; i < varied; i++)
        bytes[i] = test_random(seed) & 3 ? bytes[i] : (uint8_t)test_random(seed);
}

TEST(ranks_never_contradict_the_order)
{
    uint64_t seed = 3;
    for (tc_type_id id = TC_TYPE_INT128; id <= TC_TYPE_UUID; id++) {
        const tc_type_info *type = &tc_types[id];
        for (int i = 0; i < 50000; i++) {
            _Alignas(16) uint8_t values[2 * TC_WIDEST_VALUE];
            uint64_t ranks[2];
            fill_randomly(&seed, values, type->width);
            fill_randomly(&seed, values + type->width, type->width);
            type->rank(values, 2, ranks);
            const int order = type->compare(values, values + type->width);
            REQUIRE(ranks[0] == ranks[1] ? order == 0 || !type->has_exact_ranks
                                         : order == (ranks[0] < ranks[1] ? -1 : 1));
        }
    }
}
