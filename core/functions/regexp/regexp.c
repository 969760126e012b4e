/* The operators and functions of regular expressions. Each takes the text and then the pattern. */
#include "data/types/array.h"
#include "functions/regexp/regex.h"
#include "functions/rowwise.h"

/* The whole match, and \1 to \9. */
#define REPLACEMENT_GROUPS 10

enum {
    IGNORES_CASE = 1,
    IS_NEGATED = 2,
    IS_GLOBAL = 4,
    TAKES_GLOBAL = 8,
};

/* The matches of one row, from left to right. */
typedef struct {
    const tc_regex *regex;
    tc_string_view text;
    int flags;
    size_t next; /* where the search goes on; beyond the text after the last */
    bool found;
    tc_regex_group groups[TC_MAX_REGEX_GROUPS];
} search;

static tc_status read_flags(tc_string_view letters, int *flags, tc_error *err)
{
    for (size_t i = 0; i < letters.length; i++) {
        const char letter = letters.bytes[i];
        if (letter == 'i' || letter == 'c')
            *flags = (*flags & ~IGNORES_CASE) | (letter == 'i' ? IGNORES_CASE : 0);
        else if (letter == 'g' && *flags & TAKES_GLOBAL)
            *flags |= IS_GLOBAL;
        else
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                              "the flags of a regular expression are i, c and, for "
                              "regexp_replace, g; not '%.*s'",
                              tc_string_view_shown(letters), letters.bytes);
    }
    return TC_OK;
}

static tc_status begin(const tc_call *call, size_t row, search *out, tc_error *err)
{
    const size_t flags_at = call->variant & TAKES_GLOBAL ? 3 : 2;
    out->text = tc_text_argument(call, 0, row);
    out->flags = call->variant;
    out->next = 0;
    if (call->expr->argument_count > flags_at)
        TC_TRY(read_flags(tc_text_argument(call, flags_at, row), &out->flags, err));
    const tc_string_view pattern = tc_text_argument(call, 1, row);
    return tc_regex_compile(pattern.bytes, pattern.length, out->flags & IGNORES_CASE, &out->regex,
                            err);
}

static tc_status find_next(const tc_call *call, search *self, size_t groups, tc_error *err)
{
    const tc_string_view text = self->text;
    self->found = false;
    if (self->next > text.length)
        return TC_OK;
    if (self->next > 0)
        TC_TRY(tc_context_check(call->context, err));
    TC_TRY(tc_regex_match(self->regex, text.bytes, text.length, self->next, self->groups, groups,
                          &self->found, err));
    if (!self->found || groups == 0)
        return TC_OK;
    self->next = (size_t)(self->groups->bytes - text.bytes) + self->groups->length;
    /* An empty match would be found again, so pass one character. */
    if (self->groups->length == 0)
        do
            self->next++;
        while (self->next < text.length && (text.bytes[self->next] & 0xc0) == 0x80);
    return TC_OK;
}

TC_ROWWISE(matches)
{
    search self;
    TC_TRY(begin(call, row, &self, err));
    TC_TRY(find_next(call, &self, 0, err));
    TC_RESULT(call, uint8_t, row) = self.found != ((self.flags & IS_NEGATED) != 0);
    return TC_OK;
}

TC_ROWWISE(count_matches)
{
    search self;
    int32_t count = 0;
    TC_TRY(begin(call, row, &self, err));
    do {
        TC_TRY(find_next(call, &self, 1, err));
        count += self.found;
    } while (self.found);
    TC_RESULT(call, int32_t, row) = count;
    return TC_OK;
}

TC_ROWWISE(first_match)
{
    search self;
    TC_TRY(begin(call, row, &self, err));
    TC_TRY(find_next(call, &self, 1, err));
    call->skip[row] = !self.found;
    if (self.found)
        TC_RESULT(call, tc_string, row) = tc_string_borrow(self.groups->bytes, self.groups->length);
    return TC_OK;
}

/* The groups as an array, or the whole match if the pattern has none. */
TC_ROWWISE(first_groups)
{
    search self;
    TC_TRY(begin(call, row, &self, err));
    const size_t count = tc_regex_group_count(self.regex);
    if (count >= TC_MAX_REGEX_GROUPS)
        return tc_fail(err, TC_ERR_LIMIT, "regexp_match gives at most %d groups",
                       TC_MAX_REGEX_GROUPS - 1);
    TC_TRY(find_next(call, &self, 1 + count, err));
    call->skip[row] = !self.found;
    if (!self.found)
        return TC_OK;
    tc_string parts[TC_MAX_REGEX_GROUPS];
    uint8_t nulls[TC_MAX_REGEX_GROUPS];
    for (size_t i = 0; i < TC_MAX(count, 1); i++) {
        const tc_regex_group group = self.groups[i + (count > 0)];
        nulls[i] = !group.bytes;
        parts[i] = tc_string_borrow(group.bytes ? group.bytes : "", group.length);
    }
    return tc_array_make(&(tc_vector){TC_TYPE(STRING), parts, nulls}, TC_MAX(count, 1),
                         call->strings, tc_cell_result(call, row), err);
}

