/* The server's side of SCRAM-SHA-256 (RFC 5802 and 7677), with channel binding. No I/O. */
#pragma once
#include "coordinator/server/password.h"
#include "coordinator/server/pg/protocol/bytes.h"

#define TC_SCRAM_NAME "SCRAM-SHA-256"
#define TC_SCRAM_BOUND_NAME TC_SCRAM_NAME "-PLUS"

typedef struct {
    tc_scram_keys keys;
    /* The hash of the TLS certificate; no bytes where there is nothing to bind to. */
    uint8_t binding[64];
    unsigned binding_bytes;
} tc_scram_verifier;

/* One login. Start with the verifier and the two budgets. */
typedef struct {
    const tc_scram_verifier *verifier;
    tc_buffer transcript; /* what both sides sign */
    tc_buffer expected;   /* how the client's last message must begin */
} tc_scram;

/* Each takes the body of a client's message, and appends the answer. A wrong password is
 * TC_ERR_DENIED. */
TC_MUST_CHECK tc_status tc_scram_challenge(tc_scram *scram, tc_pg_bytes message, tc_buffer *out,
                                           tc_error *err);
TC_MUST_CHECK tc_status tc_scram_verify(tc_scram *scram, tc_pg_bytes message, tc_buffer *out,
                                        tc_error *err);
void tc_scram_release(tc_scram *scram);
