#include "objects/account.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_LINE_BYTES 16384

static const char *variable(const char *name, const char *otherwise)
{
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

static char *trim(char *text)
{
    size_t length = strlen(text);
    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        text[--length] = '\0';
    return text + strspn(text, " \t");
}

typedef struct {
    const char *name;
    bool is_found;
    tc_account account;
    tc_arena *arena;
} profile;

static tc_status take_setting(profile *self, const char *name, const char *value, tc_error *err)
{
    tc_account *account = &self->account;
    const struct {
        const char *name, **value;
    } settings[] = {
        {"aws_access_key_id", &account->key_id}, {"aws_secret_access_key", &account->secret},
        {"aws_session_token", &account->token},  {"region", &account->region},
        {"endpoint_url", &account->endpoint},    {"ca_bundle", &account->certificates}};
    for (size_t i = 0; i < TC_COUNT(settings); i++)
        if (*value && strcmp(name, settings[i].name) == 0 &&
            !(*settings[i].value = tc_arena_string(self->arena, value, strlen(value), err)))
            return TC_ERR_MEMORY;
    return TC_OK;
}

static tc_status read_settings(profile *self, FILE *file, tc_error *err)
{
    char buffer[MAX_LINE_BYTES];
    bool is_ours = false;
    while (fgets(buffer, sizeof buffer, file)) {
        char *line = trim(buffer), *equals = strchr(line, '=');
        if (line[0] == '[') {
            line[strcspn(line, "]")] = '\0';
            line = trim(line + 1);
            is_ours = !strcmp(strncmp(line, "profile ", 8) ? line : trim(line + 8), self->name);
            self->is_found |= is_ours;
        } else if (is_ours && equals) {
            *equals = '\0';
            TC_TRY(take_setting(self, trim(line), trim(equals + 1), err));
        }
    }
    return TC_OK;
}

static tc_status read_file(profile *self, const char *path_variable, const char *name,
                           tc_error *err)
{
    char usual[PATH_MAX];
    snprintf(usual, sizeof usual, "%s/.aws/%s", variable("HOME", ""), name);
    const char *given = variable(path_variable, NULL);
    FILE *file = fopen(given ? given : usual, "re");
    /* A service often has a home that it may not enter. */
    if (!file && (errno == ENOENT || (!given && (errno == EACCES || errno == ENOTDIR))))
        return TC_OK;
    if (!file)
        return tc_fail_errno(err, "cannot read the AWS %s file", name);
    const tc_status status = read_settings(self, file, err);
    fclose(file);
    return status;
}

static bool is_one_word(const char *text)
{
    return !text || !strpbrk(text, " \t\r\n");
}

static tc_status check(const tc_account *account, tc_error *err)
{
    const char *endpoint = account->endpoint;
    if (!account->key_id != !account->secret)
        return tc_fail(err, TC_ERR_DENIED,
                       "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must be set together");
    if (!is_one_word(account->key_id) || !is_one_word(account->token))
        return tc_fail(err, TC_ERR_DENIED,
                       "AWS_ACCESS_KEY_ID or AWS_SESSION_TOKEN holds a blank or a line break");
    if (account->region[strspn(account->region, "abcdefghijklmnopqrstuvwxyz0123456789-_")])
        return tc_fail(err, TC_ERR_IO, "AWS_REGION must be a name such as eu-west-1");
    if (endpoint && (strpbrk(endpoint, "?#@ \t\r\n") || (strncmp(endpoint, "http://", 7) != 0 &&
                                                         strncmp(endpoint, "https://", 8) != 0)))
        return tc_fail(err, TC_ERR_IO,
                       "AWS_ENDPOINT_URL must be https://HOST or http://HOST, perhaps with a port");
    return TC_OK;
}

tc_status tc_account_load(tc_arena *arena, tc_account *out, tc_error *err)
{
    profile chosen = {
        .name = variable("AWS_PROFILE", "default"), .account.region = "us-east-1", .arena = arena};
    TC_TRY(read_file(&chosen, "AWS_CONFIG_FILE", "config", err));
    TC_TRY(read_file(&chosen, "AWS_SHARED_CREDENTIALS_FILE", "credentials", err));
    if (!chosen.is_found && strcmp(chosen.name, "default") != 0)
        return tc_fail(err, TC_ERR_DENIED, "AWS_PROFILE names no profile of the AWS files");
    *out = chosen.account;
    /* The three belong together, so they never come from two places. */
    if (variable("AWS_ACCESS_KEY_ID", NULL) || variable("AWS_SECRET_ACCESS_KEY", NULL)) {
        out->key_id = variable("AWS_ACCESS_KEY_ID", NULL);
        out->secret = variable("AWS_SECRET_ACCESS_KEY", NULL);
        out->token = variable("AWS_SESSION_TOKEN", NULL);
    }
    out->region = variable("AWS_REGION", variable("AWS_DEFAULT_REGION", out->region));
    out->endpoint = variable("AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL", out->endpoint));
    out->certificates = variable("AWS_CA_BUNDLE", out->certificates);
    return check(out, err);
}
