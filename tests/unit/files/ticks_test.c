#include "output/plot/ticks.h"

#include <math.h>

#include "base/buffer.h"
#include "data/time/calendar.h"
#include "harness.h"

/* As "label/context", separated by bars. */
static void expect_labels(const tc_ticks *ticks, const char *expected)
{
    tc_buffer text = {.memory = test_context->memory};
    for (const tc_tick *tick = ticks->items; tick < ticks->items + ticks->count; tick++)
        tc_buffer_printf(&text, "%s%s%s%s", text.length ? "|" : "", tick->label,
                         tick->context[0] ? "/" : "", tick->context);
    REQUIRE(text.data);
    if (strcmp(text.data, expected) != 0)
        CU_assertImplementation(CU_FALSE, __LINE__, text.data, __FILE__, "", CU_FALSE);
    tc_buffer_release(&text);
}

static void expect_numbers(double low, double high, const char *expected)
{
    tc_ticks ticks;
    tc_number_ticks(low, high, 0, 5, &ticks);
    expect_labels(&ticks, expected);
}

static __int128_t instant_of(const char *text)
{
    tc_moment moment;
    REQUIRE(tc_moment_parse(text, strlen(text), &moment));
    return (__int128_t)moment.seconds * TC_NANOS_PER_SECOND + moment.nanos;
}

static void expect_times(const char *low, const char *high, const char *zone_name,
                         const char *expected)
{
    const tc_zone *zone;
    REQUIRE(tc_zone_find(zone_name, &zone));
    tc_ticks ticks;
    tc_time_ticks(instant_of(low), instant_of(high), 1, zone, 5, &ticks);
    expect_labels(&ticks, expected);
}

TEST(numbers_are_round)
{
    expect_numbers(-0.1, 0.3, "-0.1|0.0|0.1|0.2|0.3");
    expect_numbers(3, 97, "50");
    expect_numbers(0, 20000, "0|5,000|10,000|15,000|20,000");
    expect_numbers(0, 4e-7, "0|1e-07|2e-07|3e-07|4e-07");
}

TEST(times_are_round_and_name_each_larger_unit_once)
{
    expect_times("2025-12-31 22:00", "2026-01-01 02:00", "UTC",
                 "22:00/31 Dec 2025|23:00|00:00/1 Jan 2026|01:00|02:00");
    expect_times("2025-10-15", "2026-02-10", "UTC", "Nov/2025|Dec|Jan/2026|Feb");
    expect_times("1961-01-01", "1999-01-01", "UTC", "1970|1980|1990");
    expect_times("2026-01-01 00:00:00.1", "2026-01-01 00:00:00.25", "UTC",
                 "00:00:00.10/1 Jan 2026|00:00:00.15|00:00:00.20|00:00:00.25");
}

TEST(times_follow_a_clock_change)
{
    expect_times("2021-10-30 23:00", "2021-10-31 02:00", "Europe/Berlin",
                 "01:00/31 Oct 2021|02:00|02:00|03:00");
    expect_times("2021-03-28 00:00", "2021-03-28 03:00", "Europe/Berlin",
                 "01:00/28 Mar 2021|03:00|04:00|05:00");
}

TEST(ticks_rise_within_any_axis)
{
    uint64_t seed = 1;
    for (int round = 0; round < 4000; round++) {
        const int64_t low = (int64_t)test_random(&seed) / 4;
        const int64_t span = 1 + (int64_t)(test_random(&seed) >> (2 + round / 2 % 62));
        tc_ticks ticks;
        if (round % 2)
            tc_time_ticks(low, low + span, 1, NULL, 10, &ticks);
        else
            tc_number_ticks(ldexpl(span, -30) * -3, ldexpl(span, -30), 0, 10, &ticks);
        REQUIRE(ticks.count > 0 && ticks.count <= 10);
        REQUIRE(ticks.items[0].at > -1e-6 && ticks.items[ticks.count - 1].at < 1 + 1e-6);
        for (size_t i = 1; i < ticks.count; i++)
            REQUIRE(ticks.items[i - 1].at < ticks.items[i].at);
    }
}
