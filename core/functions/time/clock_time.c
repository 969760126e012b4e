/* The operators and casts of the type TIME, which goes round at midnight. */
#include "functions/scalar/casts.h"
#include "functions/time/moment.h"

static size_t index_of_time(const tc_call *call)
{
    return call->operands[0].vector.type.id != TC_TYPE_TIME;
}

static int64_t micros_into_day(tc_interval span)
{
    return tc_floor_mod(span.nanos / 1000, TC_MICROS_PER_DAY);
}

/* The variant is the interval's sign. */
TC_ROWWISE(add_interval)
{
    const size_t time = index_of_time(call);
    const int64_t step = micros_into_day(TC_ARGUMENT(call, 1 - time, tc_interval, row));
    TC_RESULT(call, int64_t, row) = tc_floor_mod(
        TC_ARGUMENT(call, time, int64_t, row) + call->variant * step, TC_MICROS_PER_DAY);
    return TC_OK;
}

TC_ROWWISE(subtract)
{
    const int64_t micros = TC_ARGUMENT(call, 0, int64_t, row) - TC_ARGUMENT(call, 1, int64_t, row);
    TC_RESULT(call, tc_interval, row) = (tc_interval){.nanos = micros * 1000};
    return TC_OK;
}

TC_ROWWISE(add_date)
{
    const size_t time = index_of_time(call);
    const int64_t micros = TC_ARGUMENT(call, time, int64_t, row);
    tc_moment moment = tc_moment_argument(call, 1 - time, row);
    moment.seconds += micros / TC_MICROS_PER_SECOND;
    moment.nanos = (int32_t)(micros % TC_MICROS_PER_SECOND) * 1000;
    return tc_moment_result(call, row, moment, err);
}

TC_ROWWISE(cast)
{
    const tc_type_id from = call->operands[0].vector.type.id;
    if (from == TC_TYPE_TIME) {
        TC_RESULT(call, tc_interval, row) =
            (tc_interval){.nanos = TC_ARGUMENT(call, 0, int64_t, row) * 1000};
    } else if (from == TC_TYPE_INTERVAL) {
        TC_RESULT(call, int64_t, row) = micros_into_day(TC_ARGUMENT(call, 0, tc_interval, row));
    } else {
        const tc_moment moment = tc_moment_argument(call, 0, row);
        TC_RESULT(call, int64_t, row) =
            tc_floor_mod(moment.seconds, TC_SECONDS_PER_DAY) * TC_MICROS_PER_SECOND +
            moment.nanos / 1000;
    }
    return TC_OK;
}

tc_status tc_cast_clock_time(const tc_call *call, tc_error *err)
{
    return cast(call, err);
}

#define OPERATOR(name, result, a, b, flags, function, sign)                                    \
    {                                                                                          \
        name, TC_TYPE_##result, {TC_TYPE_##a, TC_TYPE_##b}, flags, function, .variant = (sign) \
    }

const tc_function tc_clock_time_functions[] = {
    OPERATOR("+", TIME, TIME, INTERVAL, 0, add_interval, 1),
    OPERATOR("+", TIME, INTERVAL, TIME, 0, add_interval, 1),
    OPERATOR("-", TIME, TIME, INTERVAL, 0, add_interval, -1),
    OPERATOR("-", INTERVAL, TIME, TIME, 0, subtract, -1),
    OPERATOR("+", TIMESTAMP, DATE, TIME, TC_CAN_FAIL, add_date, 1),
    OPERATOR("+", TIMESTAMP, TIME, DATE, TC_CAN_FAIL, add_date, 1),
    {0},
};
