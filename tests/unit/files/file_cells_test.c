/* The spellings of cells, and that the fast parsers agree with the general ones. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/isa.h"
#include "base/text/utf8.h"
#include "data/numeric/number.h"
#include "formats/convert/fast_number.h"
#include "formats/convert/fast_time.h"
#include "formats/convert/lenient_number.h"
#include "formats/convert/simd/cell_run.h"
#include "harness.h"

#define ROOM 160

static const tc_markers no_markers;

static tc_cell cell_of(const char *text)
{
    return (tc_cell){text, strlen(text), false};
}

static uint64_t bits_of(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TEST(cells_have_their_kinds)
{
    static const char *const examples[TC_CELL_KINDS][16] = {
        [TC_CELL_MARKER] = {"NA", "n/a", "#N/A", "null"},
        [TC_CELL_WORD] = {"-", ".", "1,", "1e", "0x10", "1.2.10", "12,34,5", "555 123 456",
                          "2026-02-30", "13/13/2026", "25:00", "2026-01-01 13:00 PM", "May",
                          "1 2 2026"},
        [TC_CELL_BOOLEAN] = {"true", "FALSE"},
        [TC_CELL_CLOCK] = {"11:34", "1:02:03.5 pm", "12:00:00Z"},
        [TC_CELL_TIME] = {"2026-01-31", "1/31/26", "31 Jan 2026", "20260131T120000Z"},
        [TC_CELL_INTEGER] = {"0", "-12", "+7", "-9223372036854775808", "1'234"},
        [TC_CELL_DIGITS] = {"007", "9223372036854775808"},
        [TC_CELL_FLOAT] = {"1e3", "NaN", "-inf", "Infinity"},
        [TC_CELL_POINT] = {"1.5", ".5", "5.", "0.123", "1234.567", "1,234.5", "1.234e5", "1 234.5"},
        [TC_CELL_POINT_WHOLE] = {"4,787,699", "12,34,567"},
        [TC_CELL_COMMA] = {"1,5", "0,123", "1.234,5", "1,5E-3", "1.234,567"},
        [TC_CELL_COMMA_WHOLE] = {"1.234.567"},
        [TC_CELL_EITHER_POINT] = {"1.234", "-123.456"},
        [TC_CELL_EITHER_COMMA] = {"1,234"},
    };
    for (unsigned kind = 0; kind < TC_CELL_KINDS; kind++) {
        for (const char *const *text = examples[kind]; *text; text++) {
            tc_lenient_time time;
            if (tc_cell_classify(cell_of(*text), &no_markers, &time) != kind)
                test_stop(*text, __FILE__, __LINE__);
        }
    }
}

TEST(only_well_formed_utf8_passes)
{
    const char *good = "a\xc2\xb0\xe2\x84\x83\xf4\x8f\xbf\xbf";
    REQUIRE(tc_utf8_is_valid(good, strlen(good)));
    REQUIRE(tc_utf8_valid_length(good, strlen(good) - 1) == 6);
    static const char *const bad[] = {"\xb0",
                                      "\xc2",
                                      "\xc0\x80",
                                      "\xe9t\xe9",
                                      "\xed\xa0\x80",
                                      "\xf4\x90\x80\x80",
                                      "\xf8\x90\x80\x80"};
    for (size_t i = 0; i < TC_COUNT(bad); i++)
        REQUIRE(tc_utf8_valid_length(bad[i], strlen(bad[i])) == 0);
}

static void make_number(uint64_t *seed, size_t longest, char *text)
{
    const size_t length = 1 + test_random_below(seed, longest);
    const size_t zeros = test_random_below(seed, 4) ? 0 : test_random_below(seed, 7);
    for (size_t i = 0; i < ROOM; i++)
        text[i] = (char)('0' + (i < zeros ? 0 : test_random_below(seed, 10)));
    if (test_random_below(seed, 4))
        text[test_random_below(seed, zeros ? 2 : length)] = '.';
    if (!test_random_below(seed, 4))
        text[0] = '-';
    if (!test_random_below(seed, 8))
        text[test_random_below(seed, length)] = (char)(1 + test_random_below(seed, 255));
    if (!test_random_below(seed, 16))
        text[test_random_below(seed, length)] = test_random_below(seed, 2) ? '.' : '-';
    text[length] = 0;
}

static bool check_number(const char *text)
{
    const tc_cell cell = cell_of(text);
    const tc_cell_kind kind = tc_number_kind(cell);
    tc_cell_kind fast_kind;
    int64_t integer;
    double real;
    char *end;
    if (tc_fast_number_kind(text, cell.length, &fast_kind) && fast_kind != kind)
        test_stop(text, __FILE__, __LINE__);
    if (tc_fast_integer(text, cell.length, &integer) &&
        (kind != TC_CELL_INTEGER || integer != strtoll(text, NULL, 10)))
        test_stop(text, __FILE__, __LINE__);
    int16_t narrow;
    if (tc_fast_narrow_integer(text, cell.length, sizeof narrow, &narrow, 0) &&
        (kind != TC_CELL_INTEGER || narrow != strtoll(text, NULL, 10)))
        test_stop(text, __FILE__, __LINE__);
    float single;
    if (tc_fast_real(text, cell.length, '.', &single) &&
        bits_of(single) != bits_of(strtof(text, NULL)))
        test_stop(text, __FILE__, __LINE__);
    const bool is_fast = tc_fast_double(text, cell.length, '.', &real);
    if (is_fast && (bits_of(real) != bits_of(strtod(text, &end)) || *end || kind == TC_CELL_WORD))
        test_stop(text, __FILE__, __LINE__);
    return is_fast;
}

TEST(fast_numbers_equal_the_c_library_s)
{
    const size_t rounds = 200000;
    uint64_t seed = 1;
    size_t fast = 0;
    char text[ROOM];
    for (size_t i = 0; i < rounds; i++) {
        make_number(&seed, 25, text);
        fast += check_number(text);
    }
    REQUIRE(fast > rounds / 2);
}

static void make_near_halfway(uint64_t *seed, char *text)
{
    static const char *const fractions[] = {"", ".0", ".5", ".25", ".49", ".51", ".125"};
    const uint64_t whole = test_random(seed);
    const uint64_t shift = test_random_below(seed, 15);
    snprintf(text, ROOM, "%" PRIu64 "%s", whole >> shift,
             fractions[test_random_below(seed, TC_COUNT(fractions))]);
}

TEST(numbers_halfway_between_doubles_round_to_even)
{
    uint64_t seed = 2;
    char text[ROOM] = "";
    size_t fast = 0;
    for (size_t i = 0; i < 50000; i++) {
        make_near_halfway(&seed, text);
        fast += check_number(text);
    }
    REQUIRE(fast > 10000);
}

TEST(a_real_is_rounded_once)
{
    /* As a double, this is 2^24 + 1, which would round down to the even float. */
    char text[ROOM] = "16777217.0000000001";
    float single;
    REQUIRE(check_number(text));
    REQUIRE(!tc_fast_real(text, strlen(text), '.', &single));
    REQUIRE(tc_fast_real(text, strlen("1677721"), '.', &single) && single == 1677721);
}

