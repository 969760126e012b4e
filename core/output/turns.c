#include "output/turns.h"

bool tc_turn_await(tc_turns *turns, uint64_t turn)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->current != turn && !turns->is_abandoned)
        pthread_cond_wait(&turns->changed, &turns->lock);
    const bool may_write = !turns->is_abandoned;
    pthread_mutex_unlock(&turns->lock);
    return may_write;
}

void tc_turn_end(tc_turns *turns, bool failed)
{
    pthread_mutex_lock(&turns->lock);
    turns->current++;
    turns->is_abandoned |= failed;
    pthread_cond_broadcast(&turns->changed);
    pthread_mutex_unlock(&turns->lock);
}
