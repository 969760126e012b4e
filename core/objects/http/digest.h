/* The digests that S3 asks for. OpenSSL's libcrypto computes them, and is loaded on first use. */
#pragma once
#include "base/context.h"

typedef struct {
    unsigned char bytes[32];
} tc_sha256;

typedef struct {
    char base64[25];
} tc_content_md5;

TC_MUST_CHECK tc_status tc_sha256_of(const char *text, tc_sha256 *out, tc_error *err);
/* `key` may point into *out. */
TC_MUST_CHECK tc_status tc_hmac_sha256(const void *key, size_t key_length, const char *text,
                                       tc_sha256 *out, tc_error *err);
/* Of a part of a file, as the header Content-MD5 has it. */
TC_MUST_CHECK tc_status tc_content_md5_of(const tc_context *context, const tc_file *file,
                                          uint64_t offset, size_t length, tc_content_md5 *out,
                                          tc_error *err);
