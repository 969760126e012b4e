#include "coordinator/cli/shell/completion.h"

#include <ctype.h>
#include <glob.h>
#include <stdio.h>
#include <strings.h>

#include "base/text/utf8.h"

#define MOST_REMEMBERED_BYTES (64 * 1024)

static bool starts(const char *c, const char *end, const char *pair)
{
    return end - c >= 2 && c[0] == pair[0] && c[1] == pair[1];
}

/* These return the last character of what opens at `c`, or NULL if it is still open. */

static const char *close_block_comment(const char *c, const char *end)
{
    for (int depth = 0; c < end; c++) {
        if (starts(c, end, "/*") || starts(c, end, "*/"))
            depth += *c++ == '/' ? 1 : -1;
        if (depth == 0)
            return c;
    }
    return NULL;
}

/* $tag$...$tag$, or just the dollar sign if it opens nothing. */
static const char *close_dollar_string(const char *c, const char *end)
{
    size_t tag = 1;
    while (c + tag < end && (isalpha((unsigned char)c[tag]) || c[tag] == '_' ||
                             (tag > 1 && isdigit((unsigned char)c[tag]))))
        tag++;
    if (c + tag == end || c[tag++] != '$')
        return c;
    const char *closing = memmem(c + tag, (size_t)(end - c) - tag, c, tag);
    return closing ? closing + tag - 1 : NULL;
}

static const char *close_element(const char *c, const char *end)
{
    if (*c == '$')
        return close_dollar_string(c, end);
    if (starts(c, end, "/*"))
        return close_block_comment(c, end);
    if (starts(c, end, "--"))
        return memchr(c, '\n', (size_t)(end - c));
    return *c == '\'' || *c == '"' ? memchr(c + 1, *c, (size_t)(end - c - 1)) : c;
}

tc_sql_ending tc_sql_ending_of(const char *text, size_t length)
{
    tc_sql_ending ending = {.is_blank = true};
    for (const char *c = text, *end = text + length; c < end; c++) {
        if (!isspace((unsigned char)*c) && !starts(c, end, "/*") && !starts(c, end, "--"))
            ending = (tc_sql_ending){.is_complete = *c == ';'};
        const char *last = close_element(c, end);
        if (!last)
            return (tc_sql_ending){.opening = c};
        c = last;
    }
    return ending;
}

static bool list_has(const tc_buffer *list, const char *name)
{
    for (size_t i = 0; i < list->length; i += strlen(list->data + i) + 1)
        if (strcasecmp(list->data + i, name) == 0)
            return true;
    return false;
}

static void learn_schema(tc_completer *completer, const tc_schema *schema)
{
    for (size_t i = 0; i < schema->count && completer->columns.length < MOST_REMEMBERED_BYTES;
         i++) {
        const char *name = schema->fields[i].name;
        if (!list_has(&completer->columns, name))
            tc_buffer_append(&completer->columns, name, strlen(name) + 1);
    }
}

void tc_completer_learn(tc_completer *completer, const tc_plan *plan)
{
    learn_schema(completer, plan->kind == TC_PLAN_SCAN ? &plan->scan.table->schema : &plan->schema);
    for (size_t i = 0; i < plan->input_count; i++)
        tc_completer_learn(completer, plan->inputs[i]);
}

static bool is_word_byte(char byte)
{
    return (byte & 0x80) || isalnum((unsigned char)byte) || byte == '_';
}

typedef struct {
    const char *typed;
    char quote; /* that the match stands inside, or 0 */
    tc_matches *matches;
} search;

/* Only what can be typed as it is: the rest would need quoting, or drive the terminal. */
static bool can_stand(const char *name, char quote)
{
    for (const char *c = name; *c; c++)
        if (quote ? *c == quote || iscntrl((unsigned char)*c) : !is_word_byte(*c))
            return false;
    return true;
}

static void offer(void *self, const char *name)
{
    const search *job = self;
    tc_matches *matches = job->matches;
    if (strncasecmp(name, job->typed, matches->typed) != 0 || !can_stand(name, job->quote) ||
        strlen(name) >= sizeof matches->common || list_has(&matches->list, name))
        return;
    if (matches->count++ == 0)
        snprintf(matches->common, sizeof matches->common, "%s", name);
    if (matches->count <= TC_MOST_MATCHES)
        tc_buffer_append(&matches->list, name, strlen(name) + 1);

    size_t shared = matches->typed;
    while (matches->common[shared] &&
           (job->quote ? name[shared] == matches->common[shared]
                       : !strncasecmp(name, matches->common, shared + 1)))
        shared++;
    while (shared > matches->typed && tc_utf8_continues(matches->common[shared]))
        shared--;
    matches->common[shared] = '\0';
}

static void offer_paths(search *job)
{
    char pattern[sizeof job->matches->common];
    snprintf(pattern, sizeof pattern, "%.*s*", (int)job->matches->typed, job->typed);
    glob_t paths = {0};
    if (glob(pattern, GLOB_MARK, NULL, &paths) == 0)
        for (size_t i = 0; i < paths.gl_pathc; i++)
            offer(job, paths.gl_pathv[i]);
    globfree(&paths);
}

void tc_complete(const tc_completer *completer, const char *text, size_t length, tc_matches *out)
{
    const char *opening = tc_sql_ending_of(text, length).opening, *end = text + length;
    search job = {opening ? opening + 1 : end, (char)(opening ? *opening : '\0'), out};
    while (!opening && job.typed > text && is_word_byte(job.typed[-1]))
        job.typed--;
    *out =
        (tc_matches){.typed = (size_t)(end - job.typed), .list.memory = completer->columns.memory};

    const bool is_word = !opening && out->typed > 0;
    const tc_buffer *columns = &completer->columns;
    if (job.quote == '\'')
        offer_paths(&job);
    if (is_word || job.quote == '"')
        for (size_t i = 0; i < columns->length; i += strlen(columns->data + i) + 1)
            offer(&job, columns->data + i);
    if (is_word)
        tc_session_list_names(completer->session, offer, &job);
}
