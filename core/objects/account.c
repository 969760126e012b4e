#include "objects/account.h"

#include <string.h>
#include <strings.h>

#include "objects/config_file.h"

typedef struct {
    tc_account account;
    const char *services;    /* the name of a [services] section */
    const char *s3_endpoint; /* which comes before the endpoint for all services */
    bool assumes_role;
    tc_arena *arena;
} profile;

static tc_status keep(profile *self, const char *value, const char **out, tc_error *err)
{
    *out = tc_arena_string(self->arena, value, strlen(value), err);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

/* Many stores tell their users to put the endpoint in a group "s3" or "s3api" of the profile. */
static tc_status take_setting(void *argument, const char *group, const char *name,
                              const char *value, tc_error *err)
{
    static const char *const unsupported[] = {"role_arn", "sso_session", "sso_start_url",
                                              "credential_process", "login_session"};
    profile *self = argument;
    tc_account *account = &self->account;
    if (*group && strcasecmp(group, "s3") != 0 && strcasecmp(group, "s3api") != 0)
        return TC_OK;
    const struct {
        const char *name, **value;
    } settings[] = {{"aws_access_key_id", &account->key_id},
                    {"aws_secret_access_key", &account->secret},
                    {"aws_session_token", &account->token},
                    {"region", &account->region},
                    {"endpoint_url", *group ? &self->s3_endpoint : &account->endpoint},
                    {"ca_bundle", &account->certificates},
                    {"services", &self->services}};
    for (size_t i = 0; i < TC_COUNT(settings); i++)
        if (strcasecmp(name, settings[i].name) == 0)
            return keep(self, value, settings[i].value, err);
    for (size_t i = 0; i < TC_COUNT(unsupported); i++)
        if (strcasecmp(name, unsupported[i]) == 0)
            account->unsupported = unsupported[i];
    self->assumes_role |= strcasecmp(name, "role_arn") == 0;
    return TC_OK;
}

static tc_status take_service(void *argument, const char *group, const char *name,
                              const char *value, tc_error *err)
{
    profile *self = argument;
    if (strcasecmp(name, "endpoint_url") != 0)
        return TC_OK;
    if (*group)
        return strcasecmp(group, "s3") == 0 ? keep(self, value, &self->s3_endpoint, err) : TC_OK;
    tc_error_set(err, TC_ERR_IO,
                 "an endpoint_url in the [services] section of the AWS config file has no service");
    tc_error_hint(err, "indent it under a line \"s3 =\"");
    return TC_ERR_IO;
}

/* A section that is named and missing is an error: without it, requests would go to Amazon. */
static tc_status read_profile(profile *self, tc_error *err)
{
    const char *name =
        tc_aws_variable("AWS_PROFILE", tc_aws_variable("AWS_DEFAULT_PROFILE", "default"));
    tc_aws_section section = {"profile", name, take_setting, self, false};
    TC_TRY(tc_aws_read_section(TC_AWS_CONFIG, &section, err));
    TC_TRY(tc_aws_read_section(TC_AWS_CREDENTIALS, &section, err));
    if (!section.is_found && strcmp(name, "default") != 0)
        return tc_fail(err, TC_ERR_DENIED, "%s names no profile of the AWS files",
                       tc_aws_variable("AWS_PROFILE", NULL) ? "AWS_PROFILE"
                                                            : "AWS_DEFAULT_PROFILE");
    if (self->services) {
        section = (tc_aws_section){"services", self->services, take_service, self, false};
        TC_TRY(tc_aws_read_section(TC_AWS_CONFIG, &section, err));
        if (!section.is_found)
            return tc_fail(err, TC_ERR_IO,
                           "the profile names a [services] section that the AWS config file lacks");
    }
    if (self->s3_endpoint)
        self->account.endpoint = self->s3_endpoint;
    return TC_OK;
}

static void choose_credentials(const profile *chosen, tc_account *out)
{
    static const char *const unsupported[] = {"AWS_WEB_IDENTITY_TOKEN_FILE",
                                              "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
                                              "AWS_CONTAINER_CREDENTIALS_FULL_URI"};
    const char *key_id = tc_aws_variable("AWS_ACCESS_KEY_ID", NULL);
    const char *secret = tc_aws_variable("AWS_SECRET_ACCESS_KEY", NULL);
    if (key_id || secret) {
        /* The three belong together, so they never come from two places. */
        out->key_id = key_id;
        out->secret = secret;
        out->token = tc_aws_variable("AWS_SESSION_TOKEN", NULL);
        out->unsupported = NULL;
    } else if (out->key_id) {
        out->unsupported = chosen->assumes_role ? "role_arn" : NULL;
    } else {
        for (size_t i = 0; !out->unsupported && i < TC_COUNT(unsupported); i++)
            if (tc_aws_variable(unsupported[i], NULL))
                out->unsupported = unsupported[i];
    }
}

static bool is_one_word(const char *text)
{
    return !text || !strpbrk(text, " \t\r\n");
}

static bool is_endpoint(const char *text)
{
    if (strncmp(text, "http://", 7) != 0 && strncmp(text, "https://", 8) != 0)
        return false;
    return strcspn(strstr(text, "://") + 3, "/") > 0 && !strpbrk(text, "?#@ \t\r\n");
}

static tc_status check(const tc_account *account, tc_error *err)
{
    if (!account->key_id != !account->secret)
        return tc_fail(err, TC_ERR_DENIED,
                       "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together");
    if (!is_one_word(account->key_id) || !is_one_word(account->token))
        return tc_fail(err, TC_ERR_DENIED,
                       "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN holds a blank or a line break");
    if (account->region[strspn(account->region, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
        return tc_fail(err, TC_ERR_IO, "AWS_REGION must be a name such as eu-west-1");
    if (account->endpoint && !is_endpoint(account->endpoint))
        return tc_fail(err, TC_ERR_IO,
                       "endpoint_url or AWS_ENDPOINT_URL must be https://HOST or http://HOST, "
                       "perhaps with a port");
    return TC_OK;
}

tc_status tc_account_load(tc_arena *arena, tc_account *out, tc_error *err)
{
    profile chosen = {.account.region = "us-east-1", .arena = arena};
    TC_TRY(read_profile(&chosen, err));
    *out = chosen.account;
    choose_credentials(&chosen, out);
    out->region = tc_aws_variable("AWS_REGION", tc_aws_variable("AWS_DEFAULT_REGION", out->region));
    out->endpoint =
        tc_aws_variable("AWS_ENDPOINT_URL_S3", tc_aws_variable("AWS_ENDPOINT_URL", out->endpoint));
    out->certificates = tc_aws_variable("AWS_CA_BUNDLE", out->certificates);
    return check(out, err);
}
