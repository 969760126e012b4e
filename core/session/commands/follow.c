/* `tercet query --follow`. */
#include <time.h>

#include "session/commands/streams.h"
#include "stream/follower.h"

#define PAUSE_NANOS 50000000

static tc_status show(void *attempt, tc_spool *rows, bool is_first, tc_error *err)
{
    const tc_statement_attempt *run = attempt;
    return run->handler(run->handler_self, &(tc_result){run->context, rows, .continues = !is_first},
                        err);
}

tc_status tc_run_follow(tc_statement_attempt *run, tc_error *err)
{
    tc_store *store = &run->tables->store;
    if (run->statement->kind != TC_STATEMENT_QUERY)
        return tc_fail(err, TC_ERR_USAGE, "with --follow, the last statement must be a query");
    /* Its snapshot would keep dropped segments for as long as this lasts. */
    tc_store_end_statement(store);
    tc_follower follower = {store->streams, run->context, run->statement->subject, show,
                            .self = run};
    tc_status status;
    while ((status = tc_follower_poll(&follower, err)) == TC_OK)
        nanosleep(&(struct timespec){.tv_nsec = PAUSE_NANOS}, NULL);
    tc_follower_release(&follower);
    return status;
}
