#include "functions/names/quoting.h"

#include <ctype.h>

#include "data/types/array.h"
#include "functions/rowwise.h"

/* The words that PostgreSQL does not take as the name of any column, table, function or type, and
 * those that Tercet reserves too. Each stands between spaces. */
static const char reserved[] =
    " all analyse analyze and any array as asc asymmetric authorization between bigint binary bit"
    " boolean both case cast char character check coalesce collate collation column concurrently"
    " constraint create cross current_catalog current_date current_role current_schema"
    " current_time current_timestamp current_user dec decimal default deferrable desc distinct do"
    " else end except exists extract false fetch float for foreign freeze from full grant greatest"
    " group grouping having ilike in initially inner inout int integer intersect interval into is"
    " isnull join lateral leading least left like limit localtime localtimestamp national natural"
    " nchar none normalize not notnull null nullif numeric offset on only or order out outer"
    " overlaps overlay placing position precision primary real references returning right row"
    " select session_user setof similar smallint some substring symmetric table tablesample then"
    " time timestamp to trailing treat trim true union unique user using values varchar variadic"
    " verbose when where window with ";

static void print_identifier(tc_string_view name, tc_buffer *out)
{
    bool is_plain = name.length > 0 && !isdigit((unsigned char)name.bytes[0]);
    for (size_t i = 0; i < name.length; i++) {
        const char letter = name.bytes[i];
        is_plain &=
            (letter >= 'a' && letter <= 'z') || isdigit((unsigned char)letter) || letter == '_';
    }
    for (const char *word = reserved + 1; is_plain && *word; word += strcspn(word, " ") + 1)
        is_plain = strncmp(word, name.bytes, name.length) != 0 || word[name.length] != ' ';
    if (is_plain)
        tc_buffer_append(out, name.bytes, name.length);
    else
        tc_buffer_add_quoted(out, name.bytes, name.length, '"');
}

void tc_print_identifier(const char *name, tc_buffer *out)
{
    print_identifier((tc_string_view){name, strlen(name)}, out);
}

void tc_print_element(const char *text, tc_buffer *out)
{
    tc_buffer_add(out, "\"");
    for (; *text; text++)
        tc_buffer_printf(out, "%s%c", *text == '"' || *text == '\\' ? "\\" : "", *text);
    tc_buffer_add(out, "\"");
}

static bool continues_name(unsigned char letter)
{
    return letter >= 0x80 || isalnum(letter) || letter == '_' || letter == '$';
}

/* Copies the part at `from` to `to`, with a NUL. Returns what follows it, or NULL if there is none.
 */
static const char *read_part(const char *from, char *to)
{
    const char *start = to;
    if (*from == '"') {
        for (from++; *from && (*from != '"' || from[1] == '"'); from += 1 + (*from == '"'))
            *to++ = *from;
        if (!*from++)
            return NULL;
    } else if (!isdigit((unsigned char)*from)) {
        for (; continues_name((unsigned char)*from); from++)
            *to++ = (char)tolower((unsigned char)*from);
    }
    *to = '\0';
    return to > start ? from : NULL;
}

tc_status tc_split_name(const char *text, size_t length, tc_arena *arena, const char ***parts,
                        size_t *count, tc_error *err)
{
    const char *at = tc_arena_string(arena, text, length, err);
    char *room = tc_arena_alloc(arena, length + 2, 1, err);
    if (!at || !room || !(*parts = tc_arena_alloc(arena, length / 2 + 1, sizeof **parts, err)))
        return TC_ERR_MEMORY;
    for (*count = 0; (at = read_part(at + strspn(at, " "), room)); room += strlen(room) + 1) {
        (*parts)[(*count)++] = room;
        at += strspn(at, " ");
        if (!*at)
            return TC_OK;
        if (*at++ != '.')
            break;
    }
    *count = 0;
    return TC_OK;
}

enum {
    IDENTIFIER,
    LITERAL
};

TC_ROWWISE(quote)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    tc_buffer quoted = {.memory = call->strings->memory};
    if (call->variant == IDENTIFIER)
        print_identifier(text, &quoted);
    else
        tc_buffer_add_quoted(&quoted, text.bytes, text.length, '\'');
    const tc_status status =
        tc_type_keep(TC_TYPE(STRING), &quoted, call->strings, tc_cell_result(call, row), err);
    tc_buffer_release(&quoted);
    return status;
}

TC_ROWWISE(parse_ident)
{
    const tc_string_view text = tc_text_argument(call, 0, row);
    const char **parts;
    size_t count;
    TC_TRY(tc_split_name(text.bytes, text.length, call->strings, &parts, &count, err));
    if (count == 0)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "'%.*s' is not a name", tc_string_view_shown(text), text.bytes);
    tc_string *elements = tc_arena_alloc(call->strings, count, sizeof *elements, err);
    if (!elements)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        elements[i] = tc_string_borrow(parts[i], strlen(parts[i]));
    return tc_array_make(&(tc_vector){TC_TYPE(STRING), elements, NULL}, count, call->strings,
                         tc_cell_result(call, row), err);
}

const tc_function tc_quoting_functions[] = {
    {"quote_ident", TC_TYPE_STRING, {TC_TYPE_STRING}, 0, quote, .variant = IDENTIFIER},
    {"quote_literal", TC_TYPE_STRING, {TC_ANY_AS_TEXT}, 0, quote, .variant = LITERAL},
    {"parse_ident",
     0,
     {TC_TYPE_STRING},
     TC_CAN_FAIL,
     parse_ident,
     .result_type = tc_result_is_text_array},
    {0},
};
