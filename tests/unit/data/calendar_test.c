#include "data/time/calendar.h"

#include <stdio.h>
#include <time.h>

#include "data/time/interval.h"
#include "data/time/time_zone.h"
#include "harness.h"

TEST(dates_agree_with_the_c_library)
{
    size_t wrong = 0;
    for (int64_t days = -800000; days < 3000000; days += 13) {
        const time_t seconds = days * TC_SECONDS_PER_DAY;
        struct tm expected;
        gmtime_r(&seconds, &expected);
        const tc_date date = tc_date_from_days(days);
        wrong += date.year != expected.tm_year + 1900 || date.month != expected.tm_mon + 1 ||
                 date.day != expected.tm_mday || tc_date_to_days(date) != days;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

/* `expected` is NULL for text that must be refused. */
static void check_time(tc_type type, const tc_zone *zone, const char *text, const char *expected)
{
    int64_t value = 0;
    char printed[TC_PRINT_MAX + 1] = "";
    const bool is_read = tc_time_parse(type, text, strlen(text), zone, &value);
    if (is_read)
        tc_time_print(type, &value, zone, printed);
    if (is_read != (expected != NULL) || (is_read && strcmp(printed, expected) != 0)) {
        printf("\n    %s gave '%s'", text, printed);
        CU_FAIL("a time was misread");
    }
}

TEST(times_read_and_print)
{
    check_time(TC_TYPE(DATE), NULL, "2024-02-29", "2024-02-29");
    check_time(TC_TYPE(DATE), NULL, "2023-02-29", NULL);
    check_time(TC_TYPE(TIMESTAMP), NULL, "2026-01-01T00:00:00.250", "2026-01-01 00:00:00.25");
    check_time(TC_TYPE(TIMESTAMP), NULL, "1969-12-31 23:59:59.999999",
               "1969-12-31 23:59:59.999999");
    check_time(TC_TYPE(TIMESTAMP), NULL, "2026-01-01 25:00", NULL);
    check_time(TC_TYPE(TIMESTAMP), NULL, "2026-01-01 10:00 sharp", NULL);
    check_time(TC_TYPE(TIMESTAMP_NS), NULL, "2262-04-11 23:47:16.854775807",
               "2262-04-11 23:47:16.854775807");
    check_time(TC_TYPE(TIMESTAMP_NS), NULL, "2262-04-11 23:47:16.854775808", NULL);
    check_time(TC_TYPE(TIMESTAMP_NS), NULL, "1677-09-21 00:12:43.145224192",
               "1677-09-21 00:12:43.145224192");
}

TEST(a_skipped_or_repeated_hour_is_placed_as_in_postgresql)
{
    const tc_zone *berlin;
    REQUIRE(tc_zone_find("europe/berlin", &berlin));
    check_time(TC_TYPE(TIMESTAMPTZ), berlin, "2026-03-29 02:30", "2026-03-29 03:30:00+02:00");
    check_time(TC_TYPE(TIMESTAMPTZ), berlin, "2026-10-25 02:30", "2026-10-25 02:30:00+01:00");
    check_time(TC_TYPE(TIMESTAMPTZ), berlin, "2026-10-25T00:30Z", "2026-10-25 02:30:00+02:00");
    CU_ASSERT(!tc_zone_find("Europe/Atlantis", &berlin));
    CU_ASSERT(!tc_zone_find("../../../etc/localtime", &berlin));
}

TEST(the_offset_changes_on_the_very_second)
{
    const tc_zone *berlin;
    REQUIRE(tc_zone_find("Europe/Berlin", &berlin));
    const int64_t change = tc_date_to_days((tc_date){2026, 3, 29}) * TC_SECONDS_PER_DAY + 3600;
    size_t wrong = 0;
    for (int64_t instant = change - 10000; instant < change + 10000; instant++) {
        const int32_t expected = instant < change ? 3600 : 7200;
        wrong += tc_zone_offset_at(berlin, instant) != expected ||
                 tc_zone_offset_of_wall(berlin, instant + expected) != expected;
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

TEST(intervals_read_and_print_as_in_postgresql)
{
    static const char *const cases[][2] = {
        {"1 day 2 hours", "1 day 02:00:00"},
        {"1.5 h", "01:30:00"},
        {"1h30m", "01:30:00"},
        {"PT10M", "00:10:00"},
        {"P1Y2M3D", "1 year 2 mons 3 days"},
        {"3 days ago", "-3 days"},
        {"04:05:06.5", "04:05:06.5"},
        {"0 s", "00:00:00"},
    };
    tc_interval interval;
    for (size_t i = 0; i < TC_COUNT(cases); i++) {
        char printed[TC_PRINT_MAX + 1] = "";
        REQUIRE(tc_interval_parse(cases[i][0], strlen(cases[i][0]), &interval));
        tc_interval_print(&interval, printed);
        CU_ASSERT_STRING_EQUAL(printed, cases[i][1]);
    }
    static const char *const refused[] = {"", "day", "1 fortnight", "0.5 ns", "9999999999 years"};
    for (size_t i = 0; i < TC_COUNT(refused); i++)
        CU_ASSERT(!tc_interval_parse(refused[i], strlen(refused[i]), &interval));
}
