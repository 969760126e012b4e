#include "formats/read_options.h"

#include <ctype.h>
#include <strings.h>

#include "base/text/names.h"
#include "formats/convert/formatted_time.h"
#include "formats/infer/markers.h"
#include "formats/line_protocol/parser.h"

typedef struct {
    const tc_value *value;
    const char *text; /* of a string */
    tc_arena *arena;
    tc_read_options *out;
    tc_error *err;
} setting;

static tc_status set_separator(const setting *given)
{
    const char *text = given->text;
    given->out->splits_at_blanks = !strcasecmp(text, "blanks");
    if (given->out->splits_at_blanks)
        return TC_OK;
    if (!strcasecmp(text, "tab") || !strcmp(text, "\\t"))
        text = "\t";
    const unsigned char byte = (unsigned char)text[0];
    if (strlen(text) != 1 || byte >= 0x80 || isalnum(byte) || strchr("\"\r\n", byte))
        return TC_ERR_QUERY;
    given->out->separator = text[0];
    return TC_OK;
}

static tc_status set_decimal(const setting *given)
{
    given->out->decimal = given->text[0];
    return !strcmp(given->text, ".") || !strcmp(given->text, ",") ? TC_OK : TC_ERR_QUERY;
}

static tc_status set_header(const setting *given)
{
    given->out->knows_header = true;
    given->out->has_header = given->value->as.boolean;
    return TC_OK;
}

static tc_status set_folder_keys(const setting *given)
{
    given->out->knows_folder_keys = true;
    given->out->has_folder_keys = given->value->as.boolean;
    return TC_OK;
}

static tc_status set_skip(const setting *given)
{
    const int64_t lines = tc_value_integer(given->value);
    given->out->knows_skip = true;
    given->out->skip = (uint64_t)lines;
    return lines >= 0 ? TC_OK : TC_ERR_QUERY;
}

static tc_status set_date_order(const setting *given)
{
    static const char *const names[] = {"dmy", "mdy", "ymd"};
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        if (!strcasecmp(given->text, names[i])) {
            given->out->date_order = (tc_date_order)i;
            return TC_OK;
        }
    }
    return TC_ERR_QUERY;
}

static tc_status set_time_format(const setting *given)
{
    given->out->time_format = given->text;
    return tc_time_format_has_date(given->text) && strlen(given->text) <= TC_MAX_TIME_FORMAT_BYTES
               ? TC_OK
               : TC_ERR_QUERY;
}

static tc_status set_precision(const setting *given)
{
    return tc_line_precision_find(given->text, &given->out->precision) ? TC_OK : TC_ERR_QUERY;
}

static tc_status set_encoding(const setting *given)
{
    const bool is_utf8 = !strcasecmp(given->text, "utf-8") || !strcasecmp(given->text, "utf8");
    given->out->encoding = is_utf8 ? NULL : given->text;
    /* Without a name iconv takes the locale's, and after a slash it takes leave to lose text. */
    return given->text[0] && !strchr(given->text, '/') ? TC_OK : TC_ERR_QUERY;
}

static tc_status split_list(const setting *given, tc_word_list *list)
{
    const char *text = given->text;
    list->items = tc_arena_alloc(given->arena, strlen(text) / 2 + 1, sizeof(char *), given->err);
    if (!list->items)
        return TC_ERR_MEMORY;
    while (*(text += strspn(text, ", "))) {
        size_t length = strcspn(text, ",");
        while (text[length - 1] == ' ')
            length--;
        if (!(list->items[list->count++] = tc_arena_string(given->arena, text, length, given->err)))
            return TC_ERR_MEMORY;
        text += length;
    }
    return TC_OK;
}

static tc_status set_na(const setting *given)
{
    tc_markers *markers = &given->out->na;
    for (const char *at = given->text; *at; at++)
        markers->has_comma_between_digits |=
            isdigit((unsigned char)at[0]) && at[1] == ',' && isdigit((unsigned char)at[2]);
    TC_TRY(split_list(given, &markers->words));
    return tc_markers_find_numbers(markers, given->arena, given->err);
}

static tc_status set_text_columns(const setting *given)
{
    return split_list(given, &given->out->text_columns);
}

#define FLAG(name) #name, TC_FAMILY_BOOLEAN, "true or false", NULL, offsetof(tc_read_options, name)

