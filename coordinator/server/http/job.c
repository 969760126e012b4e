#include "coordinator/server/http/job.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

static void *run(void *self)
{
    tc_job *job = self;
    job->outcome.status = job->work(job, &job->outcome);
    tc_file_close(&job->far);
    return NULL;
}

tc_status tc_job_start(tc_job *job, tc_http_request *request,
                       tc_status (*work)(tc_job *job, tc_error *err), tc_error *err)
{
    static const tc_fs system;
    TC_TRY(tc_http_request_open_client(request, &job->client, err));
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return tc_fail_errno(err, "cannot start the request");
    job->near = (tc_file){&system, ends[0], .name = "the request"};
    job->far = (tc_file){&system, ends[1], .name = "the response"};
    job->work = work;
    errno = pthread_create(&job->thread, NULL, run, job);
    if ((job->is_running = errno == 0))
        return TC_OK;
    tc_error_set_errno(err, "cannot start the request");
    tc_file_close(&job->near);
    tc_file_close(&job->far);
    return TC_ERR_IO;
}

tc_status tc_job_await(const tc_job *job, tc_http_request *request, tc_error *err)
{
    const int client =
        tc_mhd.get_connection_info(request->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
            ->connect_fd;
    struct pollfd watched[] = {{client, POLLRDHUP, 0}, {job->near.fd, POLLIN, 0}};
    tc_http_request_set_waiting(request, true);
    const long ready = TEMP_FAILURE_RETRY(poll(watched, TC_COUNT(watched), -1));
    tc_http_request_set_waiting(request, false);
    if (ready < 0)
        return tc_fail_errno(err, "cannot wait for the result");
    if (!watched[0].revents)
        return TC_OK;
    request->code = TC_HTTP_CLIENT_LEFT;
    return tc_fail(err, TC_ERR_CANCELLED, "the client closed its side of the connection");
}

tc_status tc_job_finish(tc_job *job, tc_error *err)
{
    tc_file_close(&job->near);
    pthread_join(job->thread, NULL);
    job->is_running = false;
    if (job->outcome.status != TC_OK)
        *err = job->outcome;
    return job->outcome.status;
}

void tc_job_release(tc_job *job, tc_http_metrics *metrics)
{
    if (job->is_running) {
        tc_client_cancel(job->client);
        tc_file_close(&job->near);
        pthread_join(job->thread, NULL);
        job->is_running = false;
    }
    if (job->client) {
        const tc_counters *counters = tc_session_counters(tc_client_session(job->client));
        metrics->rows_scanned += counters->rows_scanned;
        metrics->pages_read += counters->pages_read;
    }
    tc_client_close(job->client);
    job->client = NULL;
}
