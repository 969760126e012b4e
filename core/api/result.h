/* A statement's result as an Arrow stream. */
#pragma once
#include "api/budgets.h"
#include "api/tercet.h"
#include "session/session.h"

/* Takes the rows away from `result`; NULL stands for one without columns. Caller releases *out,
 * which a failure leaves as it is. */
TC_MUST_CHECK tc_status tc_result_stream_open(tc_api_budgets *budgets, const tc_result *result,
                                              bool prefers_durations, struct ArrowArrayStream *out,
                                              tc_error *err);
