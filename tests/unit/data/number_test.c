#include "data/numeric/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/size.h"
#include "harness.h"

TEST(a_printed_double_reads_back_to_the_same_bits)
{
    uint64_t seed = 5;
    size_t wrong = 0;
    for (int i = 0; i < 50000; i++) {
        const uint64_t bits = test_random(&seed);
        double value, ours = 0;
        memcpy(&value, &bits, sizeof value);
        if (i % 2)
            value = (double)(int32_t)bits / 1000;
        char text[40] = "";
        const size_t length = tc_print_double(value, text);
        wrong += !tc_parse_double(text, length, &ours) ||
                 (!isnan(value) && (ours != value || strtod(text, NULL) != value));
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

TEST(doubles_print_as_in_postgresql)
{
    static const struct {
        double value;
        const char *text;
    } cases[] = {{100000, "100000"}, {1e15, "1e+15"}, {0.0001, "0.0001"},
                 {0.00001, "1e-05"}, {-0.0, "-0"},    {0.1 + 0.2, "0.30000000000000004"},
                 {NAN, "NaN"},       {-NAN, "NaN"},   {-INFINITY, "-Infinity"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        char text[40] = "";
        tc_print_double(cases[i].value, text);
        CU_ASSERT_STRING_EQUAL(text, cases[i].text);
    }
}

TEST(only_a_whole_number_in_range_is_read)
{
    int64_t integer;
    double value;
    CU_ASSERT(tc_parse_int64("-9223372036854775808", 20, &integer) && integer == INT64_MIN);
    CU_ASSERT(tc_parse_int64("+7", 2, &integer) && integer == 7);
    static const char *const refused[] = {"", "+", "+-1", "1x", " 1", "0x10", "1e999"};
    for (size_t i = 0; i < TC_COUNT(refused); i++) {
        CU_ASSERT(!tc_parse_int64(refused[i], strlen(refused[i]), &integer));
        CU_ASSERT(!tc_parse_double(refused[i], strlen(refused[i]), &value));
    }
    CU_ASSERT(!tc_parse_int64("9223372036854775808", 19, &integer));
}

TEST(sizes_are_read_as_people_write_them)
{
    uint64_t bytes;
    CU_ASSERT(tc_size_parse("128MiB", &bytes) && bytes == 128 << 20);
    CU_ASSERT(tc_size_parse("1.5 gb", &bytes) && bytes == 1500000000);
    CU_ASSERT(tc_size_parse("2K", &bytes) && bytes == 2048);
    CU_ASSERT(!tc_size_parse("-1M", &bytes));
    CU_ASSERT(!tc_size_parse("lots", &bytes));
    CU_ASSERT(!tc_size_parse("1e30 TiB", &bytes));
}
