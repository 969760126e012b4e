/* OpenSSL's functions. Only a server needs the library, so it is loaded on first use. */
#pragma once
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>

#include "base/error.h"

typedef struct {
    __typeof__(CRYPTO_memcmp) *CRYPTO_memcmp;
    __typeof__(ERR_clear_error) *ERR_clear_error;
    __typeof__(ERR_get_error) *ERR_get_error;
    __typeof__(ERR_reason_error_string) *ERR_reason_error_string;
    __typeof__(EVP_DecodeBlock) *EVP_DecodeBlock;
    __typeof__(EVP_EncodeBlock) *EVP_EncodeBlock;
    __typeof__(EVP_get_digestbyname) *EVP_get_digestbyname;
    __typeof__(EVP_sha256) *EVP_sha256;
    __typeof__(HMAC) *HMAC;
    __typeof__(OBJ_nid2sn) *OBJ_nid2sn;
    __typeof__(PKCS5_PBKDF2_HMAC) *PKCS5_PBKDF2_HMAC;
    __typeof__(RAND_bytes) *RAND_bytes;
    __typeof__(SHA256) *SHA256;
    __typeof__(SSL_CTX_check_private_key) *SSL_CTX_check_private_key;
    __typeof__(SSL_CTX_ctrl) *SSL_CTX_ctrl;
    __typeof__(SSL_CTX_free) *SSL_CTX_free;
    __typeof__(SSL_CTX_get0_certificate) *SSL_CTX_get0_certificate;
    __typeof__(SSL_CTX_new) *SSL_CTX_new;
    __typeof__(SSL_CTX_set_default_passwd_cb_userdata) *SSL_CTX_set_default_passwd_cb_userdata;
    __typeof__(SSL_CTX_set_num_tickets) *SSL_CTX_set_num_tickets;
    __typeof__(SSL_CTX_set_options) *SSL_CTX_set_options;
    __typeof__(SSL_CTX_use_PrivateKey_file) *SSL_CTX_use_PrivateKey_file;
    __typeof__(SSL_CTX_use_certificate_chain_file) *SSL_CTX_use_certificate_chain_file;
    __typeof__(SSL_accept) *SSL_accept;
    __typeof__(SSL_free) *SSL_free;
    __typeof__(SSL_get_error) *SSL_get_error;
    __typeof__(SSL_has_pending) *SSL_has_pending;
    __typeof__(SSL_is_init_finished) *SSL_is_init_finished;
    __typeof__(SSL_new) *SSL_new;
    __typeof__(SSL_read) *SSL_read;
    __typeof__(SSL_set_fd) *SSL_set_fd;
    __typeof__(SSL_shutdown) *SSL_shutdown;
    __typeof__(SSL_write) *SSL_write;
    __typeof__(TLS_server_method) *TLS_server_method;
    __typeof__(X509_digest) *X509_digest;
    __typeof__(X509_get_signature_info) *X509_get_signature_info;
} tc_openssl_functions;

/* Set once tc_openssl_load has succeeded. */
extern tc_openssl_functions tc_openssl;

TC_MUST_CHECK tc_status tc_openssl_load(tc_error *err);
