#include "objects/http/request.h"

#include <stdio.h>
#include <time.h>

#include "base/os/clock.h"
#include "objects/http/backoff.h"
#include "objects/http/transfer.h"
#include "objects/http/xml.h"

#define CANCEL_CHECK_MS 10

static tc_status wait_until(const tc_context *context, int64_t end, tc_error *err)
{
    while (tc_clock_steady() < end) {
        TC_TRY(tc_context_check(context, err));
        nanosleep(&(struct timespec){.tv_nsec = CANCEL_CHECK_MS * 1000000L}, NULL);
    }
    return TC_OK;
}

static void explain_denial(const tc_account *account, const char *answer, tc_error *err)
{
    if (account->unsupported) {
        tc_error_set(err, TC_ERR_DENIED,
                     "Tercet cannot get the credentials that %s asks for, and the store refused a "
                     "request without them (%s)",
                     account->unsupported, answer);
        tc_error_hint(err, "pass them as variables: "
                           "eval \"$(aws configure export-credentials --format env)\"");
    } else if (account->key_id) {
        tc_error_set(err, TC_ERR_DENIED, "the store refused the access key (%s)", answer);
        tc_error_hint(err, "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, and "
                           "what that key is allowed to do");
    } else {
        tc_error_set(err, TC_ERR_DENIED, "the store refused a request without an access key (%s)",
                     answer);
        tc_error_hint(err, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE; "
                           "Tercet does not use the role of an EC2 instance");
    }
}

/* Only the code of a refusal is shown, since its other text may repeat the key or the host. */
static tc_status refuse(const tc_account *account, long status, const char *code,
                        const char *region, tc_error *err)
{
    const bool is_redirect = status / 100 == 3;
    char answer[96];
    snprintf(answer, sizeof answer, "HTTP %ld%s%.64s", status, *code ? " " : "", code);
    if ((is_redirect || status == 400) && *region && strcmp(region, account->region) != 0) {
        tc_error_set(err, TC_ERR_IO, "the bucket is in another region (%s)", answer);
        tc_error_hint(err, "set AWS_REGION to %.31s", region);
    } else if (is_redirect) {
        tc_error_set(err, TC_ERR_IO,
                     "the store redirects to another address, which Tercet does not follow (%s)",
                     answer);
        tc_error_hint(err, account->endpoint
                               ? "set AWS_ENDPOINT_URL to the address that serves the bucket, and "
                                 "check whether it needs https"
                               : "set AWS_REGION to the bucket's region");
    } else if (strcmp(code, "InvalidObjectState") == 0) {
        tc_error_set(err, TC_ERR_IO, "the object is archived (%s)", answer);
        tc_error_hint(err, "restore it first, as with aws s3api restore-object");
    } else if (strcmp(code, "RequestTimeTooSkewed") == 0) {
        tc_error_set(err, TC_ERR_IO, "this machine's clock is far from the store's (%s)", answer);
        tc_error_hint(err, "set this machine's clock");
    } else if (status == 401 || status == 403 || (status == 400 && strstr(code, "Token"))) {
        explain_denial(account, answer, err);
    } else if (strcmp(code, "NoSuchBucket") == 0 || strcmp(code, "NoSuchKey") == 0) {
        tc_error_set_as(err, TC_ERR_IO, TC_SQLSTATE_UNDEFINED_FILE, "there is no such %s",
                        strcmp(code, "NoSuchKey") == 0 ? "object" : "bucket");
    } else {
        tc_error_set(err, TC_ERR_IO, "the store answered %s", answer);
    }
    return err->status;
}

/* A failure with a status of success is an answer that broke off, or a late error in its body. */
static tc_failure_kind classify(long status, const char *code)
{
    if (status == 429 || status == 503 || strcmp(code, "SlowDown") == 0)
        return TC_FAILURE_THROTTLED;
    const bool is_transient = status / 100 == 2 || status == 408 ||
                              (status >= 500 && status != 501) ||
                              strcmp(code, "RequestTimeout") == 0 || strcmp(code, "BadDigest") == 0;
    return is_transient ? TC_FAILURE_TRANSIENT : TC_FAILURE_FINAL;
}

static tc_status judge(const tc_account *account, const tc_s3_request *request,
                       const tc_s3_response *response, tc_failure_kind *kind, tc_error *err)
{
    const long status = response->status;
    const char *body = response->body.length > 0 ? response->body.data : "";
    /* The end of an upload can fail after its status was sent. */
    const bool is_accepted = status / 100 == 2;
    if (is_accepted && (!request->last_tag || strstr(body, request->last_tag)))
        return TC_OK;
    tc_buffer code = {.memory = response->body.memory}, region = code;
    tc_xml_find(body, "Code", &code);
    tc_xml_find(body, "Region", &region);
    tc_status result = tc_buffer_check(code.failed ? &code : &region, err);
    if (result == TC_OK) {
        *kind = classify(status, code.data);
        result = is_accepted && code.length == 0
                     ? tc_fail(err, TC_ERR_IO, "the store's answer is malformed")
                     : refuse(account, status, code.data,
                              *response->region ? response->region : region.data, err);
    }
    tc_buffer_release(&code);
    tc_buffer_release(&region);
    return result;
}

static tc_status persist(const tc_context *context, const tc_account *account,
                         const tc_s3_request *request, tc_s3_response *response, tc_error *err)
{
    tc_backoff backoff = {0};
    for (unsigned attempt = 1;; attempt++) {
        bool may_pass;
        TC_TRY(tc_context_check(context, err));
        tc_status status = tc_transfer(context, account, request, response, &may_pass, err);
        tc_failure_kind kind = may_pass ? TC_FAILURE_TRANSIENT : TC_FAILURE_FINAL;
        if (status == TC_OK)
            status = judge(account, request, response, &kind, err);
        if (kind == TC_FAILURE_FINAL)
            return status;
        /* The clock's last digits are random enough. */
        const int64_t now = tc_clock_steady();
        const int64_t pause = tc_backoff_next(&backoff, kind, (double)(now % 1009) / 1009);
        if (pause == 0) {
            tc_error_wrap(err, "tried %u times", attempt);
            return status;
        }
        TC_TRY(wait_until(context, now + pause, err));
    }
}

tc_status tc_s3_request_send(const tc_context *context, const tc_s3_request *request,
                             tc_s3_response *response, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    tc_account account;
    tc_status status = tc_account_load(&arena, &account, err);
    if (status == TC_OK)
        status = persist(context, &account, request, response, err);
    tc_arena_release(&arena);
    if (status == TC_ERR_IO || status == TC_ERR_DENIED)
        tc_error_wrap(err, "cannot %s '%s'",
                      request->is_for_bucket           ? "list"
                      : request->method == TC_HTTP_GET ? "read"
                                                       : "write",
                      request->name->location);
    return status;
}
