#include "objects/request.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "objects/transfer.h"
#include "objects/xml.h"

#define ATTEMPTS 6
#define FIRST_PAUSE_MS 100
#define CANCEL_CHECK_MS 10

/* Each pause is twice the last, less a random part so that threads do not return together. */
static tc_status back_off(const tc_context *context, unsigned failures, tc_error *err)
{
    const int64_t now = tc_clock_steady();
    const int64_t half = ((int64_t)FIRST_PAUSE_MS * 1000000 << failures) / 4;
    const int64_t end = now + half + now % 1009 * half / 1009;
    while (tc_clock_steady() < end) {
        TC_TRY(tc_context_check(context, err));
        nanosleep(&(struct timespec){.tv_nsec = CANCEL_CHECK_MS * 1000000L}, NULL);
    }
    return TC_OK;
}

/* Only the code of a refusal is shown, since its other text may repeat the key or the host. */
static tc_status refuse(const tc_account *account, const tc_response *response, const char *code,
                        tc_error *err)
{
    const long status = response->status;
    char answer[96];
    snprintf(answer, sizeof answer, "HTTP %ld%s%.64s", status, *code ? " " : "", code);
    if (status != 404 && *response->region && strcmp(response->region, account->region) != 0) {
        tc_error_set(err, TC_ERR_IO, "the bucket is in another region (%s)", answer);
        tc_error_hint(err, "set AWS_REGION to %s", response->region);
    } else if (status == 401 || status == 403 || (status == 400 && strstr(code, "Token"))) {
        tc_error_set(err, TC_ERR_DENIED, "the store refused %s (%s)",
                     account->key_id ? "the access key" : "a request without an access key",
                     answer);
        tc_error_hint(err, strcmp(code, "RequestTimeTooSkewed") == 0
                               ? "set this machine's clock"
                               : "check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or "
                                 "AWS_PROFILE, and what that key is allowed to do");
    } else if (strcmp(code, "NoSuchBucket") == 0 || strcmp(code, "NoSuchKey") == 0) {
        tc_error_set(err, TC_ERR_IO, "there is no such %s",
                     strcmp(code, "NoSuchKey") == 0 ? "object" : "bucket");
    } else {
        tc_error_set(err, TC_ERR_IO, "the store answered %s", answer);
    }
    return err->status;
}

static tc_status judge(const tc_account *account, const tc_request *request,
                       const tc_response *response, bool *may_pass, tc_error *err)
{
    const long status = response->status;
    const char *body = response->body.length > 0 ? response->body.data : "";
    /* The end of an upload can fail after its status was sent. */
    const bool is_accepted = status / 100 == 2;
    if (is_accepted && (!request->last_tag || strstr(body, request->last_tag)))
        return TC_OK;
    tc_text code = {.memory = response->body.memory};
    tc_xml_find(body, "Code", &code);
    tc_status result = tc_text_check(&code, err);
    if (result == TC_OK) {
        *may_pass = is_accepted || status == 408 || status == 429 ||
                    (status >= 500 && status != 501) || strcmp(code.data, "RequestTimeout") == 0;
        result = is_accepted && code.length == 0
                     ? tc_fail(err, TC_ERR_IO, "the store's answer is malformed")
                     : refuse(account, response, code.data, err);
    }
    tc_text_release(&code);
    return result;
}

static tc_status persist(const tc_context *context, const tc_account *account,
                         const tc_request *request, tc_response *response, tc_error *err)
{
    for (unsigned attempt = 1;; attempt++) {
        bool may_pass;
        TC_TRY(tc_context_check(context, err));
        tc_status status = tc_transfer(context, account, request, response, &may_pass, err);
        if (status == TC_OK)
            status = judge(account, request, response, &may_pass, err);
        if (status == TC_OK || !may_pass)
            return status;
        if (attempt == ATTEMPTS) {
            tc_error_wrap(err, "tried %d times", ATTEMPTS);
            return status;
        }
        TC_TRY(back_off(context, attempt, err));
    }
}

tc_status tc_request_send(const tc_context *context, const tc_request *request,
                          tc_response *response, tc_error *err)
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
