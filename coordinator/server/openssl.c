#include "coordinator/server/openssl.h"

#include "base/os/library.h"

tc_openssl_functions tc_openssl;

/* Those of libcrypto are found through libssl, which depends on it. */
static const tc_library_function functions[] = {
    {"CRYPTO_memcmp", &tc_openssl.CRYPTO_memcmp},
    {"ERR_clear_error", &tc_openssl.ERR_clear_error},
    {"ERR_get_error", &tc_openssl.ERR_get_error},
    {"ERR_reason_error_string", &tc_openssl.ERR_reason_error_string},
    {"EVP_DecodeBlock", &tc_openssl.EVP_DecodeBlock},
    {"EVP_EncodeBlock", &tc_openssl.EVP_EncodeBlock},
    {"EVP_get_digestbyname", &tc_openssl.EVP_get_digestbyname},
    {"EVP_sha256", &tc_openssl.EVP_sha256},
    {"HMAC", &tc_openssl.HMAC},
    {"OBJ_nid2sn", &tc_openssl.OBJ_nid2sn},
    {"PKCS5_PBKDF2_HMAC", &tc_openssl.PKCS5_PBKDF2_HMAC},
    {"RAND_bytes", &tc_openssl.RAND_bytes},
    {"SHA256", &tc_openssl.SHA256},
    {"SSL_CTX_check_private_key", &tc_openssl.SSL_CTX_check_private_key},
    {"SSL_CTX_ctrl", &tc_openssl.SSL_CTX_ctrl},
    {"SSL_CTX_free", &tc_openssl.SSL_CTX_free},
    {"SSL_CTX_get0_certificate", &tc_openssl.SSL_CTX_get0_certificate},
    {"SSL_CTX_new", &tc_openssl.SSL_CTX_new},
    {"SSL_CTX_set_default_passwd_cb_userdata", &tc_openssl.SSL_CTX_set_default_passwd_cb_userdata},
    {"SSL_CTX_set_num_tickets", &tc_openssl.SSL_CTX_set_num_tickets},
    {"SSL_CTX_set_options", &tc_openssl.SSL_CTX_set_options},
    {"SSL_CTX_use_PrivateKey_file", &tc_openssl.SSL_CTX_use_PrivateKey_file},
    {"SSL_CTX_use_certificate_chain_file", &tc_openssl.SSL_CTX_use_certificate_chain_file},
    {"SSL_accept", &tc_openssl.SSL_accept},
    {"SSL_free", &tc_openssl.SSL_free},
    {"SSL_get_error", &tc_openssl.SSL_get_error},
    {"SSL_has_pending", &tc_openssl.SSL_has_pending},
    {"SSL_is_init_finished", &tc_openssl.SSL_is_init_finished},
    {"SSL_new", &tc_openssl.SSL_new},
    {"SSL_read", &tc_openssl.SSL_read},
    {"SSL_set_fd", &tc_openssl.SSL_set_fd},
    {"SSL_shutdown", &tc_openssl.SSL_shutdown},
    {"SSL_write", &tc_openssl.SSL_write},
    {"TLS_server_method", &tc_openssl.TLS_server_method},
    {"X509_digest", &tc_openssl.X509_digest},
    {"X509_get_signature_info", &tc_openssl.X509_get_signature_info},
};
static tc_library libssl = {"libssl.so.3", "passwords and the PostgreSQL server",
                            "the package libssl3", functions,
                            .function_count = TC_COUNT(functions)};

tc_status tc_openssl_load(tc_error *err)
{
    return tc_library_load(&libssl, err);
}
