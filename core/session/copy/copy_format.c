#include "session/copy/copy_format.h"

#include <ctype.h>
#include <strings.h>

#include "formats/read_options.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"

static tc_status refuse_as(tc_binder *binder, tc_sqlstate sqlstate, const tc_option *option,
                           const char *why)
{
    tc_error_set_as(binder->err, TC_ERR_QUERY, sqlstate, "%s %s", option->name, why);
    binder->err->sql_position = option->sql_position;
    return TC_ERR_QUERY;
}

static tc_status refuse(tc_binder *binder, const tc_option *option, const char *why)
{
    return refuse_as(binder, TC_SQLSTATE_INVALID_PARAMETER_VALUE, option, why);
}

static size_t find_word(const char *word, const char *const *words, size_t count)
{
    size_t index = 0;
    while (index < count && strcasecmp(word, words[index]) != 0)
        index++;
    return index;
}

static tc_status set_kind(tc_binder *binder, const tc_option *option, const char *text,
                          tc_copy_use use, tc_copy_format *out)
{
    static const char *const names[] = {"text", "csv", "binary", "json", "jsonl"};
    const size_t count = use == TC_COPY_WRITES ? TC_COPY_JSON : TC_COUNT(names);
    const size_t index = find_word(text, names, count);
    if (index == count)
        return refuse(binder, option,
                      use == TC_COPY_WRITES ? "must be text, csv or binary"
                                            : "must be text, csv, binary, json or jsonl");
    out->kind = (tc_copy_kind)index;
    return TC_OK;
}

static tc_status set_sign(tc_binder *binder, const tc_option *option, const char *text,
                          const char *forbidden, char *out)
{
    const unsigned char byte = (unsigned char)text[0];
    *out = text[0];
    if (strlen(text) != 1 || byte >= 0x80 || isalnum(byte) || strchr(forbidden, byte))
        return refuse(binder, option, "must be one sign, such as ';' or E'\\t'");
    return TC_OK;
}

tc_status tc_copy_on_conflict(tc_binder *binder, const tc_option *option, tc_on_conflict *out)
{
    static const char *const names[] = {"error", "nothing", "update"};
    static const tc_on_conflict actions[] = {TC_ON_CONFLICT_FAIL, TC_ON_CONFLICT_NOTHING,
                                             TC_ON_CONFLICT_REPLACE};
    const tc_string *given = &option->value.as.string;
    char word[8] = "";
    if (option->value.type.id == TC_TYPE_STRING && tc_string_length(given) < sizeof word)
        memcpy(word, tc_string_bytes(given), tc_string_length(given));
    const size_t index = find_word(word, names, TC_COUNT(names));
    if (index == TC_COUNT(names))
        return refuse(binder, option, "must be 'error', 'nothing' or 'update'");
    *out = actions[index];
    return TC_OK;
}

/* Clears *is_own for an option that PostgreSQL does not have. */
static tc_status apply(tc_binder *binder, const tc_option *option, tc_copy_use use,
                       tc_copy_format *out, bool *is_own)
{
    enum {
        FORMAT,
        DELIMITER,
        QUOTE,
        ESCAPE,
        NULL_MARKER,
        HEADER,
        ENCODING,
        FREEZE
    };
    static const char *const names[] = {"format", "delimiter", "quote",    "escape",
                                        "null",   "header",    "encoding", "freeze"};
    const size_t count = use == TC_COPY_READS_LIKE_FILE ? 1 : TC_COUNT(names);
    const size_t which = find_word(option->name, names, count);
    const tc_value *value = &option->value;
    *is_own = which < count;
    if (!*is_own || which == FREEZE)
        return TC_OK;
    if (which == HEADER && use == TC_COPY_READS && !value->is_null &&
        value->type.id == TC_TYPE_STRING &&
        tc_string_length(&value->as.string) == strlen("match") &&
        strncasecmp(tc_string_bytes(&value->as.string), "match", strlen("match")) == 0) {
        out->has_header = out->matches_header = true;
        return TC_OK;
    }
    if (value->is_null || value->type.id != (which == HEADER ? TC_TYPE_BOOLEAN : TC_TYPE_STRING))
        return refuse(binder, option, which == HEADER ? "must be true or false" : "takes a string");
    if (which == HEADER) {
        out->has_header = value->as.boolean;
        return TC_OK;
    }
    const char *text = tc_arena_string(binder->arena, tc_string_bytes(&value->as.string),
                                       tc_string_length(&value->as.string), binder->err);
    if (!text)
        return TC_ERR_MEMORY;
    switch (which) {
    case FORMAT:
        return set_kind(binder, option, text, use, out);
    case DELIMITER:
        return set_sign(binder, option, text, "\r\n\\\".", &out->delimiter);
    case QUOTE:
    case ESCAPE:
        return set_sign(binder, option, text, "\r\n", which == QUOTE ? &out->quote : &out->escape);
    case NULL_MARKER:
        out->null = text;
        return strpbrk(text, "\r\n") ? refuse(binder, option, "cannot hold a line break") : TC_OK;
    default:
        return strcasecmp(text, "utf8") == 0 || strcasecmp(text, "utf-8") == 0
                   ? TC_OK
                   : refuse_as(binder, TC_SQLSTATE_FEATURE_NOT_SUPPORTED, option,
                               "other than UTF8 is not supported");
    }
}

