/* CURVE keys, and who may use a link. */
#pragma once
#include "base/error.h"

#define TC_KEY_BYTES 32
#define TC_KEY_TEXT 40

typedef struct {
    uint8_t bytes[TC_KEY_BYTES];
} tc_key;

typedef struct {
    tc_key public_key, secret_key;
} tc_key_pair;

/* From TC_KEY_TEXT characters of Z85. This and tc_key_print need tc_zmq_load. */
bool tc_key_parse(const char *text, tc_key *out);
typedef struct {
    char text[TC_KEY_TEXT + 1];
} tc_key_text;

tc_key_text tc_key_print(const tc_key *key);

/* Takes the same time whichever bytes differ. */
bool tc_secrets_equal(const void *a, const void *b, size_t length);
bool tc_key_is_among(const tc_key *key, const tc_key *keys, size_t count);

/* Reads a file of one line, the secret key, and refuses one that every user can read. */
TC_MUST_CHECK tc_status tc_key_pair_load(const char *path, tc_key_pair *out, tc_error *err);

/* Writes a new secret key to a file that does not exist yet. */
TC_MUST_CHECK tc_status tc_key_pair_create(const char *path, tc_key *public_key, tc_error *err);

/* From the system's generator. At most 256 bytes. */
TC_MUST_CHECK tc_status tc_random_fill(void *bytes, size_t length, tc_error *err);

/* How a process proves itself on its links, and asks others to. */
typedef struct {
    enum {
        TC_ACCESS_OWN_USER, /* no credentials: listeners admit only this process's user */
        TC_ACCESS_OPEN,
        TC_ACCESS_SECRET, /* a password in the clear, for loopback */
        TC_ACCESS_CURVE,
    } kind;
    char secret[2 * TC_KEY_BYTES + 1];
    tc_key_pair keys;
} tc_access;
