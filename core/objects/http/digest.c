#include "objects/http/digest.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>

#include "base/os/library.h"

#define CHUNK_BYTES 32768

static struct {
    __typeof__(EVP_sha256) *sha256, *md5;
    __typeof__(EVP_Digest) *digest;
    __typeof__(HMAC) *hmac;
    __typeof__(EVP_MD_CTX_new) *create;
    __typeof__(EVP_MD_CTX_free) *destroy;
    __typeof__(EVP_DigestInit) *begin;
    __typeof__(EVP_DigestUpdate) *update;
    __typeof__(EVP_DigestFinal) *finish;
    __typeof__(EVP_EncodeBlock) *base64;
} crypto;

static const tc_library_function functions[] = {
    {"EVP_sha256", &crypto.sha256},      {"EVP_md5", &crypto.md5},
    {"EVP_Digest", &crypto.digest},      {"HMAC", &crypto.hmac},
    {"EVP_MD_CTX_new", &crypto.create},  {"EVP_MD_CTX_free", &crypto.destroy},
    {"EVP_DigestInit", &crypto.begin},   {"EVP_DigestUpdate", &crypto.update},
    {"EVP_DigestFinal", &crypto.finish}, {"EVP_EncodeBlock", &crypto.base64}};
static tc_library libcrypto = {"libcrypto.so.3", "object storage", "the package libssl3", functions,
                               .function_count = TC_COUNT(functions)};

static tc_status check(bool has_worked, const char *algorithm, tc_error *err)
{
    return has_worked ? TC_OK : tc_fail(err, TC_ERR_IO, "OpenSSL could not compute %s", algorithm);
}

tc_status tc_sha256_of(const char *text, tc_sha256 *out, tc_error *err)
{
    TC_TRY(tc_library_load(&libcrypto, err));
    return check(crypto.digest(text, strlen(text), out->bytes, NULL, crypto.sha256(), NULL),
                 "SHA-256", err);
}

tc_status tc_hmac_sha256(const void *key, size_t key_length, const char *text, tc_sha256 *out,
                         tc_error *err)
{
    tc_sha256 result;
    TC_TRY(tc_library_load(&libcrypto, err));
    TC_TRY(check(crypto.hmac(crypto.sha256(), key, (int)key_length, (const unsigned char *)text,
                             strlen(text), result.bytes, NULL),
                 "HMAC", err));
    *out = result;
    return TC_OK;
}

static tc_status digest_part(EVP_MD_CTX *state, const tc_context *context, const tc_file *file,
                             uint64_t offset, size_t length, unsigned char *out, tc_error *err)
{
    char chunk[CHUNK_BYTES];
    TC_TRY(check(state && crypto.begin(state, crypto.md5()), "MD5", err));
    for (size_t done = 0; done < length; done += sizeof chunk) {
        const size_t count = TC_MIN(sizeof chunk, length - done);
        TC_TRY(tc_context_check(context, err));
        TC_TRY(tc_file_read(file, offset + done, chunk, count, err));
        TC_TRY(check(crypto.update(state, chunk, count), "MD5", err));
    }
    return check(crypto.finish(state, out, NULL), "MD5", err);
}

tc_status tc_content_md5_of(const tc_context *context, const tc_file *file, uint64_t offset,
                            size_t length, tc_content_md5 *out, tc_error *err)
{
    unsigned char md5[16];
    TC_TRY(tc_library_load(&libcrypto, err));
    EVP_MD_CTX *state = crypto.create();
    const tc_status status = digest_part(state, context, file, offset, length, md5, err);
    crypto.destroy(state);
    if (status == TC_OK)
        crypto.base64((unsigned char *)out->base64, md5, sizeof md5);
    return status;
}
