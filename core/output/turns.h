/* Lets threads that prepare output side by side write it in order. Turns count from 0. */
#pragma once
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t current;
    bool is_abandoned;
} tc_turns;

#define TC_TURNS_START                                                         \
    {                                                                          \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER \
    }

/* False if another thread has failed, so that the turn will never come. */
bool tc_turn_await(tc_turns *turns, uint64_t turn);
/* A thread that fails calls this even if it is not its turn. */
void tc_turn_end(tc_turns *turns, bool failed);
