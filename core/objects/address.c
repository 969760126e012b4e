#include "objects/address.h"

/* Amazon's partitions are separate clouds, each with a domain of its own. */
static const char *domain_of(const char *region)
{
    static const struct {
        const char *prefix, *domain;
    } partitions[] = {{"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
                      {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
                      {"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"}};
    for (size_t i = 0; i < TC_COUNT(partitions); i++)
        if (strncmp(region, partitions[i].prefix, strlen(partitions[i].prefix)) == 0)
            return partitions[i].domain;
    return "amazonaws.com";
}

static void aim_at_amazon(const char *region, const char *bucket, tc_object_address *out)
{
    /* Amazon's certificates cover only a bucket that is one label of a host name. */
    if (bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")])
        tc_buffer_printf(&out->path, "/%s", bucket);
    else
        tc_buffer_printf(&out->host, "%s.", bucket);
    tc_buffer_printf(&out->host, "s3.%s.%s", region, domain_of(region));
}

static void aim_at_endpoint(const char *endpoint, const char *bucket, tc_object_address *out)
{
    const bool is_plain = strncmp(endpoint, "http:", 5) == 0;
    const char *usual_port = is_plain ? ":80" : ":443";
    const char *host = strstr(endpoint, "://") + 3, *path = host + strcspn(host, "/");
    const size_t length = (size_t)(path - host), port_length = strlen(usual_port);
    const bool has_usual_port =
        length > port_length && memcmp(path - port_length, usual_port, port_length) == 0;
    out->scheme = is_plain ? "http" : "https";
    tc_buffer_append(&out->host, host, has_usual_port ? length - port_length : length);
    tc_buffer_printf(&out->path, "%s%s%s", path, strrchr(path, '\0')[-1] == '/' ? "" : "/", bucket);
}

tc_status tc_object_address_make(tc_memory *memory, const tc_account *account,
                                 const tc_s3_request *request, tc_object_address *out,
                                 tc_error *err)
{
    const tc_object_name *name = request->name;
    *out = (tc_object_address){"https", .host.memory = memory, .path.memory = memory};
    if (account->endpoint)
        aim_at_endpoint(account->endpoint, name->bucket, out);
    else
        aim_at_amazon(account->region, name->bucket, out);
    if (out->path.length == 0 || !request->is_for_bucket)
        tc_buffer_add(&out->path, "/");
    if (!request->is_for_bucket)
        tc_url_escape(&out->path, name->key, strlen(name->key), true);
    TC_TRY(tc_buffer_check(&out->host, err));
    return tc_buffer_check(&out->path, err);
}

void tc_object_address_release(tc_object_address *address)
{
    tc_buffer_release(&address->host);
    tc_buffer_release(&address->path);
}
