/* A date with a two-digit year often fits several orders: 26.03.14 may be in 2026 or in 2014. But
 * in a wrong order the next day is a month or a year away, so the dates span far more time than in
 * the right one. The order with much the shortest span is taken if the clock also runs evenly in
 * it: straight through midnight, or never back while it goes back in the other orders. If it does
 * not, the dates may as well be monthly or yearly, and the user is asked. */
#include "formats/infer/date_order.h"

#include "data/time/calendar.h"

#define SPAN_RATIO 8
#define LONGEST_EVEN_STEP (TC_SECONDS_PER_DAY / 4)

/* 15/01/26 is not taken to begin with the year, unless nothing else fits as well; 15-01-26 may. */
tc_date_order tc_date_order_by_fit(const tc_column_profile *profile)
{
    const uint64_t *fits = &profile->counts[TC_PROFILE_FITS_ORDER];
    const uint64_t best = TC_MAX(fits[TC_ORDER_DMY], fits[TC_ORDER_MDY]);
    if (fits[TC_ORDER_YMD] > best)
        return TC_ORDER_YMD;
    if (fits[TC_ORDER_DMY] == fits[TC_ORDER_MDY] ||
        (fits[TC_ORDER_YMD] == best && profile->counts[TC_PROFILE_YEAR_MAY_LEAD] > 0))
        return TC_ORDER_UNKNOWN;
    return fits[TC_ORDER_DMY] == best ? TC_ORDER_DMY : TC_ORDER_MDY;
}

static bool fits_all(const tc_column_profile *profile, unsigned order)
{
    return profile->counts[TC_PROFILE_SHORT_YEARS + order] == profile->counts[TC_CELL_TIME];
}

static bool runs_one_way(const tc_column_profile *profile, unsigned order)
{
    return !profile->counts[TC_PROFILE_RISES + order] || !profile->counts[TC_PROFILE_FALLS + order];
}

/* Whether the night that no row shows is no longer than two of the mean steps. */
static bool runs_through_midnight(const tc_column_profile *profile, unsigned order)
{
    const uint64_t steps = TC_MAX(profile->counts[TC_CELL_TIME], 2) - 1;
    const uint64_t step = tc_column_profile_span(profile, order) / steps + 1;
    return step <= LONGEST_EVEN_STEP &&
           tc_column_profile_span(profile, TC_PROFILE_TIMES_OF_DAY) + 2 * step >=
               TC_SECONDS_PER_DAY;
}

/* TC_ORDER_UNKNOWN unless one span is much the shortest. */
static tc_date_order find_shortest(const tc_column_profile *profile)
{
    for (unsigned order = 0; order < TC_ORDER_UNKNOWN; order++) {
        const uint64_t span = TC_MAX(tc_column_profile_span(profile, order), 1);
        bool is_shortest = fits_all(profile, order);
        for (unsigned other = 0; other < TC_ORDER_UNKNOWN; other++)
            is_shortest &= other == order || !fits_all(profile, other) ||
                           tc_column_profile_span(profile, other) / SPAN_RATIO >= span;
        if (is_shortest)
            return (tc_date_order)order;
    }
    return TC_ORDER_UNKNOWN;
}

tc_date_order tc_date_order_choose(const tc_column_profile *profile, bool saw_every_cell)
{
    const tc_date_order fitting = tc_date_order_by_fit(profile);
    if (profile->counts[TC_PROFILE_NEEDS_ORDER] == 0)
        return fitting;
    const tc_date_order shortest = find_shortest(profile);
    if (shortest == TC_ORDER_UNKNOWN || shortest == fitting ||
        (fitting != TC_ORDER_UNKNOWN && runs_one_way(profile, fitting) &&
         !runs_one_way(profile, shortest)))
        return fitting;
    bool runs_alone = runs_one_way(profile, shortest);
    for (unsigned other = 0; other < TC_ORDER_UNKNOWN; other++)
        runs_alone &=
            other == shortest || !fits_all(profile, other) || !runs_one_way(profile, other);
    return saw_every_cell && (runs_alone || runs_through_midnight(profile, shortest))
               ? shortest
               : TC_ORDER_UNKNOWN;
}
