#include "coordinator/server/pg/transport/tls.h"

#include <openssl/err.h>

static tc_status refuse(const char *flag, const char *path, tc_error *err)
{
    const unsigned long cause = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(cause) ? strerror(ERR_GET_REASON(cause)) : ERR_reason_error_string(cause);
    tc_error_set(err, TC_ERR_USAGE, "%s: cannot use '%s': %s", flag, path,
                 reason ? reason : "unknown cause");
    tc_error_hint(err, "give a PEM certificate, and its key without a passphrase");
    return TC_ERR_USAGE;
}

/* RFC 5929: by the hash of the certificate's signature, but no weaker than SHA-256. Some kinds of
 * signature have no hash, and then there is no binding. */
static void hash_certificate(X509 *certificate, tc_scram_verifier *verifier)
{
    int hash = NID_undef;
    X509_get_signature_info(certificate, &hash, NULL, NULL, NULL);
    const EVP_MD *method =
        hash == NID_md5 || hash == NID_sha1 ? EVP_sha256() : EVP_get_digestbynid(hash);
    if (!method || !X509_digest(certificate, method, verifier->binding, &verifier->binding_bytes))
        verifier->binding_bytes = 0;
}

tc_status tc_pg_tls_load(tc_tls_files files, SSL_CTX **out, tc_scram_verifier *verifier,
                         tc_error *err)
{
    static char no_passphrase[] = "";
    SSL_CTX *tls = *out = SSL_CTX_new(TLS_server_method());
    if (!tls || SSL_CTX_use_certificate_chain_file(tls, files.certificate) != 1)
        return refuse("--tls-cert", files.certificate, err);
    SSL_CTX_set_default_passwd_cb_userdata(tls, no_passphrase);
    if (SSL_CTX_use_PrivateKey_file(tls, files.key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls) != 1)
        return refuse("--tls-key", files.key, err);
    SSL_CTX_set_min_proto_version(tls, TLS1_2_VERSION);
    SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(tls, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(tls, 0);
    hash_certificate(SSL_CTX_get0_certificate(tls), verifier);
    return TC_OK;
}
