#include "coordinator/cli/command_line.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text/names.h"
#include "formats/read_options.h"

typedef struct {
    const tc_flag *flag;
    const char *value;
} given_flag;

/* The line, split into flags and operands before the command is known. */
typedef struct {
    const char *const *words;
    size_t count, next;
    given_flag *flags;
    size_t flag_count;
    const char *unknown; /* the first word that looks like a flag and is none */
} splitter;

/* SQL that opens with a "-- comment" is not a flag. */
static bool looks_like_flag(const char *word)
{
    if (word[0] != '-' || !word[1])
        return false;
    const char after_name = word[strcspn(word, "= \t\r\n")];
    return word[1] != '-' || !isspace((unsigned char)after_name);
}

/* *value is what the word itself holds after the flag, as in --skip=2 and -n500, or NULL. */
static const tc_flag *find_flag(const char *word, const char **value)
{
    const bool is_long = word[1] == '-';
    const size_t length = is_long ? strcspn(word, "=") : 2;
    *value = word[length] ? word + length + (word[length] == '=') : NULL;
    for (const tc_flag *flag = tc_flags; flag->name; flag++) {
        /* "-format" is a slip for "--format", and not -f with the value "ormat". */
        if (!is_long && strcmp(flag->name + 1, word) == 0)
            return NULL;
        if (is_long && strlen(flag->name) == length && memcmp(flag->name, word, length) == 0)
            return flag;
    }
    for (const tc_flag *flag = tc_flags; flag->name && !is_long; flag++)
        if (flag->letter == word[1])
            return flag;
    return NULL;
}

static bool is_long_flag(const char *word)
{
    const char *value;
    return strncmp(word, "--", 2) == 0 && find_flag(word, &value);
}

static tc_status take_flag(splitter *line, const char *word, tc_error *err)
{
    const char *value;
    const tc_flag *flag = find_flag(word, &value);
    if (!flag) {
        line->unknown = line->unknown ? line->unknown : word;
        return TC_OK;
    }
    if (value && !flag->value)
        return tc_fail(err, TC_ERR_USAGE, "%s takes no value", flag->name);
    if (!value && flag->value) {
        if (line->next == line->count || is_long_flag(line->words[line->next]))
            return tc_fail(err, TC_ERR_USAGE, "%s needs a value: %s %s", word, word, flag->value);
        value = line->words[line->next++];
    }
    line->flags[line->flag_count++] = (given_flag){flag, value};
    return TC_OK;
}

static tc_status split(splitter *line, tc_command_line *out, tc_error *err)
{
    tc_words *operands = &out->options.operands;
    for (bool flags_ended = false; line->next < line->count;) {
        const char *word = line->words[line->next++];
        if (flags_ended || !looks_like_flag(word))
            operands->items[operands->count++] = word;
        else if (strcmp(word, "--") == 0)
            flags_ended = true;
        else if (strcmp(word, "--version") == 0)
            out->wants_version = true;
        else
            TC_TRY(take_flag(line, word, err));
    }
    return TC_OK;
}

static void drop(tc_words *words, size_t count)
{
    words->items += count;
    words->count -= count;
}

static tc_status take_command(tc_words *operands, const tc_command **out, tc_error *err)
{
    char pair[64];
    snprintf(pair, sizeof pair, "%s %s", operands->items[0],
             operands->count > 1 ? operands->items[1] : "");
    tc_suggestion word = {.wanted = operands->items[0]}, words = {.wanted = pair};
    for (const tc_command *const *command = tc_commands; *command; command++) {
        const bool has_two = strchr((*command)->name, ' ');
        tc_suggestion *suggestion = has_two ? &words : &word;
        if (strcmp((*command)->name, suggestion->wanted) == 0) {
            drop(operands, has_two ? 2 : 1);
            *out = *command;
            return TC_OK;
        }
        tc_suggestion_offer(suggestion, (*command)->name);
    }
    tc_error_set(err, TC_ERR_USAGE, "unknown command '%s'", word.wanted);
    if (strchr(word.wanted, ' '))
        tc_error_hint(err, "to run SQL: tercet query 'SQL'");
    else if (strpbrk(word.wanted, "./"))
        tc_error_hint(err, "to sample a file: tercet lttb %s", word.wanted);
    else if (!tc_suggestion_hint(&word, err) && !tc_suggestion_hint(&words, err))
        tc_error_hint(err, "`tercet --help` lists the commands");
    return TC_ERR_USAGE;
}

