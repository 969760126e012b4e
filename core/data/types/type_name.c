/* Types as names and as numbers. */
#include <float.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/names.h"
#include "data/numeric/decimal.h"
#include "data/type_modifier.h"
#include "data/types/array.h"

#define LONGEST_NAME 64
#define NEVER_ROUNDS_BIT (UINT32_C(1) << 31)

/* Names are handed out for good, so those with parameters are all written once. */
static char array_names[TC_TYPE_COUNT][24];
static char decimal_names[TC_MAX_PRECISION + 1][TC_MAX_PRECISION + 1][2][sizeof "DECIMAL(76,76)[]"];

static void write_names(void)
{
    for (size_t id = 0; id < TC_TYPE_COUNT; id++)
        snprintf(array_names[id], sizeof array_names[id], "%s[]", tc_types[id].name);
    for (unsigned precision = 1; precision <= TC_MAX_PRECISION; precision++)
        for (unsigned scale = 0; scale <= precision; scale++)
            for (size_t is_array = 0; is_array < 2; is_array++)
                snprintf(decimal_names[precision][scale][is_array], sizeof ***decimal_names,
                         "DECIMAL(%u,%u)%s", precision % 100, scale % 100, is_array ? "[]" : "");
}

const char *tc_type_name(tc_type type)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!type.precision && !type.element)
        return tc_type_of(type)->name;
    pthread_once(&once, write_names);
    return type.precision ? decimal_names[type.precision][type.scale][type.element != 0]
                          : array_names[type.element];
}

static tc_status find_plain(const char *name, tc_type *out, tc_error *err)
{
    tc_suggestion suggestion = {.wanted = name};
    for (tc_type_id id = TC_TYPE_BOOLEAN; id < TC_TYPE_COUNT; id++) {
        const tc_type_info *info = &tc_types[id];
        for (size_t i = 0; id != TC_TYPE_ARRAY && i <= TC_COUNT(info->aliases); i++) {
            const char *known = i == 0 ? info->name : info->aliases[i - 1];
            if (!known)
                break;
            if (tc_names_match(name, known)) {
                *out = (tc_type){.id = id};
                return TC_OK;
            }
            tc_suggestion_offer(&suggestion, known);
        }
    }
    /* PostgreSQL's everyday types that we lack. */
    static const char *const lacking[] = {
        "BIGSERIAL",           "BIT",    "CIDR",     "MACADDR", "MONEY", "SERIAL", "SMALLSERIAL",
        "TIME WITH TIME ZONE", "TIMETZ", "TSVECTOR", "XML"};
    for (size_t i = 0; i < TC_COUNT(lacking); i++)
        if (tc_names_match(name, lacking[i]))
            return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                              "the type %s is not supported yet", lacking[i]);
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_OBJECT, "unknown type \"%s\"", name);
    tc_suggestion_hint(&suggestion, err);
    return TC_ERR_QUERY;
}

static bool is_decimal_shape(long precision, long scale)
{
    return precision >= 1 && precision <= TC_MAX_PRECISION && scale >= 0 && scale <= precision;
}

/* `parameters` follows the opening parenthesis. */
static tc_status find_decimal(const char *parameters, tc_type *out, tc_error *err)
{
    char *end;
    const long precision = strtol(parameters, &end, 10);
    const long scale = *end == ',' ? strtol(end + 1, &end, 10) : 0;
    if (strcmp(end, ")") != 0 || !is_decimal_shape(precision, scale)) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                        "there is no type DECIMAL(%s", parameters);
        tc_error_hint(err, "DECIMAL(p,s) has p digits, from 1 to %d, and s of them after the point",
                      TC_MAX_PRECISION);
        return TC_ERR_QUERY;
    }
    *out = tc_decimal_type((unsigned)precision, (unsigned)scale);
    return TC_OK;
}

static tc_status find_modifier(const char *name, const char *parameters, tc_type type,
                               tc_type_modifier *out, tc_error *err)
{
    const bool is_text = type.id == TC_TYPE_STRING;
    if (out->kind == TC_MODIFIER_NONE)
        *out = (tc_type_modifier){is_text ? TC_MODIFIER_VARCHAR : TC_MODIFIER_PRECISION, 1};
    if (!tc_modifier_suits(*out, type))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "the type %s takes no length or precision", name);
    char *end;
    const unsigned long limit = strtoul(parameters, &end, 10);
    out->limit = (uint32_t)TC_MIN(limit, UINT32_MAX);
    if (strcmp(end, ")") == 0 && tc_modifier_suits(*out, type))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                    "there is no type %s(%s", name, parameters);
    tc_error_hint(err, is_text ? "a length is from 1 to 10485760; TEXT has none"
                               : "a precision is from 0 to 6; TIMESTAMP_NS keeps nine digits");
    return TC_ERR_QUERY;
}