static bool read_slowly(const char *text, tc_lenient_time *time, int64_t *seconds)
{
    tc_moment moment;
    if (!tc_lenient_time_parse(cell_of(text), time) ||
        !tc_lenient_time_resolve(time, TC_ORDER_DMY, &moment))
        return false;
    *seconds = moment.seconds - moment.offset;
    return true;
}

TEST(spellings_of_one_instant_agree_and_so_does_the_fast_parser)
{
    static const char *const spellings[] = {
        "2026-02-01 13:05:00",       "2026-02-01T13:05",        "2026-02-01T13:05:00.000Z",
        "2026-02-01 18:35:00+05:30", "2026-02-01 08:05:00 -05", "2026/2/1 13:05:00 UTC",
        "01.02.2026, 13:05:00,0",    "1/2/26 01:05:00 PM",      "01-Feb-26 1:05pm",
        "February 1, 2026 13:05",    "20260201T130500Z",        "Sun, 01 Feb 2026 13:05:00 GMT",
        "01/Feb/2026:14:05:00 +0100"};
    uint64_t seed = 3;
    size_t fast = 0;
    for (size_t i = 0; i < 10000 * TC_COUNT(spellings); i++) {
        char text[ROOM] = "";
        snprintf(text, sizeof text, "%s", spellings[i % TC_COUNT(spellings)]);
        tc_lenient_time time;
        int64_t seconds, nanos;
        if (!read_slowly(text, &time, &seconds) || seconds != 1769951100)
            test_stop(text, __FILE__, __LINE__);
        tc_time_shape shape;
        tc_time_shape_learn(&shape, cell_of(text), &time, seconds, true);
        for (uint64_t changes = test_random_below(&seed, 4); changes > 0; changes--)
            text[test_random_below(&seed, strlen(text) + 1)] =
                "0123456789012369:.-T"[test_random_below(&seed, 21)];
        if (!tc_fast_time(&shape, text, strlen(text), &nanos))
            continue;
        fast++;
        if (!read_slowly(text, &time, &seconds) ||
            nanos != seconds * TC_NANOS_PER_SECOND + time.clock.nanos)
            test_stop(text, __FILE__, __LINE__);
    }
    REQUIRE(fast > 20000);
}

