/* What a tercet_db is. */
#pragma once
#include <pthread.h>

#include "api/budgets.h"
#include "api/tercet.h"
#include "session/session.h"

struct tercet_db {
    tc_api_budgets *budgets;
    tc_session *session;
    bool prefers_durations;
    atomic_bool is_interrupted;
    pthread_mutex_t lock; /* guards `notices` while a query runs */
    tc_buffer notices;
    char folder[];
};
