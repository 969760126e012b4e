/* Where requests to a store go, how they are signed, and how long they are retried. Nothing here
 * sends one. */
#include <stdio.h>
#include <stdlib.h>

#include "base/os/clock.h"
#include "harness.h"
#include "objects/http/backoff.h"
#include "objects/http/signature.h"
#include "scratch_file.h"

static void check_url(tc_account account, const char *location, bool is_for_bucket,
                      const char *expected)
{
    tc_object_name name;
    tc_object_address address;
    char url[256];
    REQUIRE_OK(tc_object_name_parse(test_context->fs, location, &name, &test_error));
    const tc_s3_request request = {.name = &name, .is_for_bucket = is_for_bucket};
    REQUIRE_OK(
        tc_object_address_make(test_context->memory, &account, &request, &address, &test_error));
    snprintf(url, sizeof url, "%s://%s%s", address.scheme, address.host.data, address.path.data);
    CU_ASSERT_STRING_EQUAL(url, expected);
    tc_object_address_release(&address);
}

TEST(each_partition_has_its_domain)
{
    static const char *const cases[][3] = {
        {"eu-west-1", "s3://lake/a b", "https://lake.s3.eu-west-1.amazonaws.com/a%20b"},
        {"us-gov-west-1", "s3://lake/a", "https://lake.s3.us-gov-west-1.amazonaws.com/a"},
        {"cn-north-1", "s3://lake/a", "https://lake.s3.cn-north-1.amazonaws.com.cn/a"},
        {"cn-northwest-1", "s3://my.lake/a",
         "https://s3.cn-northwest-1.amazonaws.com.cn/my.lake/a"},
        {"eusc-de-east-1", "s3://lake/a", "https://lake.s3.eusc-de-east-1.amazonaws.eu/a"},
        {"us-isob-east-1", "s3://lake/a", "https://lake.s3.us-isob-east-1.sc2s.sgov.gov/a"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        check_url((tc_account){.region = cases[i][0]}, cases[i][1], false, cases[i][2]);
    const tc_account china = {.region = "cn-north-1"};
    check_url(china, "s3://lake/*", true, "https://lake.s3.cn-north-1.amazonaws.com.cn/");
    check_url(china, "s3://a.b/*", true, "https://s3.cn-north-1.amazonaws.com.cn/a.b");
}

TEST(an_endpoint_keeps_its_path_and_any_unusual_port)
{
    static const char *const cases[][2] = {{"http://store:8080", "http://store:8080/lake/a"},
                                           {"http://store:80/", "http://store/lake/a"},
                                           {"https://store:80", "https://store:80/lake/a"},
                                           {"https://[::1]:443/s3", "https://[::1]/s3/lake/a"}};
    for (size_t i = 0; i < TC_COUNT(cases); i++)
        check_url((tc_account){.endpoint = cases[i][0]}, "s3://lake/a", false, cases[i][1]);
}

/* The example of listing a bucket in Amazon's reference. */
TEST(a_signature_is_the_one_that_amazon_publishes)
{
    const tc_account account = {"AKIAIOSFODNN7EXAMPLE", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
                                .region = "us-east-1"};
    tc_buffer headers = {.memory = test_context->memory};
    tc_object_address address = {"https", headers, headers};
    tc_buffer_add(&address.host, "examplebucket.s3.amazonaws.com");
    tc_buffer_add(&address.path, "/");
    const tc_signed_request request = {"GET", &address, "max-keys=2&prefix=J", .body = "",
                                       .time = INT64_C(1369353600) * 1000000};
    REQUIRE_OK(tc_sign_request(&account, &request, &headers, &test_error));
    const char *last = (const char *)memrchr(headers.data, '\0', headers.length - 1) + 1;
    CU_ASSERT_STRING_EQUAL(
        last, "authorization: AWS4-HMAC-SHA256 "
              "Credential=AKIAIOSFODNN7EXAMPLE/20130524/us-east-1/s3/aws4_request, "
              "SignedHeaders=host;x-amz-content-sha256;x-amz-date, "
              "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7");
    tc_object_address_release(&address);
    tc_buffer_release(&headers);
}

/* `expected` is "" for no endpoint, and NULL for an error. */
static void check_endpoint(const char *config, const char *expected)
{
    setenv("AWS_CONFIG_FILE", scratch_text("config", config), 1);
    setenv("AWS_SHARED_CREDENTIALS_FILE", "/dev/null", 1);
    tc_arena arena = {.memory = test_context->memory};
    tc_account account;
    const tc_status status = tc_account_load(&arena, &account, &test_error);
    CU_ASSERT_EQUAL(status, expected ? TC_OK : TC_ERR_IO);
    if (expected && status == TC_OK)
        CU_ASSERT_STRING_EQUAL(account.endpoint ? account.endpoint : "", expected);
    tc_arena_release(&arena);
}

#define SERVICES \
    "[services own]\nsqs =\n endpoint_url = http://q\ns3 =\n# a: note\n\tendpoint_url=http://s\n"

TEST(the_endpoint_is_the_one_that_amazon_s_tools_would_use)
{
    static const char *const variables[] = {"AWS_PROFILE",       "AWS_DEFAULT_PROFILE",
                                            "AWS_ENDPOINT_URL",  "AWS_ENDPOINT_URL_S3",
                                            "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"};
    for (size_t i = 0; i < TC_COUNT(variables); i++)
        unsetenv(variables[i]);
    check_endpoint("[default]\nservices = own\n" SERVICES, "http://s");
    check_endpoint(SERVICES "[default]\nservices = own\nendpoint_url = http://all\n", "http://s");
    check_endpoint("[default]\n" SERVICES, "");
    check_endpoint("[default]\nservices = other\n" SERVICES, NULL);
    check_endpoint("[default]\nservices = own\n[services own]\ns3 =\nendpoint_url=http://s", NULL);
    check_endpoint("[default]\ns3 =\n  endpoint_url = http://s\n", "http://s");
    check_endpoint("[default]\nsqs =\n  endpoint_url = http://q\n", "");
    check_endpoint("[default]\n  output =\n  endpoint_url = http://all\n", "http://all");
    check_endpoint("\xEF\xBB\xBF[default]\r\nEndpoint_URL: http://all\r\n", "http://all");
    check_endpoint("[default]\nendpoint_url = http://\n", NULL);
    setenv("AWS_DEFAULT_PROFILE", "my lab", 1);
    check_endpoint("[profile \"my lab\"]\nservices = own\n" SERVICES, "http://s");
    setenv("AWS_ENDPOINT_URL", "http://variable", 1);
    check_endpoint("[profile \"my lab\"]\nservices = own\n" SERVICES, "http://variable");
}

static int64_t patience_ms(tc_backoff backoff, tc_failure_kind kind, double jitter)
{
    int64_t total = 0;
    for (int64_t pause; (pause = tc_backoff_next(&backoff, kind, jitter)) > 0;)
        total += pause;
    return total / TC_NANOS_PER_MS;
}

TEST(throttling_is_waited_out_for_half_a_minute_and_other_failures_for_seconds)
{
    tc_backoff backoff = {0};
    CU_ASSERT(patience_ms(backoff, TC_FAILURE_THROTTLED, 0) > 30000);
    CU_ASSERT(patience_ms(backoff, TC_FAILURE_THROTTLED, 1) < 65000);
    CU_ASSERT(patience_ms(backoff, TC_FAILURE_TRANSIENT, 1) <= 3100);
    CU_ASSERT(patience_ms(backoff, TC_FAILURE_FINAL, 1) == 0);
    for (int i = 0; i < 10; i++)
        REQUIRE(tc_backoff_next(&backoff, TC_FAILURE_THROTTLED, 0) > 0);
    CU_ASSERT(tc_backoff_next(&backoff, TC_FAILURE_TRANSIENT, 0) > 0);
}
