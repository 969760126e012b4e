/* OpenSSL's functions. Only a server needs the library, so it is loaded on first use. */
#pragma once
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "base/error.h"

/* clang-format off */
#define TC_OPENSSL_FUNCTIONS(each)                \
    each(CRYPTO_memcmp)                           \
    each(ERR_clear_error)                         \
    each(ERR_get_error)                           \
    each(ERR_reason_error_string)                 \
    each(EVP_DecodeBlock)                         \
    each(EVP_EncodeBlock)                         \
    each(EVP_get_digestbyname)                    \
    each(EVP_sha256)                              \
    each(HMAC)                                    \
    each(OBJ_nid2sn)                              \
    each(PKCS5_PBKDF2_HMAC)                       \
    each(RAND_bytes)                              \
    each(SHA256)                                  \
    each(SSL_CTX_check_private_key)               \
    each(SSL_CTX_ctrl)                            \
    each(SSL_CTX_free)                            \
    each(SSL_CTX_get0_certificate)                \
    each(SSL_CTX_new)                             \
    each(SSL_CTX_set_default_passwd_cb_userdata)  \
    each(SSL_CTX_set_num_tickets)                 \
    each(SSL_CTX_set_options)                     \
    each(SSL_CTX_use_PrivateKey_file)             \
    each(SSL_CTX_use_certificate_chain_file)      \
    each(SSL_accept)                              \
    each(SSL_free)                                \
    each(SSL_get_error)                           \
    each(SSL_has_pending)                         \
    each(SSL_is_init_finished)                    \
    each(SSL_new)                                 \
    each(SSL_read)                                \
    each(SSL_set_fd)                              \
    each(SSL_shutdown)                            \
    each(SSL_write)                               \
    each(TLS_server_method)                       \
    each(X509_digest)                             \
    each(X509_get_signature_info)
/* clang-format on */

#define TC_OPENSSL_MEMBER(name) __typeof__(name) *(name);

typedef struct {
    TC_OPENSSL_FUNCTIONS(TC_OPENSSL_MEMBER)
} tc_openssl_functions;

/* Set once tc_openssl_load has succeeded. */
extern tc_openssl_functions tc_openssl;

TC_MUST_CHECK tc_status tc_openssl_load(tc_error *err);
