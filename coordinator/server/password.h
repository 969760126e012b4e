/* Verifiers of SCRAM-SHA-256 (RFC 5802 and 7677), which check a password without holding it. */
#pragma once
#include "store/users.h"

#define TC_SCRAM_KEY_BYTES 32

typedef struct {
    int iterations;
    uint8_t salt[16], stored_key[TC_SCRAM_KEY_BYTES], server_key[TC_SCRAM_KEY_BYTES];
} tc_scram_keys;

/* With a new salt. A NULL password gives keys that no password fits. */
TC_MUST_CHECK tc_status tc_scram_keys_make(const char *password, tc_scram_keys *out, tc_error *err);
/* Those of a created user, who may have no password. */
TC_MUST_CHECK tc_status tc_scram_keys_of(const tc_user *user, tc_scram_keys *out, tc_error *err);
/* HMAC-SHA-256 with one of the keys. */
TC_MUST_CHECK tc_status tc_scram_sign(const uint8_t *key, const void *text, size_t length,
                                      uint8_t *out, tc_error *err);

/* For a password that was sent as it is. It takes milliseconds, by design. */
TC_MUST_CHECK tc_status tc_password_check(const tc_scram_keys *keys, const char *password,
                                          bool *is_right, tc_error *err);
/* For tc_session_settings. As in PostgreSQL, the password may be a verifier already. */
TC_MUST_CHECK tc_status tc_password_make_verifier(const char *password, tc_verifier_text *out,
                                                  tc_error *err);