/* FLOAT(p) counts bits of the mantissa. */
static tc_status find_float(const char *parameters, tc_type *out, tc_error *err)
{
    char *end;
    const long bits = strtol(parameters, &end, 10);
    *out = bits <= FLT_MANT_DIG ? TC_TYPE(REAL) : TC_TYPE(DOUBLE);
    return strcmp(end, ")") == 0 && bits >= 1 && bits <= DBL_MANT_DIG
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                            "there is no type FLOAT(%s: it has 1 to %d bits", parameters,
                            DBL_MANT_DIG);
}

static tc_status find_scalar(char *name, tc_type *out, tc_type_modifier *modifier, tc_error *err)
{
    char *parameters = strchr(name, '(');
    if (parameters)
        *parameters++ = '\0';
    if (parameters && tc_names_match(name, "FLOAT"))
        return find_float(parameters, out, err);
    const bool is_char = tc_names_match(name, "CHAR") || tc_names_match(name, "CHARACTER");
    if (is_char)
        *modifier = (tc_type_modifier){TC_MODIFIER_CHAR, 1};
    TC_TRY(find_plain(is_char || tc_names_match(name, "CHAR VARYING") ? "STRING" : name, out, err));
    if (!tc_type_is_decimal(*out))
        return parameters ? find_modifier(name, parameters, *out, modifier, err) : TC_OK;
    *out = TC_PLAIN_DECIMAL;
    return parameters ? find_decimal(parameters, out, err) : TC_OK;
}

tc_status tc_type_find_modified(const char *name, tc_type *out, tc_type_modifier *modifier,
                                tc_error *err)
{
    const char *brackets = strstr(name, "[]");
    const size_t length = brackets ? (size_t)(brackets - name) : strlen(name);
    char scalar[LONGEST_NAME];
    *modifier = (tc_type_modifier){0};
    if (length >= sizeof scalar)
        return find_plain(name, out, err);
    if (brackets && brackets[2])
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "there is no type %s: arrays have only one dimension", name);
    snprintf(scalar, sizeof scalar, "%.*s", (int)length, name);
    TC_TRY(find_scalar(scalar, out, modifier, err));
    if (!brackets)
        return TC_OK;
    *out = tc_array_type(*out);
    return modifier->kind == TC_MODIFIER_NONE
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                            "%s is not supported: an array's elements have no length or "
                            "precision, so write %s",
                            name, tc_type_name(*out));
}

tc_status tc_type_find(const char *name, tc_type *out, tc_error *err)
{
    tc_type_modifier modifier;
    TC_TRY(tc_type_find_modified(name, out, &modifier, err));
    if (modifier.kind == TC_MODIFIER_NONE)
        return TC_OK;
    tc_error_set_as(
        err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
        "%s is not supported here: only stored tables and casts enforce a length or a precision",
        name);
    tc_error_hint(err, "write %s", tc_type_name(*out));
    return TC_ERR_QUERY;
}

uint32_t tc_type_pack(tc_type type)
{
    return type.id | (uint32_t)type.precision << 8 | (uint32_t)type.scale << 16 |
           (uint32_t)type.element << 24 | (type.never_rounds ? NEVER_ROUNDS_BIT : 0);
}

static bool is_scalar(tc_type type)
{
    if (type.id >= TC_TYPE_COUNT || type.id == TC_TYPE_ARRAY || type.element)
        return false;
    if (!tc_type_is_decimal(type))
        return !type.precision && !type.scale && !type.never_rounds;
    return is_decimal_shape(type.precision, type.scale) &&
           tc_decimal_type(type.precision, type.scale).id == type.id;
}

tc_status tc_type_unpack(uint32_t packed, tc_type *out, tc_error *err)
{
    const tc_type type = {
        (tc_type_id)(uint8_t)packed,      (uint8_t)(packed >> 8),
        (uint8_t)(packed >> 16),          (uint8_t)((packed & ~NEVER_ROUNDS_BIT) >> 24),
        (packed & NEVER_ROUNDS_BIT) != 0, TC_DOMAIN_NONE};
    if (!is_scalar(type.id == TC_TYPE_ARRAY && type.element ? tc_element_type(type) : type))
        return tc_fail(err, TC_ERR_DATA, "unknown type number %u", packed);
    *out = type;
    return TC_OK;
}
