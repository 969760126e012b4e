#include "coordinator/server/pg/protocol/scram.h"

#include "coordinator/server/openssl.h"
#include "coordinator/server/pg/protocol/message.h"

#define BOUND_HEADER "p=tls-server-end-point,,"
#define PROOF_LETTERS 44 /* a key in base 64 */

static tc_status fail_library(tc_error *err)
{
    return tc_fail(err, TC_ERR_IO, "OpenSSL could not compute a key");
}

static tc_status fail_malformed(tc_error *err)
{
    return tc_pg_fail_protocol(err, "the SCRAM message is malformed");
}

static void add_base64(const void *bytes, size_t length, tc_buffer *out)
{
    char *room = tc_buffer_reserve(out, length / 3 * 4 + 5);
    if (room)
        tc_buffer_commit(out,
                         (size_t)tc_openssl.EVP_EncodeBlock((uint8_t *)room, bytes, (int)length));
}

static bool skip(tc_pg_bytes *bytes, const char *start, size_t length)
{
    const bool matches = tc_pg_left(bytes) >= length && memcmp(bytes->at, start, length) == 0;
    bytes->at += matches ? length : 0;
    return matches;
}

#define SKIP(bytes, literal) skip(bytes, literal, sizeof(literal) - 1)

static tc_pg_bytes take_attribute(tc_pg_bytes *bytes)
{
    const char *comma = memchr(bytes->at, ',', tc_pg_left(bytes));
    return tc_pg_take(bytes, comma ? (size_t)(comma - bytes->at) : tc_pg_left(bytes));
}

/* "y" says that the client saw no offer of binding, which if we made one was removed on the way. */
static bool take_header(tc_scram *scram, const char *mechanism, tc_pg_bytes *message)
{
    const tc_scram_verifier *verifier = scram->verifier;
    const bool is_bound = verifier->binding_bytes && strcmp(mechanism, TC_SCRAM_BOUND_NAME) == 0;
    const char *header = message->at;
    if (is_bound
            ? !SKIP(message, BOUND_HEADER)
            : strcmp(mechanism, TC_SCRAM_NAME) != 0 ||
                  !(SKIP(message, "n,,") || (!verifier->binding_bytes && SKIP(message, "y,,"))))
        return false;
    char bound[sizeof BOUND_HEADER + sizeof verifier->binding];
    const size_t length = (size_t)(message->at - header);
    memcpy(bound, header, length);
    memcpy(bound + length, verifier->binding, verifier->binding_bytes);
    tc_buffer_add(&scram->expected, "c=");
    add_base64(bound, length + (is_bound ? verifier->binding_bytes : 0), &scram->expected);
    return true;
}

tc_status tc_scram_challenge(tc_scram *scram, tc_pg_bytes message, tc_buffer *out, tc_error *err)
{
    TC_TRY(tc_openssl_load(err));
    const char *mechanism = tc_pg_take_string(&message);
    tc_pg_bytes first;
    if (!tc_pg_take_value(&message, &first) || !tc_pg_is_used_up(&message) ||
        !take_header(scram, mechanism, &first))
        return fail_malformed(err);
    tc_buffer_append(&scram->transcript, first.at, tc_pg_left(&first));
    tc_pg_bytes user = take_attribute(&first);
    if (!SKIP(&user, "n=") || !SKIP(&first, ",r="))
        return fail_malformed(err);
    const tc_pg_bytes nonce = take_attribute(&first);
    uint8_t own_nonce[18];
    if (tc_openssl.RAND_bytes(own_nonce, sizeof own_nonce) != 1)
        return fail_library(err);

    const size_t begun = out->length;
    tc_buffer_add(out, "r=");
    tc_buffer_append(out, nonce.at, tc_pg_left(&nonce));
    add_base64(own_nonce, sizeof own_nonce, out);
    tc_buffer_add(out, ",");
    const size_t nonce_bytes = out->length - begun;
    tc_buffer_add(out, "s=");
    add_base64(scram->verifier->keys.salt, sizeof scram->verifier->keys.salt, out);
    tc_buffer_printf(out, ",i=%d", scram->verifier->keys.iterations);
    TC_TRY(tc_buffer_check(out, err));

    tc_buffer_add(&scram->expected, ",");
    tc_buffer_append(&scram->expected, out->data + begun, nonce_bytes);
    tc_buffer_add(&scram->transcript, ",");
    tc_buffer_append(&scram->transcript, out->data + begun, out->length - begun);
    tc_buffer_add(&scram->transcript, ",");
    return tc_buffer_check(&scram->expected, err);
}

tc_status tc_scram_verify(tc_scram *scram, tc_pg_bytes message, tc_buffer *out, tc_error *err)
{
    const tc_scram_keys *keys = &scram->verifier->keys;
    tc_buffer *transcript = &scram->transcript;
    tc_pg_bytes start = message;
    if (!skip(&start, scram->expected.data, scram->expected.length))
        return tc_fail_as(err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_AUTHORIZATION,
                          "the SCRAM nonce or channel binding does not match");
    const tc_pg_bytes covered = tc_pg_take(&message, tc_pg_left(&message) - 3 - PROOF_LETTERS);
    uint8_t key[PROOF_LETTERS / 4 * 3], signature[TC_SCRAM_KEY_BYTES], hash[TC_SCRAM_KEY_BYTES];
    if (covered.failed || !SKIP(&message, ",p=") ||
        tc_openssl.EVP_DecodeBlock(key, (const uint8_t *)message.at, PROOF_LETTERS) != sizeof key)
        return fail_malformed(err);
    tc_buffer_append(transcript, covered.at, tc_pg_left(&covered));
    TC_TRY(tc_buffer_check(transcript, err));

    TC_TRY(tc_scram_sign(keys->stored_key, transcript->data, transcript->length, signature, err));
    for (size_t i = 0; i < sizeof signature; i++)
        key[i] ^= signature[i];
    if (!tc_openssl.SHA256(key, TC_SCRAM_KEY_BYTES, hash))
        return fail_library(err);
    TC_TRY(tc_scram_sign(keys->server_key, transcript->data, transcript->length, signature, err));
    if (tc_openssl.CRYPTO_memcmp(hash, keys->stored_key, sizeof hash) != 0)
        return tc_fail_as(err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_PASSWORD,
                          "password authentication failed");
    tc_buffer_add(out, "v=");
    add_base64(signature, sizeof signature, out);
    return tc_buffer_check(out, err);
}

void tc_scram_release(tc_scram *scram)
{
    tc_buffer_release(&scram->transcript);
    tc_buffer_release(&scram->expected);
}
