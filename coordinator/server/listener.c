#include "coordinator/server/listener.h"

#include <arpa/inet.h>
#include <stdio.h>

#define SCHEME "tcp://"

tc_status tc_listener_parse_address(const char *flag, const char *text, tc_address *out,
                                    tc_error *err)
{
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    const bool is_any_port = strcmp(port, "0") == 0;
    tc_address_text full;
    snprintf(full.text, sizeof full.text, SCHEME "%s%.*s%s",
             colon ? "" : "127.0.0.1:", (int)(port - text), text, is_any_port ? "1" : port);
    if (!tc_address_parse(full.text, out))
        return tc_fail(err, TC_ERR_USAGE, "%s takes HOST:PORT, such as 127.0.0.1:5432, not '%s'",
                       flag, text);
    if (is_any_port)
        out->port = 0;
    return TC_OK;
}

tc_address_text tc_listener_print_address(const tc_address *address)
{
    tc_address_text out = tc_address_print(address);
    memmove(out.text, out.text + strlen(SCHEME), sizeof out.text - strlen(SCHEME));
    return out;
}

tc_status tc_listener_open(tc_address *address, bool has_secret, const char *secret_flag, int *fd,
                           tc_error *err)
{
    const tc_status status = tc_address_listen(address, !has_secret, fd, err);
    if (status != TC_ERR_DENIED)
        return status;
    tc_error_set(err, TC_ERR_USAGE, "will not listen on %s, beyond loopback, without %s",
                 tc_listener_print_address(address).text, secret_flag);
    tc_error_hint(err, "give %s FILE, or listen on 127.0.0.1", secret_flag);
    return TC_ERR_USAGE;
}

tc_caller tc_listener_caller(tc_server_port port, const struct sockaddr *peer)
{
    const struct sockaddr_in *four = (const void *)peer;
    const struct sockaddr_in6 *six = (const void *)peer;
    const bool is_six = peer->sa_family == AF_INET6;
    tc_caller caller = {port, .address_port = ntohs(is_six ? six->sin6_port : four->sin_port)};
    inet_ntop(peer->sa_family, is_six ? (const void *)&six->sin6_addr : &four->sin_addr,
              caller.address, sizeof caller.address);
    return caller;
}

static tc_status check_hidden(const tc_server *server, const char *flag, const char *path,
                              tc_error *err)
{
    if (!tc_server_exposes(server, path))
        return TC_OK;
    tc_error_set(err, TC_ERR_USAGE, "%s: clients could read '%s', which is under a --root", flag,
                 path);
    tc_error_hint(err, "move it to another folder");
    return TC_ERR_USAGE;
}

tc_status tc_secret_load(const tc_server *server, const char *flag, const char *path,
                         tc_secret *out, tc_error *err)
{
    TC_TRY(check_hidden(server, flag, path, err));
    FILE *file = fopen(path, "re");
    if (!file)
        return tc_fail_errno(err, "%s: cannot open '%s'", flag, path);
    const char *line = fgets(out->text, sizeof out->text, file);
    fclose(file);
    const size_t length = line ? strcspn(line, "\r\n") : 0;
    if (length == 0 || length == sizeof out->text - 1)
        return tc_fail(err, TC_ERR_USAGE, "%s: the first line of '%s' must have 1 to %zu bytes",
                       flag, path, sizeof out->text - 2);
    out->text[length] = '\0';
    return TC_OK;
}

tc_status tc_tls_files_check(const tc_server *server, tc_tls_files files, tc_error *err)
{
    if (!files.certificate != !files.key)
        return tc_fail(err, TC_ERR_USAGE, "--tls-cert and --tls-key must be given together");
    return files.key ? check_hidden(server, "--tls-key", files.key, err) : TC_OK;
}