#ifdef __x86_64__
/* Cells, and the same side by side as the vectors take them. */
typedef struct {
    char cells[TC_RUN_CELLS][ROOM];
    char text[(TC_RUN_CELLS + 2) * ROOM];
    uint32_t marks[TC_RUN_CELLS + 1];
    uint64_t out[2 * TC_RUN_CELLS];
} column;

static tc_cell_run run_of(column *self)
{
    memset(self->text, '7', sizeof self->text);
    self->marks[0] = ROOM;
    for (size_t i = 0; i < TC_RUN_CELLS; i++) {
        const size_t length = strlen(self->cells[i]);
        memcpy(self->text + self->marks[i] + 1, self->cells[i], length);
        self->marks[i + 1] = self->marks[i] + 1 + (uint32_t)length;
        self->text[self->marks[i + 1]] = ",-.0"[i % 4];
    }
    return (tc_cell_run){self->text, self->marks, 1, TC_RUN_CELLS, self->out};
}

static bool lacks_vectors(void)
{
    if (tc_isa_active() < TC_ISA_AVX2)
        puts("skipped: no AVX2");
    return tc_isa_active() < TC_ISA_AVX2;
}

static size_t check_vector_numbers(column *self)
{
    const tc_cell_run run = run_of(self);
    for (uint64_t set = tc_run_integers_avx2(&run); set; set &= set - 1) {
        const char *text = self->cells[__builtin_ctzll(set)];
        if (tc_number_kind(cell_of(text)) != TC_CELL_INTEGER ||
            (int64_t)self->out[__builtin_ctzll(set)] != strtoll(text, NULL, 10))
            test_stop(text, __FILE__, __LINE__);
    }
    size_t converted = 0;
    for (uint64_t set = tc_run_doubles_avx2(&run, '.'); set; set &= set - 1, converted++) {
        const char *text = self->cells[__builtin_ctzll(set)];
        char *end;
        if (self->out[__builtin_ctzll(set)] != bits_of(strtod(text, &end)) || *end || end == text)
            test_stop(text, __FILE__, __LINE__);
    }
    return converted;
}

TEST(vectors_of_numbers_equal_the_c_library_s)
{
    const size_t rounds = 8000;
    static column self;
    uint64_t seed = 4;
    size_t converted = 0;
    if (lacks_vectors())
        return;
    for (size_t round = 0; round < rounds; round++) {
        for (size_t i = 0; i < TC_RUN_CELLS; i++) {
            make_number(&seed, 1 + round % 26, self.cells[i]);
            if (round % 7 == 0)
                make_near_halfway(&seed, self.cells[i]);
        }
        converted += check_vector_numbers(&self);
    }
    REQUIRE(converted > rounds * TC_RUN_CELLS / 2);
}

typedef struct {
    const char *date; /* NULL: in ISO's form */
    const char *divider;
    const char *suffix;
    int clock_length;
    bool has_short_hours;
} form;

