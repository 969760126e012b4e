/* Pages and zone maps, against their inputs, the format's worked examples and protobuf-c. */
#include "store/codec/page.h"

#include <math.h>

#include "base/message.h"
#include "data/geometry/geometry.h"
#include "data/numeric/decimal.h"
#include "harness.h"
#include "proto/segment.pb-c.h"
#include "random_rows.h"
#include "store/stats/zone_map.h"

#define SHAPES 8
#define BYTES(literal) literal, sizeof(literal) - 1

static tc_buffer new_text(void)
{
    return (tc_buffer){.memory = test_context->memory};
}

static void check_decoded(const tc_vector *values, size_t rows, const tc_vector *decoded)
{
    size_t wrong = 0;
    for (size_t row = 0; row < rows; row++) {
        const void *a = tc_vector_at(values, row), *b = tc_vector_at(decoded, row);
        wrong += tc_vector_is_null(values, row) != tc_vector_is_null(decoded, row) ||
                 (tc_type_is_variable(values->type)
                      ? !tc_string_equal(a, b)
                      : memcmp(a, b, tc_type_of(values->type)->width) != 0);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

/* Returns the page's size. Damaged copies must be refused or read within bounds. */
static size_t round_trip(const tc_vector *values, size_t rows, uint64_t *seed)
{
    tc_buffer page = new_text();
    tc_builder out;
    REQUIRE_OK(tc_page_encode(values, rows, &page, &test_error));
    const size_t length = page.length;
    char *bytes = tc_alloc(page.memory, length, 1, &test_error);
    REQUIRE(bytes);
    memcpy(bytes, page.data, length);
    REQUIRE_OK(tc_builder_init(&out, page.memory, &(tc_schema){1, &(tc_field){"", values->type}},
                               &test_error));
    REQUIRE_OK(tc_builder_reserve(&out, rows, &test_error));
    REQUIRE_OK(tc_page_decode(bytes, length, rows, &out, 0, 0, &test_error));
    check_decoded(values, rows, out.batch.columns);
    CU_ASSERT_EQUAL(tc_page_decode(bytes, length - 1, rows, &out, 0, 0, &test_error), TC_ERR_DATA);
    for (int i = 0; i < 4; i++) {
        bytes[test_random_below(seed, i % 2 ? length : TC_MIN(length, 8))] =
            (char)test_random(seed);
        const tc_status status = tc_page_decode(bytes, length, rows, &out, 0, 0, &test_error);
        CU_ASSERT(status == TC_OK || status == TC_ERR_DATA);
    }
    tc_builder_release(&out);
    tc_free(bytes);
    tc_buffer_release(&page);
    return length;
}

static void make_words(uint64_t *seed, unsigned shape, uint64_t *words, size_t count)
{
    const unsigned bits = (unsigned)test_random_below(seed, 64);
    const uint64_t factor = shape % 2 ? 1 : test_random(seed) >> test_random_below(seed, 64);
    uint64_t level = shape == 7 ? UINT64_C(1) << 63 : test_random(seed) >> bits;
    for (size_t i = 0; i < count; i++) {
        const uint64_t noise = (test_random(seed) >> bits) * factor;
        const bool is_rare = test_random_below(seed, 200) == 0;
        words[i] = shape < 2   ? level + noise
                   : shape < 4 ? level += noise - factor
                   : shape < 6 ? level += is_rare ? noise : factor
                               : level + (is_rare ? UINT64_MAX : i % 2 * (UINT64_C(1) << 63));
    }
}

static void make_floats(uint64_t *seed, size_t width, size_t rows, char *cells)
{
    static const double odd[] = {-0.0, NAN, -NAN, INFINITY, 5e-324, 1e300, 0.1 + 0.2};
    const double power = pow(10, (double)test_random_below(seed, 12));
    const uint64_t odd_one_in = 1 + test_random_below(seed, 40);
    const unsigned shift = 8 + (unsigned)test_random_below(seed, 55);
    for (size_t row = 0; row < rows; row++) {
        const double value = test_random_below(seed, odd_one_in) == 0
                                 ? odd[test_random_below(seed, TC_COUNT(odd))]
                                 : (double)((int64_t)test_random(seed) >> shift) / power;
        const float real = (float)value;
        memcpy(cells + row * width, width == sizeof real ? (const void *)&real : &value, width);
    }
}

TEST(points_take_the_room_of_their_digits_and_less_if_they_repeat)
{
    static char rooms[TC_PAGE_ROWS][TC_POINT_BYTES];
    tc_string points[TC_PAGE_ROWS];
    uint8_t nulls[TC_PAGE_ROWS] = {0};
    const tc_vector values = {TC_TYPE(GEOMETRY), points, nulls};
    uint64_t seed = 1;
    for (size_t row = 0; row < TC_PAGE_ROWS; row++)
        points[row] =
            tc_geometry_of_point((tc_position){(double)test_random_below(&seed, 1 << 20) / 1e6,
                                               -(double)test_random_below(&seed, 1 << 20) / 1e6},
                                 rooms[row]);
    CU_ASSERT(round_trip(&values, TC_PAGE_ROWS, &seed) < 6 * TC_PAGE_ROWS);
    for (size_t row = 0; row < TC_PAGE_ROWS; row++)
        points[row] = tc_geometry_of_point((tc_position){sqrt((double)row), 1}, rooms[row]);
    nulls[7] = 1;
    points[7] = (tc_string){0};
    for (size_t rows = 1; rows <= TC_PAGE_ROWS; rows += 33)
        round_trip(&values, rows, &seed);
    points[8] = tc_string_borrow("no point", 8);
    round_trip(&values, TC_PAGE_ROWS, &seed);
    for (size_t row = 9; row < TC_PAGE_ROWS; row++)
        points[row] = points[test_random_below(&seed, 7)];
    points[8] = points[0];
    CU_ASSERT(round_trip(&values, TC_PAGE_ROWS, &seed) < TC_PAGE_ROWS);
}

TEST(values_of_fixed_width_come_back_bit_for_bit)
{
    static _Alignas(16) char cells[TC_PAGE_ROWS * TC_WIDEST_VALUE];
    uint64_t seed = 1, words[TC_PAGE_ROWS];
    uint8_t nulls[TC_PAGE_ROWS];
    for (unsigned round = 0; round < 4000; round++) {
        const tc_type type = {.id = (tc_type_id)(1 + round % (TC_TYPE_COUNT - 1))};
        const size_t width = tc_type_of(type)->width;
        const size_t rows = round % 3 ? 1 + test_random_below(&seed, TC_PAGE_ROWS) : TC_PAGE_ROWS;
        if (tc_type_is_variable(type))
            continue;
        for (size_t at = 0; at < width; at += sizeof *words) {
            make_words(&seed, (unsigned)test_random_below(&seed, SHAPES), words, rows);
            for (size_t row = 0; row < rows; row++)
                memcpy(cells + row * width + at, &words[row], TC_MIN(width, sizeof *words));
        }
        if (tc_type_of(type)->family == TC_FAMILY_FLOAT && test_random_below(&seed, 4))
            make_floats(&seed, width, rows, cells);
        const uint64_t null_share = test_random_below(&seed, 2) * test_random_below(&seed, 5);
        for (size_t row = 0; row < rows; row++)
            if ((nulls[row] = test_random_below(&seed, 4) < null_share))
                memset(cells + row * width, 0, width);
        round_trip(&(tc_vector){type, cells, nulls}, rows, &seed);
    }
}

TEST(strings_come_back)
{
    static const uint64_t varieties[] = {1, 30, 1000, 1000000000};
    uint64_t seed = 2;
    for (unsigned round = 0; round < 200; round++) {
        tc_builder rows;
        random_rows(&seed, 1 + test_random_below(&seed, round % 5 ? TC_PAGE_ROWS : 3),
                    varieties[round % 4], &rows);
        for (size_t column = 0; column < RANDOM_COLUMNS; column++)
            round_trip(&rows.batch.columns[column], rows.batch.rows, &seed);
        tc_builder_release(&rows);
    }
}

TEST(usual_columns_are_small)
{
    uint64_t seed = 3;
    int64_t ticks[TC_PAGE_ROWS], jittered[TC_PAGE_ROWS], level = 20000;
    double readings[TC_PAGE_ROWS];
    tc_string names[TC_PAGE_ROWS];
    for (int64_t row = 0; row < TC_PAGE_ROWS; row++) {
        ticks[row] = INT64_C(1767225600000000) + row * 250000;
        jittered[row] = ticks[row] + 1000 * (int64_t)test_random_below(&seed, 8);
        level += (int64_t)test_random_below(&seed, 101) - 50;
        readings[row] = row == 500 ? (double)NAN : (double)level / 1000;
        names[row] = tc_string_borrow(BYTES("a device with a long name"));
    }
    CU_ASSERT(round_trip(&(tc_vector){TC_TYPE(TIMESTAMP), ticks, NULL}, TC_PAGE_ROWS, &seed) < 50);
    CU_ASSERT(round_trip(&(tc_vector){TC_TYPE(TIMESTAMP), jittered, NULL}, TC_PAGE_ROWS, &seed) <
              560);
    CU_ASSERT(round_trip(&(tc_vector){TC_TYPE(DOUBLE), readings, NULL}, TC_PAGE_ROWS, &seed) < 960);
    CU_ASSERT(round_trip(&(tc_vector){TC_TYPE(STRING), names, NULL}, TC_PAGE_ROWS, &seed) < 40);
}

TEST(the_page_in_the_format_manual_reads_as_it_says)
{
    static const char page[16 + TC_PADDING] = "\x01\x01\x00\x00\x9a\x03\x05\x02\x01\x84";
    tc_builder out;
    REQUIRE_OK(tc_builder_init(&out, test_context->memory,
                               &(tc_schema){1, &(tc_field){"", TC_TYPE(DOUBLE)}}, &test_error));
    REQUIRE_OK(tc_page_decode(page, 10, 4, &out, 0, 0, &test_error));
    const double *values = out.batch.columns[0].values;
    CU_ASSERT(values[0] == 20 && values[1] == 20.5 && values[2] == 20 && values[3] == 21);
    tc_builder_release(&out);
}

typedef struct {
    tc_arena arena;
    size_t size;
    const Tercet__ZoneMap *stored; /* as protobuf-c reads it */
    tc_zone_map map;
} written_zone;

static written_zone write_zone(tc_vector values, size_t rows, tc_bounds_encoding encoding)
{
    tc_buffer pages = new_text(), whole = new_text();
    written_zone zone = {.arena.memory = test_context->memory};
    const Tercet__PageZoneMaps *list;
    tc_zone_maps_encode(&values, rows, encoding, &pages, &whole);
    const char *kept = tc_arena_string(&zone.arena, whole.data, whole.length, &test_error);
    zone.size = whole.length;
    REQUIRE_OK(tc_message_unpack(&tercet__zone_map__descriptor, kept, zone.size, &zone.arena,
                                 &zone.stored, &test_error));
    REQUIRE_OK(tc_message_unpack(&tercet__page_zone_maps__descriptor, pages.data, pages.length,
                                 &zone.arena, &list, &test_error));
    CU_ASSERT_EQUAL(list->n_pages, 1);
    REQUIRE_OK(
        tc_zone_map_decode(values.type, kept, zone.size, &zone.arena, &zone.map, &test_error));
    tc_buffer_release(&pages);
    tc_buffer_release(&whole);
    return zone;
}

static bool holds(ProtobufCBinaryData bound, const char *bytes, size_t length)
{
    return bound.len == length && (length == 0 || memcmp(bound.data, bytes, length) == 0);
}

TEST(zone_maps_have_the_sizes_and_bytes_of_the_design)
{
    const tc_vector extremes = {TC_TYPE(INT64), (int64_t[]){INT64_MAX, INT64_MIN}, NULL};
    const tc_vector bits = {TC_TYPE(INT32), (int32_t[]){1, 0}, NULL};
    const tc_vector wide = {tc_decimal_type(76, 2), (int64_t[]){-2, -1, -1, -1, 1, 2, 3, 4}, NULL};
    written_zone zones[] = {
        write_zone(extremes, 2, TC_BOUNDS_TEXT), write_zone(extremes, 2, TC_BOUNDS_BINARY),
        write_zone(bits, 2, TC_BOUNDS_TEXT), write_zone(bits, 2, TC_BOUNDS_BINARY),
        write_zone(wide, 2, TC_BOUNDS_BINARY)};
    CU_ASSERT(zones[0].size == 55 && zones[1].size == 34);
    CU_ASSERT(zones[2].size == 18 && zones[3].size == 26);
    CU_ASSERT(!zones[0].stored->has_value_encoding && zones[1].stored->value_encoding == 1);
    CU_ASSERT(holds(zones[0].stored->min, BYTES("-9223372036854775808")));
    CU_ASSERT(holds(zones[1].stored->min, BYTES("\0\0\0\0\0\0\0\x80")));
    CU_ASSERT(holds(zones[4].stored->max, tc_vector_at(&wide, 1), 32));
    for (size_t i = 0; i < TC_COUNT(zones); i++)
        tc_arena_release(&zones[i].arena);
}

TEST(nan_and_infinities_are_flags)
{
    for (tc_bounds_encoding encoding = TC_BOUNDS_TEXT; encoding <= TC_BOUNDS_BINARY; encoding++) {
        double values[] = {0.0, -0.0, INFINITY, -INFINITY, NAN};
        const tc_vector all = {TC_TYPE(DOUBLE), values, NULL};
        written_zone zones[] = {
            write_zone(all, 2, encoding), write_zone(all, 3, encoding),
            write_zone(all, 5, encoding), write_zone(tc_vector_from(&all, 2), 3, encoding),
            write_zone((tc_vector){all.type, values, (uint8_t[]){1}}, 1, encoding)};
        CU_ASSERT(signbit(*(const double *)zones[0].map.min));
        CU_ASSERT(!signbit(*(const double *)zones[0].map.max));
        CU_ASSERT(zones[1].stored->has_positive_inf && isinf(*(const double *)zones[1].map.max));
        CU_ASSERT(holds(zones[2].stored->max, (const char *)zones[0].stored->max.data,
                        zones[0].stored->max.len));
        CU_ASSERT(*(const double *)zones[2].map.min == -(double)INFINITY);
        CU_ASSERT(isnan(*(const double *)zones[2].map.max));
        CU_ASSERT(zones[3].stored->pass_all && zones[3].stored->min.len == 0);
        CU_ASSERT_EQUAL(zones[4].map.flags & ~(unsigned)TC_ZONE_IS_BINARY, TC_ZONE_HAS_NULL);
        CU_ASSERT_EQUAL(zones[4].stored->max.len, 0);
        for (size_t i = 0; i < TC_COUNT(zones); i++)
            tc_arena_release(&zones[i].arena);
    }
}

TEST(long_strings_are_cut_and_raised)
{
    char text[600], raised[TC_ZONE_STRING_BYTES] = "b";
    memset(text, '\xff', sizeof text);
    tc_string value = tc_string_borrow(text, sizeof text);
    const tc_vector column = {TC_TYPE(STRING), &value, NULL};
    written_zone wrapped = write_zone(column, 1, TC_BOUNDS_BINARY);
    CU_ASSERT(!wrapped.stored->has_value_encoding && (wrapped.map.flags & TC_ZONE_PASS_ALL));
    tc_arena_release(&wrapped.arena);

    text[0] = 'a';
    for (size_t length = TC_ZONE_STRING_BYTES - 1; length < TC_ZONE_STRING_BYTES + 2; length++) {
        const size_t kept = TC_MIN(length, TC_ZONE_STRING_BYTES);
        value = tc_string_borrow(text, length);
        written_zone zone = write_zone(column, 1, TC_BOUNDS_TEXT);
        CU_ASSERT(tc_zone_map_has_bounds(zone.map) && holds(zone.stored->min, text, kept));
        CU_ASSERT(holds(zone.stored->max, kept == TC_ZONE_STRING_BYTES ? raised : text, kept));
        tc_arena_release(&zone.arena);
    }
}

/* The flags, or the error's message. */
static void expect_zone(tc_type type, const char *bytes, size_t length, unsigned flags,
                        const char *error)
{
    tc_arena arena = {.memory = test_context->memory};
    tc_zone_map map;
    const tc_status status = tc_zone_map_decode(type, bytes, length, &arena, &map, &test_error);
    CU_ASSERT_EQUAL(status, error ? TC_ERR_DATA : TC_OK);
    CU_ASSERT(error ? strstr(test_error.message, error) != NULL : map.flags == flags);
    tc_arena_release(&arena);
}

#define BOUNDS "\x0a\x01\x31\x12\x01\x37\x20\x01"

TEST(foreign_zone_maps_are_read_with_care)
{
    const unsigned plain = TC_ZONE_HAS_NOT_NULL, vague = plain | TC_ZONE_PASS_ALL;
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS), plain, NULL);
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS "\x48\x00"), plain, NULL);
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS "\x48\x01"), plain | TC_ZONE_IS_BINARY, NULL);
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS "\x52\x02xy\x5dwxyz"), plain, NULL);
    expect_zone(TC_TYPE(DATE), BYTES(BOUNDS), vague, NULL);
    expect_zone(TC_TYPE(DOUBLE), BYTES(BOUNDS), vague, NULL);
    expect_zone(TC_TYPE(DOUBLE), BYTES(BOUNDS "\x40\x00"), plain, NULL);
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS "\x48\x02"), 0, "unknown encoding 2");
    expect_zone(TC_TYPE(INT16), BYTES(BOUNDS "\x48\x01"), 0, "where SMALLINT needs 2");
    expect_zone(TC_TYPE(STRING), BYTES(BOUNDS "\x48\x01"), 0, "STRING has no binary bounds");
    expect_zone(TC_TYPE(INT8), BYTES(BOUNDS "\x0a\x05"), 0, "malformed");
    expect_zone(TC_TYPE(INT8), BYTES("\x08\x05"), 0, "malformed");
}
