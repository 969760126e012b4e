#include "coordinator/server/pg/transport/tls.h"

#include "coordinator/server/openssl.h"

static tc_status refuse(const char *flag, const char *path, tc_error *err)
{
    const unsigned long cause = tc_openssl.ERR_get_error();
    const char *reason = ERR_SYSTEM_ERROR(cause) ? strerror(ERR_GET_REASON(cause))
                                                 : tc_openssl.ERR_reason_error_string(cause);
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
    tc_openssl.X509_get_signature_info(certificate, &hash, NULL, NULL, NULL);
    const EVP_MD *method = hash == NID_md5 || hash == NID_sha1
                               ? tc_openssl.EVP_sha256()
                               : tc_openssl.EVP_get_digestbyname(tc_openssl.OBJ_nid2sn(hash));
    if (!method ||
        !tc_openssl.X509_digest(certificate, method, verifier->binding, &verifier->binding_bytes))
        verifier->binding_bytes = 0;
}

tc_status tc_pg_tls_load(tc_tls_files files, SSL_CTX **out, tc_scram_verifier *verifier,
                         tc_error *err)
{
    static char no_passphrase[] = "";
    SSL_CTX *tls = *out = tc_openssl.SSL_CTX_new(tc_openssl.TLS_server_method());
    if (!tls || tc_openssl.SSL_CTX_use_certificate_chain_file(tls, files.certificate) != 1)
        return refuse("--tls-cert", files.certificate, err);
    tc_openssl.SSL_CTX_set_default_passwd_cb_userdata(tls, no_passphrase);
    if (tc_openssl.SSL_CTX_use_PrivateKey_file(tls, files.key, SSL_FILETYPE_PEM) != 1 ||
        tc_openssl.SSL_CTX_check_private_key(tls) != 1)
        return refuse("--tls-key", files.key, err);
    tc_openssl.SSL_CTX_ctrl(tls, SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, NULL);
    tc_openssl.SSL_CTX_set_options(tls, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    tc_openssl.SSL_CTX_ctrl(tls, SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, NULL);
    tc_openssl.SSL_CTX_set_num_tickets(tls, 0);
    hash_certificate(tc_openssl.SSL_CTX_get0_certificate(tls), verifier);
    return TC_OK;
}
