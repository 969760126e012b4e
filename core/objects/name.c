#include "objects/name.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool is_under_a_root(const tc_fs *fs, const char *location)
{
    for (size_t i = 0; i < fs->root_count; i++) {
        const char *root = fs->roots[i];
        const size_t length = strlen(root);
        if (tc_location_is_object(root) && length > strlen(TC_OBJECT_SCHEME) &&
            strncmp(location, root, length) == 0 &&
            (root[length - 1] == '/' || location[length] == '/' || location[length] == '\0'))
            return true;
    }
    return false;
}

/* Some stores and proxies resolve these, which would lead out of a root. */
static bool has_dot_segment(const char *key)
{
    for (const char *at = key; *at; at += strspn(at, "/\\")) {
        const size_t length = strcspn(at, "/\\");
        if (length > 0 && length <= 2 && strspn(at, ".") == length)
            return true;
        at += length;
    }
    return false;
}

tc_status tc_object_name_parse(const tc_fs *fs, const char *location, tc_object_name *out,
                               tc_error *err)
{
    const char *bucket = location + strlen(TC_OBJECT_SCHEME);
    const size_t length = strspn(bucket, ALPHANUMERIC ".-_");
    *out = (tc_object_name){.location = location, .key = bucket + length};
    if (strspn(bucket, ALPHANUMERIC) == 0 || length >= sizeof out->bucket ||
        (*out->key && *out->key != '/')) {
        tc_error_set(err, TC_ERR_IO, "'%s' does not name a bucket", location);
        tc_error_hint(err, "write s3://BUCKET/KEY; a bucket's name is up to 63 letters, digits, "
                           "'.', '-' and '_'");
        return TC_ERR_IO;
    }
    memcpy(out->bucket, bucket, length);
    out->key += *out->key == '/';
    const size_t key_length = strlen(out->key);
    if (key_length > TC_MAX_KEY_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "a key is longer than the limit of %d bytes: '%s'",
                       TC_MAX_KEY_BYTES, location);
    if (has_dot_segment(out->key))
        return tc_fail(err, TC_ERR_DENIED, "'%s' has '.' or '..' as a part of its key", location);
    if (fs->confined && !is_under_a_root(fs, location)) {
        tc_error_set(err, TC_ERR_DENIED, "'%s' is outside the roots that may be used", location);
        tc_error_hint(err, "the operator can add s3://%s/, or a folder in it, to the roots",
                      out->bucket);
        return TC_ERR_DENIED;
    }
    if (key_length == 0 || out->key[key_length - 1] == '/') {
        tc_error_set(err, TC_ERR_IO, "'%s' is a folder", location);
        tc_error_hint(err, "name an object in it, or several with a pattern such as *.csv");
        return TC_ERR_IO;
    }
    return TC_OK;
}

void tc_url_escape(tc_buffer *out, const char *bytes, size_t length, bool keeps_slashes)
{
    for (const char *at = bytes; at < bytes + length; at++) {
        if ((*at && strchr(ALPHANUMERIC "-._~", *at)) || (*at == '/' && keeps_slashes))
            tc_buffer_append(out, at, 1);
        else
            tc_buffer_printf(out, "%%%02X", (unsigned char)*at);
    }
}
