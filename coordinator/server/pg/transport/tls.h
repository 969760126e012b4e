/* The server's certificate and key. */
#pragma once
#include <openssl/ssl.h>

#include "coordinator/server/listener.h"
#include "coordinator/server/pg/protocol/scram.h"

/* Also sets the verifier's binding. Caller frees *out with SSL_CTX_free, also after a failure. */
TC_MUST_CHECK tc_status tc_pg_tls_load(tc_tls_files files, SSL_CTX **out,
                                       tc_scram_verifier *verifier, tc_error *err);