static tc_status complete(tc_copy_format *format, tc_error *err)
{
    const bool is_csv = format->kind == TC_COPY_CSV;
    if (!is_csv &&
        (format->quote || format->escape || format->force_null || format->force_not_null))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "QUOTE, ESCAPE, FORCE_NULL and FORCE_NOT_NULL need FORMAT csv");
    if (format->kind > TC_COPY_CSV && (format->delimiter || format->null || format->has_header))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_SYNTAX_ERROR,
                          "DELIMITER, NULL and HEADER need FORMAT text or csv");
    if (!format->delimiter)
        format->delimiter = is_csv ? ',' : '\t';
    if (!format->null)
        format->null = is_csv ? "" : "\\N";
    if (!format->quote)
        format->quote = '"';
    if (!format->escape)
        format->escape = format->quote;
    if (format->delimiter == format->quote || strchr(format->null, format->delimiter))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "the DELIMITER cannot be the QUOTE, or a part of NULL");
    return TC_OK;
}

/* Those that are about cells, and so hold for any piece of the input. */
static bool suits_reader(const tc_option *option, tc_copy_use use)
{
    static const char *const names[] = {
        "decimal", "na", "date_order", "time_format", "pad_rows", "skip_bad_rows", "separator"};
    const size_t count = use == TC_COPY_WRITES ? 0 : TC_COUNT(names) - (use == TC_COPY_READS);
    return find_word(option->name, names, count) < count;
}

/* Takes the options that list columns, and binds the others. */
static tc_status bind_options(tc_binder *binder, tc_syntax_list options, tc_copy_use use,
                              tc_copy_format *format, tc_file_spec *out)
{
    tc_option *bound = tc_bind_array(binder, options.count + 1, tc_option);
    if (!bound)
        return TC_ERR_MEMORY;
    *out = (tc_file_spec){.options = bound};
    for (const tc_syntax *option = options.first; option; option = option->next) {
        const tc_syntax *value = option->operands.first;
        tc_file_spec one;
        if (value->kind != TC_SYNTAX_ROW && value->kind != TC_SYNTAX_STAR) {
            TC_TRY(tc_bind_files(binder, option, 1, &one));
            bound[out->option_count++] = one.options[0];
        } else if (use == TC_COPY_READS && strcasecmp(option->text, "force_null") == 0) {
            format->force_null = value;
        } else if (use == TC_COPY_READS && strcasecmp(option->text, "force_not_null") == 0) {
            format->force_not_null = value;
        } else {
            return tc_refuse_status_as(binder, option, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "%s is not supported as an option of this COPY",
                                       option->text);
        }
    }
    return TC_OK;
}

static tc_status force(tc_binder *binder, const tc_schema *columns, const tc_syntax *names,
                       uint8_t flag, uint8_t *forced)
{
    uint32_t *listed = NULL;
    if (!names)
        return TC_OK;
    if (names->kind == TC_SYNTAX_ROW)
        TC_TRY(tc_bind_column_list(binder, columns, names->operands, &listed));
    for (size_t i = 0; i < (listed ? names->operands.count : columns->count); i++)
        forced[listed ? listed[i] : i] |= flag;
    return TC_OK;
}

tc_status tc_copy_format_resolve(tc_binder *binder, const tc_schema *columns,
                                 tc_copy_format *format)
{
    if (!format->force_null && !format->force_not_null)
        return TC_OK;
    uint8_t *forced = tc_bind_array(binder, columns->count, uint8_t);
    if (!forced)
        return TC_ERR_MEMORY;
    format->forced = forced;
    format->forced_count = columns->count;
    TC_TRY(force(binder, columns, format->force_null, TC_COPY_FORCE_NULL, forced));
    return force(binder, columns, format->force_not_null, TC_COPY_FORCE_NOT_NULL, forced);
}

tc_status tc_copy_format_bind(tc_binder *binder, tc_syntax_list options, tc_copy_use use,
                              tc_copy_format *out, tc_file_spec *reader)
{
    tc_file_spec given;
    *out = (tc_copy_format){.kind = use == TC_COPY_READS_LIKE_FILE ? TC_COPY_CSV : TC_COPY_TEXT};
    TC_TRY(bind_options(binder, options, use, out, &given));
    tc_option *left =
        tc_arena_alloc(binder->arena, given.option_count + 1, sizeof *left, binder->err);
    if (!left)
        return TC_ERR_MEMORY;
    size_t count = 0;
    for (const tc_option *option = given.options; option < given.options + given.option_count;
         option++) {
        bool is_own;
        if (use != TC_COPY_WRITES && strcasecmp(option->name, "on_conflict") == 0) {
            TC_TRY(tc_copy_on_conflict(binder, option, &out->on_conflict));
            continue;
        }
        TC_TRY(apply(binder, option, use, out, &is_own));
        if (!is_own && !suits_reader(option, use))
            return refuse_as(binder, TC_SQLSTATE_FEATURE_NOT_SUPPORTED, option,
                             "is not supported as an option of this COPY");
        if (!is_own)
            left[count++] = *option;
    }
    for (size_t i = 0; out->kind == TC_COPY_BINARY && i < count; i++)
        if (strcasecmp(left[i].name, "skip_bad_rows") != 0)
            return refuse(binder, &left[i],
                          "is for reading text, so it does not fit FORMAT binary");
    if (use == TC_COPY_READS_LIKE_FILE && out->kind == TC_COPY_CSV)
        left[count++] = (tc_option){"header", {TC_TYPE(BOOLEAN), .as.boolean = true}, 0};
    if (reader)
        *reader =
            (tc_file_spec){.options = left,
                           .option_count = count,
                           .format = out->kind >= TC_COPY_JSON ? TC_FILES_JSON : TC_FILES_CSV};
    tc_read_options checked;
    TC_TRY(tc_read_options_parse(left, count, binder->arena, &checked, binder->err));
    return complete(out, binder->err);
}
