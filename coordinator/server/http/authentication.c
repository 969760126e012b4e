#include "coordinator/server/http/authentication.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

#include "coordinator/server/http/connections.h"
#include "session/access/rights.h"

/* Accepts only spellings that do not depend on DNS. */
static bool names_loopback(const char *host)
{
    const bool is_bracketed = host[0] == '[';
    const size_t length = strcspn(host + is_bracketed, is_bracketed ? "]" : ":");
    char name[INET6_ADDRSTRLEN];
    struct in_addr four;
    struct in6_addr six;
    if (length >= sizeof name)
        return false;
    snprintf(name, sizeof name, "%.*s", (int)length, host + is_bracketed);
    if (is_bracketed)
        return inet_pton(AF_INET6, name, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
    return strcasecmp(name, "localhost") == 0 ||
           (inet_pton(AF_INET, name, &four) == 1 && ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* By DNS rebinding, a site can point its own name at loopback and so become our origin. A server
 * without a token therefore accepts only loopback in Host. */
tc_status tc_http_check_site(tc_http_request *request, bool has_token, tc_error *err)
{
    const char *host = tc_http_request_header(request, MHD_HTTP_HEADER_HOST);
    const char *origin = tc_http_request_header(request, MHD_HTTP_HEADER_ORIGIN);
    const char *site = origin ? strstr(origin, "://") : NULL;
    if (!host)
        return tc_fail(err, TC_ERR_USAGE, "the request has no Host header");
    if (!has_token && !names_loopback(host)) {
        tc_error_set(err, TC_ERR_DENIED, "this server does not answer to '%.100s'", host);
        tc_error_hint(err, "use localhost or 127.0.0.1, or give the server --token-file");
        return TC_ERR_DENIED;
    }
    if (origin && (!site || strcasecmp(site + strlen("://"), host) != 0))
        return tc_fail(err, TC_ERR_DENIED, "a page of '%.100s' may not use this server", origin);
    return TC_OK;
}

static tc_status check_user(const tc_http_request *request, tc_error *err)
{
    const tc_socket_user user = tc_http_connection_user(request->connection);
    if (user == TC_USER_SAME)
        return TC_OK;
    tc_error_set(err, TC_ERR_DENIED,
                 "the server has no token, so it answers only the user who started it, and %s",
                 tc_socket_user_refusal(user));
    tc_error_hint(err, "to let others in, CREATE USER, or start it with --token-file FILE");
    return TC_ERR_DENIED;
}

/* Compares in constant time, so that timing reveals nothing about the secret. */
static bool is_secret(const char *given, const char *secret)
{
    const size_t given_length = strlen(given), length = strlen(secret);
    size_t difference = given_length ^ length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (unsigned char)(given[i] ^ secret[i % length]);
    return difference == 0;
}

static tc_status refuse(tc_http_request *request, const char *why, tc_error *err)
{
    request->code = MHD_HTTP_UNAUTHORIZED;
    tc_error_set_as(err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_PASSWORD, "%s", why);
    tc_error_hint(err, "send the header `Authorization: Bearer TOKEN`, or a user's name and "
                       "password as Basic credentials");
    return TC_ERR_DENIED;
}

/* Any may be NULL. */
typedef struct {
    const char *token, *name, *password;
} credentials;

/* A name that is no user's is not kept, since it may be a misplaced secret. */
static tc_status identify(tc_http_request *request, credentials given, const char *token,
                          tc_access_level *level, tc_error *err)
{
    tc_user user = {0};
    *level = TC_LEVEL_OWNER;
    if (token[0] && given.token && is_secret(given.token, token))
        return TC_OK;
    if (given.name)
        TC_TRY(tc_server_find_user(request->server, given.name, &user, err));
    if (user.id == 0 && !token[0])
        return check_user(request, err);
    bool is_right = false;
    if (user.id != 0) {
        tc_login *login = &request->caller.login;
        login->id = user.id;
        memcpy(login->name, user.name, sizeof login->name);
        *level = tc_user_level(&user);
        TC_TRY(tc_server_check_password(request->server, &user, given.password, &is_right, err));
    }
    if (is_right)
        return TC_OK;
    return refuse(request,
                  given.name ? "the name or the password is wrong"
                  : tc_http_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION)
                      ? "the token is wrong"
                      : "the token is missing",
                  err);
}

/* What follows the scheme; NULL if the header has another. */
static const char *after_scheme(const char *header, const char *scheme)
{
    const size_t length = strlen(scheme);
    return header && strncasecmp(header, scheme, length) == 0 ? header + length : NULL;
}

/* InfluxDB's clients send `Token T`, where T may also be NAME:PASSWORD. */
static tc_status read_credentials(tc_http_request *request, const char *token,
                                  tc_access_level *level, tc_error *err)
{
    const char *header = tc_http_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (after_scheme(header, "Basic ")) {
        char *password = NULL;
        char *name = tc_mhd.basic_auth_get_username_password(request->connection, &password);
        const tc_status status = identify(
            request, (credentials){password, password ? name : NULL, password}, token, level, err);
        tc_mhd.free(name);
        tc_mhd.free(password);
        return status;
    }
    credentials given = {.token = after_scheme(header, "Bearer ")};
    if (!given.token)
        given.token = after_scheme(header, "Token ");
    char name[TC_USER_NAME_BYTES];
    const char *colon = given.token ? strchr(given.token, ':') : NULL;
    if (colon && (size_t)(colon - given.token) < sizeof name) {
        snprintf(name, sizeof name, "%.*s", (int)(colon - given.token), given.token);
        given.name = name;
        given.password = colon + 1;
    }
    return identify(request, given, token, level, err);
}

tc_status tc_http_authenticate(tc_http_request *request, const char *token, tc_error *err)
{
    tc_access_level level;
    request->caller = tc_listener_caller(
        TC_PORT_HTTP,
        tc_mhd.get_connection_info(request->connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)
            ->client_addr);
    tc_status status = read_credentials(request, token, &level, err);
    if (status == TC_OK && level < request->route->level)
        status = tc_rights_refuse(request->caller.login.name, request->route->level, err);
    if (status != TC_OK)
        tc_server_refuse_login(request->server, &request->caller, err);
    return status;
}
