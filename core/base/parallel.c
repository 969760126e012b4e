#include "base/parallel.h"

#include <pthread.h>

/* Fixed, so that limits on nesting hold whatever the process's own stack limit is. */
#define STACK_BYTES ((size_t)8 << 20)

typedef struct {
    tc_parallel_job job;
    void *self;
    unsigned number;
    pthread_t thread;
    bool has_thread;
    tc_status status;
    tc_error error;
} lane;

static void *run_lane(void *argument)
{
    lane *own = argument;
    own->status = own->job(own->self, own->number, &own->error);
    return NULL;
}

tc_status tc_parallel(tc_memory *memory, unsigned lanes, tc_parallel_job job, void *self,
                      tc_error *err)
{
    if (lanes <= 1)
        return lanes == 1 ? job(self, 0, err) : TC_OK;
    lane *all = tc_alloc_zeroed(memory, lanes, sizeof *all, err);
    if (!all)
        return TC_ERR_MEMORY;

    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (unsigned i = 0; i < lanes; i++) {
        all[i].job = job;
        all[i].self = self;
        all[i].number = i;
        all[i].has_thread =
            i > 0 && pthread_create(&all[i].thread, &attributes, run_lane, &all[i]) == 0;
    }
    pthread_attr_destroy(&attributes);

    for (unsigned i = 0; i < lanes; i++)
        if (!all[i].has_thread)
            run_lane(&all[i]);
    tc_status status = TC_OK;
    for (unsigned i = 0; i < lanes; i++) {
        if (all[i].has_thread)
            pthread_join(all[i].thread, NULL);
        if (status == TC_OK && all[i].status != TC_OK) {
            status = all[i].status;
            *err = all[i].error;
        }
    }
    tc_free(all);
    return status;
}