static void add_replacement(const search *self, size_t groups, tc_string_view with, tc_buffer *out)
{
    for (size_t i = 0; i < with.length; i++) {
        const int next = with.bytes[i] == '\\' && i + 1 < with.length ? with.bytes[i + 1] : 0;
        if (next == '&' || (next >= '1' && next <= '9')) {
            const size_t group = next == '&' ? 0 : (size_t)(next - '0');
            if (group < groups && self->groups[group].length > 0)
                tc_buffer_append(out, self->groups[group].bytes, self->groups[group].length);
            i++;
        } else {
            tc_buffer_append(out, &with.bytes[i], 1);
            i += next == '\\';
        }
    }
}

static tc_status replace_row(const tc_call *call, size_t row, tc_buffer *out, tc_error *err)
{
    search self;
    TC_TRY(begin(call, row, &self, err));
    const tc_string_view with = tc_text_argument(call, 2, row);
    const size_t groups = memchr(with.bytes, '\\', with.length)
                              ? TC_MIN(1 + tc_regex_group_count(self.regex), REPLACEMENT_GROUPS)
                              : 1;
    const char *rest = self.text.bytes;
    do {
        TC_TRY(find_next(call, &self, groups, err));
        if (!self.found)
            break;
        tc_buffer_append(out, rest, (size_t)(self.groups->bytes - rest));
        add_replacement(&self, groups, with, out);
        rest = self.groups->bytes + self.groups->length;
    } while (self.flags & IS_GLOBAL && !out->failed && out->length <= TC_MAX_VALUE_BYTES);
    tc_buffer_append(out, rest, (size_t)(self.text.bytes + self.text.length - rest));
    return tc_type_keep(TC_TYPE(STRING), out, call->strings, tc_cell_result(call, row), err);
}

static tc_status replace(const tc_call *call, tc_error *err)
{
    tc_buffer text = {.memory = call->strings->memory};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        tc_buffer_clear(&text);
        status = call->skip[row] ? TC_OK : replace_row(call, row, &text, err);
    }
    tc_buffer_release(&text);
    return status;
}

static bool has_valid_pattern(const tc_expr *const *arguments)
{
    if (arguments[1]->kind != TC_EXPR_CONSTANT)
        return false;
    const tc_string *pattern = &arguments[1]->constant->as.string;
    const tc_regex *regex;
    tc_error ignored;
    return tc_regex_compile(tc_string_bytes(pattern), tc_string_length(pattern), false, &regex,
                            &ignored) == TC_OK;
}

#define TEXT TC_TYPE_STRING
#define OPERATOR(sign, flags)                                             \
    {                                                                     \
        sign, TC_TYPE_BOOLEAN, {TEXT, TEXT}, TC_CAN_FAIL, matches, flags, \
            .is_safe = has_valid_pattern                                  \
    }

const tc_function tc_regexp_functions[] = {
    OPERATOR("~", 0),
    OPERATOR("~*", IGNORES_CASE),
    OPERATOR("!~", IS_NEGATED),
    OPERATOR("!~*", IS_NEGATED | IGNORES_CASE),
    OPERATOR("regexp_like", 0),
    {"regexp_like", TC_TYPE_BOOLEAN, {TEXT, TEXT, TEXT}, TC_CAN_FAIL, .kernel = matches},
    {"regexp_count", TC_TYPE_INT32, {TEXT, TEXT}, TC_CAN_FAIL, .kernel = count_matches},
    {"regexp_substr", TEXT, {TEXT, TEXT}, TC_CAN_FAIL, .kernel = first_match},
    {"regexp_match",
     0,
     {TEXT, TEXT},
     TC_CAN_FAIL,
     first_groups,
     .result_type = tc_result_is_text_array},
    {"regexp_match",
     0,
     {TEXT, TEXT, TEXT},
     TC_CAN_FAIL,
     first_groups,
     .result_type = tc_result_is_text_array},
    {"regexp_replace", TEXT, {TEXT, TEXT, TEXT}, TC_CAN_FAIL, replace, .variant = TAKES_GLOBAL},
    {"regexp_replace",
     TEXT,
     {TEXT, TEXT, TEXT, TEXT},
     TC_CAN_FAIL,
     replace,
     .variant = TAKES_GLOBAL},
    {0},
};
