#include "coordinator/cli/autodetect/column_name.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text/names.h"
#include "data/time/calendar.h"

static const struct {
    const char *name, *spellings;
    int64_t nanos;
} units[] = {
    {"seconds", " s sec secs second seconds ", TC_NANOS_PER_SECOND},
    {"milliseconds", " ms msec milli millis milliseconds ", 1000000},
    {"microseconds", " us µs μs usec micros microseconds ", 1000},
    {"nanoseconds", " ns nsec nanos nanoseconds ", 1},
    {"minutes", " min mins minutes ", 60 * TC_NANOS_PER_SECOND},
    {"hours", " h hr hrs hours ", 3600 * TC_NANOS_PER_SECOND},
};

static const char time_words[] = " t ts time timestamp stamp datetime date epoch unix unixtime utc "
                                 "elapsed uptime zeit temps tiempo tempo 时间 時間 время ";
static const char date_words[] = " date datetime timestamp datum fecha 日期 日付 дата ";
static const char id_words[] = " id ids seq sequence serial index idx no nr number count ";

static void read_word(const char *word, tc_name_meaning *meaning)
{
    const bool is_date = strstr(date_words, word);
    bool is_known = is_date || strstr(time_words, word);
    meaning->mentions_date |= is_date;
    meaning->mentions_id |= strstr(id_words, word) != NULL;
    for (size_t i = 0; i < TC_COUNT(units); i++) {
        if (strstr(units[i].spellings, word)) {
            meaning->unit = units[i].nanos;
            is_known = true;
        }
    }
    meaning->mentions_time |= is_known;
    meaning->is_only_time &= is_known;
}

static bool is_letter(char byte)
{
    return (byte & 0x80) || isalpha((unsigned char)byte);
}

/* Words end at what is not a letter, and where camelCase has a hump. */
static tc_name_meaning read_name(const char *name)
{
    tc_name_meaning meaning = {.is_only_time = true};
    char word[32] = " ";
    size_t length = 1;
    for (const char *c = name; *c; c++) {
        if (!is_letter(*c))
            continue;
        if (length + 2 < sizeof word)
            word[length++] = (char)(*c & 0x80 ? *c : tolower(*c));
        if (!is_letter(c[1]) || (islower((unsigned char)*c) && isupper((unsigned char)c[1]))) {
            memcpy(word + length, " ", 2);
            read_word(word, &meaning);
            length = 1;
        }
    }
    meaning.is_only_time &= meaning.mentions_time;
    return meaning;
}

tc_name_meaning tc_column_name_read(const char *name, const char *unit)
{
    tc_name_meaning meaning = read_name(name);
    const tc_name_meaning given = read_name(unit ? unit : "");
    if (!meaning.unit && given.unit && given.is_only_time && unit && !strchr(unit, '/')) {
        meaning.unit = given.unit;
        meaning.mentions_time = true;
    }
    return meaning;
}

const char *tc_time_unit_name(int64_t nanos)
{
    for (size_t i = 0; i < TC_COUNT(units); i++)
        if (units[i].nanos == nanos)
            return units[i].name;
    return NULL;
}

tc_spare_name tc_column_name_spare(const tc_schema *schema, const char *wanted)
{
    tc_spare_name name;
    snprintf(name.text, sizeof name.text, "%s", wanted);
    for (size_t i = 0, attempt = 1; i < schema->count;) {
        const bool is_taken = tc_names_match(schema->fields[i].name, name.text);
        if (is_taken)
            snprintf(name.text, sizeof name.text, "%s%zu", wanted, ++attempt);
        i = is_taken ? 0 : i + 1;
    }
    return name;
}

void tc_column_name_add(const char *name, tc_buffer *sql)
{
    tc_buffer_add_quoted(sql, name, strlen(name), '"');
}
