/* Operators on dates, timestamps and intervals. A variant is the sign of the second operand. */
#include <math.h>

#include "data/time/interval.h"
#include "functions/time/moment.h"

#define LARGEST_YEAR 6000000 /* beyond every time type */

/* Which operand has the result's type; addition and multiplication take them in either order. */
static size_t main_operand(const tc_call *call)
{
    return !tc_type_equal(call->operands[0].vector.type, call->expr->type);
}

TC_ROWWISE(add_days)
{
    const size_t date = main_operand(call);
    const __int128_t days = TC_ARGUMENT(call, date, int32_t, row) +
                            (__int128_t)call->variant * TC_ARGUMENT(call, !date, int64_t, row);
    TC_RESULT(call, int32_t, row) = (int32_t)days;
    return days == (int32_t)days ? TC_OK : tc_fail_range(call->expr->type, err);
}

TC_ROWWISE(subtract_dates)
{
    const int64_t later = TC_ARGUMENT(call, 0, int32_t, row);
    return tc_integer_result(call, row, later - TC_ARGUMENT(call, 1, int32_t, row), err);
}

/* The day stays, or becomes the month's last. */
static bool add_months(tc_moment *moment, int64_t months)
{
    tc_date date = tc_date_from_days(tc_floor_div(moment->seconds, TC_SECONDS_PER_DAY));
    months += (int64_t)date.year * 12 + date.month - 1;
    date.year = (int32_t)tc_floor_div(months, 12);
    date.month = (int32_t)tc_floor_mod(months, 12) + 1;
    date.day = TC_MIN(date.day, tc_days_in_month(date.year, date.month));
    moment->seconds = tc_date_to_days(date) * TC_SECONDS_PER_DAY +
                      tc_floor_mod(moment->seconds, TC_SECONDS_PER_DAY);
    return date.year > -LARGEST_YEAR && date.year < LARGEST_YEAR;
}

bool tc_moment_advance(tc_moment *moment, tc_interval step, int64_t sign, const tc_zone *zone)
{
    if (step.months && !add_months(moment, sign * step.months))
        return false;
    moment->seconds += sign * step.days * TC_SECONDS_PER_DAY;
    if (moment->has_offset && (step.months || step.days))
        moment->offset = tc_zone_offset_of_wall(zone, moment->seconds);
    const int64_t nanos = moment->nanos + sign * (step.nanos % TC_NANOS_PER_SECOND);
    moment->seconds +=
        sign * (step.nanos / TC_NANOS_PER_SECOND) + tc_floor_div(nanos, TC_NANOS_PER_SECOND);
    moment->nanos = (int32_t)tc_floor_mod(nanos, TC_NANOS_PER_SECOND);
    return true;
}

TC_ROWWISE(add_interval)
{
    const size_t time = main_operand(call);
    const tc_interval step = TC_ARGUMENT(call, !time, tc_interval, row);
    tc_moment moment = tc_moment_argument(call, time, row);
    return tc_moment_advance(&moment, step, call->variant, call->context->zone)
               ? tc_moment_result(call, row, moment, err)
               : tc_fail_range(call->expr->type, err);
}

static tc_status give_interval(const tc_call *call, size_t row, int64_t months, int64_t days,
                               __int128_t nanos, tc_error *err)
{
    const tc_interval result = {(int32_t)months, (int32_t)days, (int64_t)nanos};
    TC_RESULT(call, tc_interval, row) = result;
    return result.months == months && result.days == days && result.nanos == nanos
               ? TC_OK
               : tc_fail_range(call->expr->type, err);
}

TC_ROWWISE(subtract_times)
{
    const __int128_t nanos = tc_moment_nanos(tc_moment_argument(call, 0, row)) -
                             tc_moment_nanos(tc_moment_argument(call, 1, row));
    return give_interval(call, row, 0, (int64_t)(nanos / TC_NANOS_PER_DAY),
                         nanos % TC_NANOS_PER_DAY, err);
}

/* The difference on the wall clock, field by field. As in PostgreSQL, a borrowed month has the days
 * of the earlier time's. */
TC_ROWWISE(age)
{
    const tc_moment times[] = {tc_moment_argument(call, 0, row), tc_moment_argument(call, 1, row)};
    const bool is_negative = tc_moment_nanos(times[0]) < tc_moment_nanos(times[1]);
    const tc_moment late = times[is_negative], early = times[!is_negative];
    const tc_date to = tc_date_from_days(tc_floor_div(late.seconds, TC_SECONDS_PER_DAY));
    const tc_date from = tc_date_from_days(tc_floor_div(early.seconds, TC_SECONDS_PER_DAY));
    const int64_t seconds = tc_floor_mod(late.seconds, TC_SECONDS_PER_DAY) -
                            tc_floor_mod(early.seconds, TC_SECONDS_PER_DAY);
    const int64_t nanos = seconds * TC_NANOS_PER_SECOND + late.nanos - early.nanos;
    int64_t months = (int64_t)(to.year - from.year) * 12 + to.month - from.month;
    int64_t days = to.day - from.day - (nanos < 0);
    if (days < 0) {
        days += tc_days_in_month(from.year, from.month);
        months--;
    }
    const int64_t sign = is_negative ? -1 : 1;
    return give_interval(call, row, sign * months, sign * days,
                         (__int128_t)sign * tc_floor_mod(nanos, TC_NANOS_PER_DAY), err);
}

