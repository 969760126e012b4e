#include "net/keys.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/os/atomic_file.h"
#include "base/os/zeromq.h"

static const tc_fs anywhere = {0};

bool tc_key_parse(const char *text, tc_key *out)
{
    return strlen(text) == TC_KEY_TEXT && tc_zmq.z85_decode(out->bytes, text);
}

tc_key_text tc_key_print(const tc_key *key)
{
    tc_key_text out;
    tc_zmq.z85_encode(out.text, key->bytes, sizeof key->bytes);
    return out;
}

bool tc_secrets_equal(const void *a, const void *b, size_t length)
{
    const volatile uint8_t *left = a, *right = b;
    unsigned difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= left[i] ^ right[i];
    return difference == 0;
}

bool tc_key_is_among(const tc_key *key, const tc_key *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp(key, &keys[i], sizeof *key) == 0)
            return true;
    return false;
}

static tc_status read_pair(const tc_file *file, tc_key_pair *out, tc_error *err)
{
    struct stat about;
    if (fstat(file->fd, &about) != 0)
        return tc_fail_errno(err, "cannot read %s", file->name);
    if (about.st_mode & S_IRWXO) {
        tc_error_set(err, TC_ERR_DENIED, "the secret key %s is open to every user", file->name);
        tc_error_hint(err, "close it with chmod 600");
        return TC_ERR_DENIED;
    }
    char secret_text[TC_KEY_TEXT + 8] = "", public_text[TC_KEY_TEXT + 1];
    TC_TRY(
        tc_file_read(file, 0, secret_text, TC_MIN(file->stamp.size, sizeof secret_text - 1), err));
    secret_text[strcspn(secret_text, "\r\n")] = '\0';
    const bool is_key = tc_key_parse(secret_text, &out->secret_key) &&
                        tc_zmq.curve_public(public_text, secret_text) == 0 &&
                        tc_key_parse(public_text, &out->public_key);
    explicit_bzero(secret_text, sizeof secret_text);
    if (is_key)
        return TC_OK;
    tc_error_set(err, TC_ERR_USAGE, "%s does not hold a secret key", file->name);
    tc_error_hint(err, "make one with `tercet keygen`");
    return TC_ERR_USAGE;
}

tc_status tc_key_pair_load(const char *path, tc_key_pair *out, tc_error *err)
{
    TC_TRY(tc_zmq_load(err));
    tc_file file;
    TC_TRY(tc_file_open(&anywhere, path, &file, err));
    const tc_status status = read_pair(&file, out, err);
    tc_file_close(&file);
    return status;
}

static tc_status sync_folder_of(const tc_file *file, tc_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", file->name);
    return tc_file_sync_folder(file, dirname(path), err);
}

static tc_status write_pair(const tc_file *file, tc_key *public_key, tc_error *err)
{
    tc_key_text public_text, line;
    if (tc_zmq.curve_keypair(public_text.text, line.text) != 0 ||
        !tc_key_parse(public_text.text, public_key))
        return tc_fail_errno(err, "cannot make a key");
    line.text[TC_KEY_TEXT] = '\n';
    const tc_status status = tc_file_write(file, 0, line.text, sizeof line.text, err);
    explicit_bzero(&line, sizeof line);
    TC_TRY(status);
    TC_TRY(tc_file_sync(file, err));
    return sync_folder_of(file, err);
}

tc_status tc_key_pair_create(const char *path, tc_key *public_key, tc_error *err)
{
    TC_TRY(tc_zmq_load(err));
    tc_file file = {.fs = &anywhere,
                    .name = path,
                    .is_regular = true,
                    .fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR)};
    if (file.fd < 0)
        return tc_fail_errno(err, "cannot create %s", path);
    const tc_status status = write_pair(&file, public_key, err);
    tc_file_close(&file);
    if (status != TC_OK)
        unlink(path);
    return status;
}

tc_status tc_random_fill(void *bytes, size_t length, tc_error *err)
{
    return getentropy(bytes, length) == 0 ? TC_OK : tc_fail_errno(err, "cannot get random bytes");
}
