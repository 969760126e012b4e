#include "coordinator/server/http/authentication.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <strings.h>

#include "coordinator/server/http/connections.h"

/* Only spellings that no name server decides. */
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

/* A site can point its own name at loopback, and so become our origin; but it has no token. */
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

tc_status tc_http_check_user(const tc_http_request *request, tc_error *err)
{
    const tc_socket_user user = tc_http_connection_user(request->connection);
    if (user == TC_USER_SAME)
        return TC_OK;
    tc_error_set(err, TC_ERR_DENIED,
                 "the server has no token, so it answers only the user who started it, and %s",
                 tc_socket_user_refusal(user));
    tc_error_hint(err, "to let others in, start it with --token-file FILE");
    return TC_ERR_DENIED;
}

/* Its time tells nothing of the secret. */
static bool is_secret(const char *given, const char *secret)
{
    const size_t given_length = strlen(given), length = strlen(secret);
    size_t difference = given_length ^ length;
    for (size_t i = 0; i < given_length; i++)
        difference |= (unsigned char)(given[i] ^ secret[i % length]);
    return difference == 0;
}

tc_status tc_http_check_token(tc_http_request *request, const char *token, tc_error *err)
{
    static const char scheme[] = "Bearer ";
    const char *given = tc_http_request_header(request, MHD_HTTP_HEADER_AUTHORIZATION);
    if (given && strncasecmp(given, scheme, strlen(scheme)) == 0 &&
        is_secret(given + strlen(scheme), token))
        return TC_OK;
    request->code = MHD_HTTP_UNAUTHORIZED;
    tc_error_set(err, TC_ERR_DENIED, "the token is %s", given ? "wrong" : "missing");
    tc_error_hint(err, "send the header `Authorization: Bearer TOKEN`");
    return TC_ERR_DENIED;
}
