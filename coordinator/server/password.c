#include "coordinator/server/password.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <stringprep.h>

#include "base/text/utf8.h"
#include "coordinator/server/openssl.h"

#define PREFIX "SCRAM-SHA-256$"
#define ITERATIONS 4096
#define MOST_ITERATIONS 1000000
#define LONGEST_PASSWORD 1000

static tc_status fail_library(tc_error *err)
{
    return tc_fail(err, TC_ERR_IO, "OpenSSL could not compute a key");
}

tc_status tc_scram_sign(const uint8_t *key, const void *text, size_t length, uint8_t *out,
                        tc_error *err)
{
    return tc_openssl.HMAC(tc_openssl.EVP_sha256(), key, TC_SCRAM_KEY_BYTES, text, length, out,
                           NULL)
               ? TC_OK
               : fail_library(err);
}

/* From the password and the keys' salt. */
static tc_status derive(const char *password, tc_scram_keys *keys, tc_error *err)
{
    /* As clients do, take a password that cannot be normalised as it is. */
    char *normal = NULL;
    if (tc_utf8_is_valid(password, strlen(password)) &&
        stringprep_profile(password, &normal, "SASLprep", STRINGPREP_NO_UNASSIGNED) ==
            STRINGPREP_OK)
        password = normal;
    uint8_t salted[TC_SCRAM_KEY_BYTES], client_key[TC_SCRAM_KEY_BYTES];
    const bool is_salted =
        tc_openssl.PKCS5_PBKDF2_HMAC(password, -1, keys->salt, sizeof keys->salt, keys->iterations,
                                     tc_openssl.EVP_sha256(), sizeof salted, salted);
    free(normal);
    if (!is_salted)
        return fail_library(err);
    TC_TRY(tc_scram_sign(salted, "Client Key", strlen("Client Key"), client_key, err));
    TC_TRY(tc_scram_sign(salted, "Server Key", strlen("Server Key"), keys->server_key, err));
    return tc_openssl.SHA256(client_key, sizeof client_key, keys->stored_key) ? TC_OK
                                                                              : fail_library(err);
}

tc_status tc_scram_keys_make(const char *password, tc_scram_keys *out, tc_error *err)
{
    TC_TRY(tc_openssl_load(err));
    if (tc_openssl.RAND_bytes((uint8_t *)out, sizeof *out) != 1)
        return fail_library(err);
    out->iterations = ITERATIONS;
    return password ? derive(password, out, err) : TC_OK;
}

static bool decode(const char *letters, uint8_t *out, size_t size)
{
    uint8_t bytes[TC_SCRAM_KEY_BYTES + 1] = {0};
    const size_t groups = (size + 2) / 3;
    const bool is_sound =
        strlen(letters) == 4 * groups && strcspn(letters, "=") == (4 * size + 2) / 3 &&
        tc_openssl.EVP_DecodeBlock(bytes, (const uint8_t *)letters, (int)(4 * groups)) ==
            (int)(3 * groups);
    memcpy(out, bytes, size);
    return is_sound;
}

static bool parse(const char *text, tc_scram_keys *out)
{
    char count[8], salt[25], stored[45], server[45];
    int length = 0;
    if (sscanf(text, PREFIX "%7[0-9]:%24[^$]$%44[^:]:%44s%n", count, salt, stored, server,
               &length) != 4 ||
        text[length])
        return false;
    out->iterations = (int)strtol(count, NULL, 10);
    return out->iterations >= ITERATIONS && out->iterations <= MOST_ITERATIONS &&
           decode(salt, out->salt, sizeof out->salt) &&
           decode(stored, out->stored_key, sizeof out->stored_key) &&
           decode(server, out->server_key, sizeof out->server_key);
}

tc_status tc_scram_keys_of(const tc_user *user, tc_scram_keys *out, tc_error *err)
{
    TC_TRY(tc_openssl_load(err));
    return parse(user->verifier.text, out) ? TC_OK : tc_scram_keys_make(NULL, out, err);
}

tc_status tc_password_check(const tc_scram_keys *keys, const char *password, bool *is_right,
                            tc_error *err)
{
    tc_scram_keys given = *keys;
    *is_right = false;
    if (strlen(password) > LONGEST_PASSWORD)
        return TC_OK;
    TC_TRY(derive(password, &given, err));
    *is_right =
        tc_openssl.CRYPTO_memcmp(given.stored_key, keys->stored_key, sizeof given.stored_key) == 0;
    return TC_OK;
}

static tc_status refuse(const char *why, tc_error *err)
{
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE, "%s", why);
}

static bool is_md5(const char *text)
{
    const size_t prefix = strlen("md5"), digits = 32;
    return strncmp(text, "md5", prefix) == 0 && strlen(text) == prefix + digits &&
           strspn(text + prefix, "0123456789abcdef") == digits;
}

tc_status tc_password_make_verifier(const char *password, tc_verifier_text *out, tc_error *err)
{
    tc_scram_keys keys;
    uint8_t salt[25], stored[45], server[45];
    TC_TRY(tc_openssl_load(err));
    if (!password[0] || strlen(password) > LONGEST_PASSWORD)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "a password has 1 to %d bytes", LONGEST_PASSWORD);
    if (is_md5(password))
        return refuse("an MD5 hash is not supported: give the password, or a SCRAM verifier", err);
    if (strncmp(password, PREFIX, strlen(PREFIX)) != 0)
        TC_TRY(tc_scram_keys_make(password, &keys, err));
    else if (!parse(password, &keys))
        return refuse("a SCRAM verifier needs a salt of 16 bytes, two keys, and 4096 to 1000000 "
                      "iterations",
                      err);
    tc_openssl.EVP_EncodeBlock(salt, keys.salt, sizeof keys.salt);
    tc_openssl.EVP_EncodeBlock(stored, keys.stored_key, sizeof keys.stored_key);
    tc_openssl.EVP_EncodeBlock(server, keys.server_key, sizeof keys.server_key);
    *out = (tc_verifier_text){""};
    snprintf(out->text, sizeof out->text, PREFIX "%d:%s$%s:%s", keys.iterations, (char *)salt,
             (char *)stored, (char *)server);
    return TC_OK;
}