static tc_status refuse_flag(const tc_command *command, const char *word, tc_error *err)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    tc_suggestion suggestion = {.wanted = name};
    tc_suggestion_offer(&suggestion, "--version");
    for (const tc_flag *flag = tc_flags; flag->name; flag++)
        if (!command || tc_command_takes(command, flag))
            tc_suggestion_offer(&suggestion, flag->name);
    tc_error_set(err, TC_ERR_USAGE, "unknown flag %s", name);
    (void)tc_suggestion_hint(&suggestion, err);
    return TC_ERR_USAGE;
}

/* The reader would refuse it only on opening a file, and under its name in SQL. */
static tc_status check_file_option(const tc_flag *flag, const tc_options *options, tc_arena *arena,
                                   tc_error *err)
{
    tc_read_options parsed;
    const tc_option *newest = &options->file_options[options->file_option_count - 1];
    const tc_status status = tc_read_options_parse(newest, 1, arena, &parsed, err);
    if (status != TC_ERR_QUERY)
        return status;
    tc_error_wrap(err, "%s", flag->name);
    return err->status = TC_ERR_USAGE;
}

static tc_status apply_flags(const splitter *line, tc_arena *arena, tc_command_line *out,
                             tc_error *err)
{
    const tc_command *command = out->command;
    for (size_t i = 0; i < line->flag_count; i++) {
        const tc_flag *flag = line->flags[i].flag;
        if (!tc_command_takes(command, flag))
            return tc_fail(err, TC_ERR_USAGE, "`tercet %s` does not take %s", command->name,
                           flag->name);
        for (size_t earlier = 0; earlier < i && !tc_flag_may_repeat(flag); earlier++)
            if (line->flags[earlier].flag == flag)
                return tc_fail(err, TC_ERR_USAGE, "%s is given twice", flag->name);
        TC_TRY(flag->set(flag, line->flags[i].value, &out->options, err));
        if (flag->file_option)
            TC_TRY(check_file_option(flag, &out->options, arena, err));
    }
    return TC_OK;
}

/* No list can be longer than the line. */
static tc_status make_lists(splitter *line, tc_arena *arena, tc_options *options, tc_error *err)
{
    tc_words *const lists[] = {&options->operands, &options->tables, &options->by,
                               &options->columns,  &options->roots,  &options->publish_addresses};
    for (size_t i = 0; i < TC_COUNT(lists); i++) {
        lists[i]->items = tc_arena_alloc(arena, line->count, sizeof *lists[i]->items, err);
        if (!lists[i]->items)
            return TC_ERR_MEMORY;
    }
    line->flags = tc_arena_alloc(arena, line->count, sizeof *line->flags, err);
    options->file_options = tc_arena_alloc(arena, line->count + 2, sizeof(tc_option), err);
    return line->flags && options->file_options ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_command_line_parse(size_t count, const char *const *words, tc_arena *arena,
                                tc_command_line *out, tc_error *err)
{
    *out = (tc_command_line){0};
    tc_options *options = &out->options;
    tc_words *operands = &options->operands;
    splitter line = {.words = words, .count = count};
    TC_TRY(make_lists(&line, arena, options, err));
    TC_TRY(split(&line, out, err));

    if (operands->count > 0 && strcmp(operands->items[0], "help") == 0) {
        options->wants_help = true;
        drop(operands, 1);
    }
    for (size_t i = 0; i < line.flag_count; i++)
        options->wants_help |= line.flags[i].flag->group == TC_FLAGS_HELP;

    /* An unknown flag comes first, since its value may have been taken for the command. */
    const tc_status found = operands->count ? take_command(operands, &out->command, err) : TC_OK;
    if (line.unknown)
        return refuse_flag(out->command, line.unknown, err);
    if (options->wants_help)
        return TC_OK;
    if (found != TC_OK || out->wants_version)
        return found;
    if (!out->command) {
        tc_error_set(err, TC_ERR_USAGE, "no command was given");
        tc_error_hint(err, "`tercet --help` lists the commands");
        return TC_ERR_USAGE;
    }
    if (operands->count > out->command->most_operands) {
        tc_error_set(err, TC_ERR_USAGE, "unexpected argument '%s'",
                     operands->items[out->command->most_operands]);
        if (out->command->flag_groups & TC_FLAGS_SCRIPT)
            tc_error_hint(err, "put the SQL in quotes, as one argument");
        return TC_ERR_USAGE;
    }
    return apply_flags(&line, arena, out, err);
}