/* Takes as many whole units out of *nanos as a field can hold. */
static int32_t take_units(__int128_t *nanos, int64_t unit)
{
    const int32_t count = (int32_t)TC_MAX(TC_MIN(*nanos / unit, INT32_MAX), INT32_MIN);
    *nanos -= (__int128_t)count * unit;
    return count;
}

/* It cannot fail: what a full field leaves fits the smaller ones, as it did in the argument. */
TC_ROWWISE(justify_interval)
{
    (void)err;
    __int128_t nanos = tc_interval_nanos(&TC_ARGUMENT(call, 0, tc_interval, row));
    const int32_t months = take_units(&nanos, TC_DAYS_PER_MONTH * TC_NANOS_PER_DAY);
    const int32_t days = take_units(&nanos, TC_NANOS_PER_DAY);
    TC_RESULT(call, tc_interval, row) = (tc_interval){months, days, (int64_t)nanos};
    return TC_OK;
}

/* Also negates a lone operand. */
TC_ROWWISE(add_intervals)
{
    const size_t last = call->expr->argument_count - 1;
    const tc_interval a = last ? TC_ARGUMENT(call, 0, tc_interval, row) : (tc_interval){0};
    const tc_interval b = TC_ARGUMENT(call, last, tc_interval, row);
    const int64_t sign = call->variant;
    return give_interval(call, row, a.months + sign * b.months, a.days + sign * b.days,
                         a.nanos + (__int128_t)sign * b.nanos, err);
}

static double scaled(double value, double factor, int power)
{
    return power > 0 ? value * factor : value / factor;
}

/* Fractions of a month go into days, and those of a day into the clock, to the microsecond. */
TC_ROWWISE(scale_interval)
{
    const size_t interval = main_operand(call);
    const tc_interval value = TC_ARGUMENT(call, interval, tc_interval, row);
    const double factor = TC_ARGUMENT(call, !interval, double, row);
    if (factor == 0 && call->variant < 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DIVISION_BY_ZERO, "division by zero");
    const double months = scaled(value.months, factor, call->variant);
    const double days = scaled(value.days, factor, call->variant);
    const double nanos = scaled((double)value.nanos, factor, call->variant);
    if (!(fabs(months) < 0x1p31 && fabs(days) < 0x1p31 && fabs(nanos) < 0x1p63))
        return tc_fail_range(call->expr->type, err);

    const double carried = rint((months - trunc(months)) * TC_DAYS_PER_MONTH * 1e6) / 1e6;
    const double day_part = days - trunc(days) + carried - trunc(carried);
    const int64_t micros = llrint(day_part * (double)TC_MICROS_PER_DAY);
    /* A whole factor is exact, even beyond a double's digits. */
    const bool is_whole = call->variant > 0 && factor == trunc(factor) && fabs(factor) < 0x1p63;
    const __int128_t clock = is_whole ? (__int128_t)value.nanos * (int64_t)factor : llrint(nanos);
    return give_interval(call, row, (int64_t)months,
                         (int64_t)days + (int64_t)carried + micros / TC_MICROS_PER_DAY,
                         clock + (__int128_t)(micros % TC_MICROS_PER_DAY) * 1000, err);
}

#define OPERATOR(name, result, a, b, function, sign)                               \
    {                                                                              \
        name, TC_TYPE_##result, {TC_TYPE_##a, TC_TYPE_##b}, TC_CAN_FAIL, function, \
            .variant = (sign)                                                      \
    }
#define FOR_TIMES(type)                                          \
    OPERATOR("+", type, type, INTERVAL, add_interval, 1),        \
        OPERATOR("+", type, INTERVAL, type, add_interval, 1),    \
        OPERATOR("-", type, type, INTERVAL, add_interval, -1),   \
        OPERATOR("-", INTERVAL, type, type, subtract_times, -1), \
        OPERATOR("age", INTERVAL, type, type, age, 0)

const tc_function tc_time_arithmetic_functions[] = {
    OPERATOR("+", DATE, DATE, INT64, add_days, 1),
    OPERATOR("+", DATE, INT64, DATE, add_days, 1),
    OPERATOR("-", DATE, DATE, INT64, add_days, -1),
    OPERATOR("-", INT32, DATE, DATE, subtract_dates, -1),
    FOR_TIMES(TIMESTAMP),
    FOR_TIMES(TIMESTAMPTZ),
    FOR_TIMES(TIMESTAMP_NS),
    OPERATOR("+", INTERVAL, INTERVAL, INTERVAL, add_intervals, 1),
    OPERATOR("-", INTERVAL, INTERVAL, INTERVAL, add_intervals, -1),
    {"-", TC_TYPE_INTERVAL, {TC_TYPE_INTERVAL}, TC_CAN_FAIL, add_intervals, .variant = -1},
    OPERATOR("*", INTERVAL, INTERVAL, DOUBLE, scale_interval, 1),
    OPERATOR("*", INTERVAL, DOUBLE, INTERVAL, scale_interval, 1),
    OPERATOR("/", INTERVAL, INTERVAL, DOUBLE, scale_interval, -1),
    {"justify_interval", TC_TYPE_INTERVAL, {TC_TYPE_INTERVAL}, .kernel = justify_interval},
    {0},
};
