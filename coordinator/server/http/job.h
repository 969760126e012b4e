/* A request's statements. They run on a thread of their own, at the far end of a stream of bytes,
 * so that the connection's thread can watch the client and either side holds the other back. */
#pragma once
#include <pthread.h>

#include "coordinator/server/http/request.h"

typedef struct tc_job tc_job;

/* Start with zeros. */
struct tc_job {
    tc_client *client;
    tc_file near, far; /* the stream's ends; the second is closed when the work is done */
    tc_status (*work)(tc_job *job, tc_error *err);
    pthread_t thread;
    bool is_running;
    tc_error outcome;
};

/* Takes one of the server's places for clients. */
TC_MUST_CHECK tc_status tc_job_start(tc_job *job, tc_http_request *request,
                                     tc_status (*work)(tc_job *job, tc_error *err), tc_error *err);
/* Waits until the near end can be read; TC_ERR_CANCELLED if the client leaves first. */
TC_MUST_CHECK tc_status tc_job_await(const tc_job *job, tc_http_request *request, tc_error *err);
/* Waits for the work's outcome. */
TC_MUST_CHECK tc_status tc_job_finish(tc_job *job, tc_error *err);
/* Cancels what still runs, and gives up the place. May be called again. */
void tc_job_release(tc_job *job, tc_http_metrics *metrics);
