/* tercet serve */
#include "coordinator/cli/command.h"
#include "coordinator/cli/commands/serving.h"
#include "coordinator/server/http/http.h"
#include "coordinator/server/pg/pg.h"

#define DEFAULT_SLOW_NS INT64_C(1000000000)

static tc_status check_options(const tc_options *options, tc_error *err)
{
    if (!options->database)
        return tc_fail(err, TC_ERR_USAGE, "`tercet serve` needs --db DIR");
    if (!options->pg_address && !options->http_address)
        return tc_fail(err, TC_ERR_USAGE,
                       "`tercet serve` needs --pg HOST:PORT or --http HOST:PORT");
    if (options->token_file && !options->http_address)
        return tc_fail(err, TC_ERR_USAGE, "--token-file needs --http");
    if (options->password_file && options->http_address && !options->token_file)
        return tc_fail(err, TC_ERR_USAGE,
                       "--http needs --token-file, or it would be a way around --password-file");
    return TC_OK;
}

static tc_status open_http(tc_server *server, const tc_options *options, tc_tls_files tls,
                           tc_http **out, tc_error *err)
{
    const tc_http_settings settings = {options->http_address, options->token_file, tls};
    TC_TRY(tc_http_open(server, &settings, out, err));
    tc_server_log(server, "serving HTTP at %s", tc_http_url(*out));
    return TC_OK;
}

static tc_status serve(tc_server *server, const tc_options *options, tc_error *err)
{
    const tc_tls_files tls = {options->tls_certificate, options->tls_key};
    const tc_pg_settings pg_settings = {options->pg_address, options->password_file, tls};
    tc_pg_service *pg = NULL;
    tc_http *http = NULL;
    tc_status status = tc_tls_files_check(server, tls, err);
    if (status == TC_OK && options->pg_address)
        status = tc_pg_start(server, &pg_settings, &pg, err);
    if (status == TC_OK && options->http_address)
        status = open_http(server, options, tls, &http, err);
    if (status == TC_OK)
        tc_serving_wait();
    tc_server_stop(server);
    tc_http_close(http);
    tc_pg_stop(pg);
    return status;
}

static tc_status run(const tc_options *options, tc_error *err)
{
    tc_server_settings settings = tc_serving_settings(options);
    settings.slow_ns = options->slow_ns ? options->slow_ns : DEFAULT_SLOW_NS;
    tc_server *server;
    TC_TRY(check_options(options, err));
    tc_serving_prepare();
    TC_TRY(tc_serving_open(&settings, &server, err));
    const tc_status status = serve(server, options, err);
    tc_server_close(server);
    return status;
}

const tc_command tc_serve_command = {
    .name = "serve",
    .operands = "--db DIR [FLAGS]",
    .summary = "Serve a database to many clients",
    .description = "Serves a database until Ctrl-C or SIGTERM. With --pg it speaks PostgreSQL's "
                   "protocol, for psql, psycopg, JDBC and Grafana. With --http it answers SQL over "
                   "HTTP, and serves the page of `tercet explore`.",
    .examples = {{"Serve this machine", "tercet serve --db sensors.db --pg 127.0.0.1:5432"},
                 {"Serve the network, and let clients read one folder",
                  "tercet serve --db sensors.db --pg 0.0.0.0:5432 --root /srv/data\n"
                  "--password-file password --tls-cert cert.pem --tls-key key.pem"}},
    .flag_groups = TC_FLAGS_DATABASE | TC_FLAGS_SERVING | TC_FLAGS_HTTP | TC_FLAGS_STATEMENTS |
                   TC_FLAGS_CLUSTER_FILE | TC_FLAGS_RESOURCES,
    .run = run,
};