static size_t print_time(const form *model, time_t second, char *text)
{
    struct tm parts;
    char date[16], clock[16];
    REQUIRE(gmtime_r(&second, &parts) && strftime(date, sizeof date, "%F", &parts) &&
            strftime(clock, sizeof clock, "%T", &parts));
    const int cut = model->has_short_hours && clock[0] == '0';
    return (size_t)snprintf(text, ROOM, "%s%s%.*s", model->date ? model->date : date,
                            model->divider, model->clock_length - cut, clock + cut);
}

static void make_time(uint64_t *seed, const form *model, char *text)
{
    size_t length = print_time(
        model, (time_t)test_random_below(seed, UINT64_C(20000000000)) - 9000000000, text);
    for (uint64_t i = 0, extra = test_random_below(seed, 2) * test_random_below(seed, 12);
         i < extra; i++)
        text[length++] = ".0123456789"[i == 0 ? 0 : 1 + test_random_below(seed, 10)];
    length += (size_t)snprintf(text + length, ROOM - length, "%s", model->suffix);
    if (!test_random_below(seed, 3))
        text[test_random_below(seed, length)] = "0123456789012369:.-T"[test_random_below(seed, 21)];
}

static size_t check_vector_times(column *self, const char *first, bool has_nanos)
{
    tc_lenient_time time;
    tc_time_shape shape;
    int64_t seconds;
    REQUIRE(read_slowly(first, &time, &seconds));
    tc_time_shape_learn(&shape, cell_of(first), &time, seconds, has_nanos);
    const tc_cell_run run = run_of(self);
    size_t converted = 0;
    for (uint64_t set = tc_run_times_avx2(&run, &shape); set; set &= set - 1, converted++) {
        const char *text = self->cells[__builtin_ctzll(set)];
        if (!read_slowly(text, &time, &seconds) || (time.form.has_nanos && !has_nanos) ||
            (int64_t)self->out[__builtin_ctzll(set)] !=
                (seconds * TC_NANOS_PER_SECOND + time.clock.nanos) / (has_nanos ? 1 : 1000))
            test_stop(text, __FILE__, __LINE__);
    }
    return converted;
}

TEST(vectors_of_times_equal_the_general_parser_s)
{
    static const form forms[] = {
        {NULL, " ", "", 8, false},       {NULL, "T", "Z", 8, false},
        {NULL, " ", "", 5, false},       {NULL, "", "", 0, false},
        {NULL, " ", "-07:30", 8, false}, {"1969-12-31", " ", " UTC", 8, false},
        {"1.2.2026", " ", "", 8, false}, {"1 Feb 2026", ", ", "+01", 5, false},
        {"1/2/2026", " ", "", 8, true},  {NULL, " ", "", 5, true}};
    const size_t rounds = 400;
    static column self;
    uint64_t seed = 5;
    if (lacks_vectors())
        return;
    for (const form *model = forms; model < forms + TC_COUNT(forms); model++) {
        char first[ROOM] = "";
        const size_t length = print_time(model, 1769922300, first);
        snprintf(first + length, ROOM - length, "%s", model->suffix);
        size_t converted = 0;
        for (size_t round = 0; round < rounds; round++) {
            for (size_t i = 0; i < TC_RUN_CELLS; i++)
                make_time(&seed, model, self.cells[i]);
            converted += check_vector_times(&self, first, round % 2);
        }
        REQUIRE(converted > rounds * TC_RUN_CELLS / 10);
    }
}

TEST(vectors_of_strings_are_well_formed)
{
    static column self;
    if (lacks_vectors())
        return;
    for (size_t i = 0; i < TC_RUN_CELLS; i++)
        snprintf(self.cells[i], ROOM, "%s%.*s%s", i == 40 ? " " : "", (int)i % 27,
                 "abcdefghijklmnopqrstuvwxyz", i == 41 ? "\t" : "");
    const tc_cell_run run = run_of(&self);
    const uint64_t converted = tc_run_strings_avx2(&run);
    for (size_t i = 0; i < TC_RUN_CELLS; i++) {
        const tc_string expected =
            tc_string_borrow(self.text + self.marks[i] + 1, strlen(self.cells[i]));
        REQUIRE((converted >> i & 1) == (i % 27 != 0 && i != 40 && i != 41));
        REQUIRE(!(converted >> i & 1) ||
                !memcmp(self.out + 2 * i, expected.words, sizeof expected.words));
    }
}
#endif