static const struct {
    const char *name;
    tc_family family;
    const char *expected;
    tc_status (*set)(const setting *given); /* TC_ERR_QUERY, without a message, for a bad value */
    size_t flag;                            /* without `set`: the offset of a bool */
} known[] = {
    {"separator", TC_FAMILY_STRING, "one character such as ';', 'tab' or 'blanks'", set_separator,
     0},
    {"decimal", TC_FAMILY_STRING, "'.' or ','", set_decimal, 0},
    {"header", TC_FAMILY_BOOLEAN, "true or false", set_header, 0},
    {"skip", TC_FAMILY_INTEGER, "a number of lines", set_skip, 0},
    {"na", TC_FAMILY_STRING, "a list such as '-,missing'", set_na, 0},
    {"date_order", TC_FAMILY_STRING, "'dmy', 'mdy' or 'ymd'", set_date_order, 0},
    {"time_format", TC_FAMILY_STRING,
     "a format with a date, of up to 100 bytes, such as '%Y%m%d:%H%M'", set_time_format, 0},
    {"encoding", TC_FAMILY_STRING, "a name such as 'windows-1252'", set_encoding, 0},
    {"precision", TC_FAMILY_STRING, TC_LINE_PRECISIONS, set_precision, 0},
    {"text_columns", TC_FAMILY_STRING, "a list such as 'id,zip'", set_text_columns, 0},
    {FLAG(all_text)},
    {FLAG(pad_rows)},
    {FLAG(keep_empty_rows)},
    {FLAG(skip_bad_rows)},
    {FLAG(skip_footer)},
    {FLAG(filename)},
    {FLAG(union_by_name)},
    {"hive_partitioning", TC_FAMILY_BOOLEAN, "true or false", set_folder_keys, 0},
};

static tc_status refuse_name(const char *name, tc_error *err)
{
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < TC_COUNT(known); i++)
        tc_suggestion_offer(&suggestion, known[i].name);
    tc_error_set(err, TC_ERR_QUERY, "unknown option \"%s\"", name);
    if (tc_suggestion_hint(&suggestion, err))
        return TC_ERR_QUERY;
    tc_error_hint(err, "the options are %s", known[0].name);
    for (size_t i = 1; i < TC_COUNT(known); i++)
        tc_error_hint(err, "%s%s %s", err->hint, i + 1 < TC_COUNT(known) ? "," : " and",
                      known[i].name);
    return TC_ERR_QUERY;
}

static tc_status apply(size_t which, setting given)
{
    const tc_value *value = given.value;
    if (value->is_null || tc_type_of(value->type)->family != known[which].family)
        return TC_ERR_QUERY;
    if (known[which].family == TC_FAMILY_STRING) {
        given.text = tc_arena_string(given.arena, tc_string_bytes(&value->as.string),
                                     tc_string_length(&value->as.string), given.err);
        if (!given.text)
            return TC_ERR_MEMORY;
    }
    if (known[which].set)
        return known[which].set(&given);
    *(bool *)((char *)given.out + known[which].flag) = value->as.boolean;
    return TC_OK;
}

static tc_status parse_option(const tc_option *option, bool *seen, tc_arena *arena,
                              tc_read_options *out, tc_error *err)
{
    size_t which = 0;
    while (which < TC_COUNT(known) && strcasecmp(option->name, known[which].name) != 0)
        which++;
    if (which == TC_COUNT(known))
        return refuse_name(option->name, err);
    if (seen[which])
        return tc_fail(err, TC_ERR_QUERY, "option %s is given twice", known[which].name);
    seen[which] = true;
    const tc_status status = apply(which, (setting){&option->value, "", arena, out, err});
    if (status == TC_ERR_QUERY)
        tc_error_set(err, status, "option %s must be %s", known[which].name, known[which].expected);
    return status;
}

tc_status tc_read_options_parse(const tc_option *options, size_t count, tc_arena *arena,
                                tc_read_options *out, tc_error *err)
{
    bool seen[TC_COUNT(known)] = {false};
    *out = (tc_read_options){.date_order = TC_ORDER_UNKNOWN, .precision = 1};
    for (size_t i = 0; i < count; i++) {
        const tc_status status = parse_option(&options[i], seen, arena, out, err);
        if (status != TC_OK) {
            err->sql_position = options[i].sql_position;
            return status;
        }
    }
    return TC_OK;
}
