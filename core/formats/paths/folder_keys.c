#include "formats/paths/folder_keys.h"

#include "base/text/ascii.h"
#include "base/text/names.h"
#include "base/text/utf8.h"
#include "data/numeric/number.h"

#define DATE_BYTES (sizeof "2026-01-31" - 1)

bool tc_folder_key_next(const char **path, tc_folder_key *out)
{
    for (const char *end; (end = strchr(*path, '/'));) {
        const char *name = *path, *equals = memchr(name, '=', (size_t)(end - name));
        *path = end + 1;
        if (equals && equals > name) {
            *out = (tc_folder_key){name, equals + 1, (size_t)(equals - name),
                                   (size_t)(end - equals - 1)};
            return true;
        }
    }
    return false;
}

/* A name whose escapes spell no text was not escaped, and stays as it is. */
static const char *unescape(const char *text, size_t length, tc_arena *arena, tc_error *err)
{
    char *out = tc_arena_string(arena, text, length, err);
    size_t count = 0;
    for (size_t i = 0; out && i < length; i++) {
        const int byte = text[i] == '%' && i + 2 < length ? tc_hex_byte(text + i + 1) : -1;
        out[count++] = (char)(byte < 0 ? text[i] : byte);
        i += byte < 0 ? 0 : 2;
    }
    if (out && (memchr(out, '\0', count) || !tc_utf8_is_valid(out, count)))
        return memcpy(out, text, length);
    if (out)
        out[count] = '\0';
    return out;
}

const char *tc_folder_key_name(const tc_folder_key *folder, tc_arena *arena, tc_error *err)
{
    return unescape(folder->key, folder->key_length, arena, err);
}

tc_status tc_folder_key_find(const char *path, const char *name, tc_arena *arena, const char **out,
                             tc_error *err)
{
    *out = NULL;
    for (tc_folder_key folder; tc_folder_key_next(&path, &folder);) {
        const char *key = tc_folder_key_name(&folder, arena, err);
        if (!key || (tc_names_match(key, name) &&
                     !(*out = unescape(folder.value, folder.value_length, arena, err))))
            return TC_ERR_MEMORY;
    }
    if (*out && (!strcmp(*out, "__HIVE_DEFAULT_PARTITION__") || !strcmp(*out, "NULL")))
        *out = NULL;
    return TC_OK;
}

tc_type tc_folder_value_type(const char *value)
{
    const size_t length = strlen(value);
    const char *digits = value + (*value == '-');
    int64_t number;
    /* 007 is a code, as in a CSV file, but 07 is how months and hours are written. */
    if (*digits && !digits[strspn(digits, "0123456789")] && (*digits != '0' || length <= 2) &&
        tc_parse_int64(value, length, &number))
        return TC_TYPE(INT64);
    tc_value date;
    tc_error ignored;
    return length == DATE_BYTES && value[4] == '-' && value[7] == '-' &&
                   tc_type_parse(TC_TYPE(DATE), value, length, NULL, NULL, &date.as, &ignored) ==
                       TC_OK
               ? TC_TYPE(DATE)
               : TC_TYPE(STRING);
}

size_t tc_patterns_base_length(const char *const *patterns, size_t count)
{
    size_t length = strcspn(patterns[0], "*?[{");
    for (size_t i = 1; i < count; i++) {
        size_t same = 0;
        while (same < length && patterns[i][same] == patterns[0][same])
            same++;
        length = same;
    }
    while (length > 0 && patterns[0][length - 1] != '/')
        length--;
    return length;
}
