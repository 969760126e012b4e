#include "base/text/names.h"

#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "base/text/utf8_locale.h"

#define LONGEST_SUGGESTED 64

/* Reads one character, in lower case; a byte that is not UTF-8 stands for itself. */
static wint_t next_folded(const char **text)
{
    const unsigned char first = (unsigned char)**text;
    if (first < 0x80) {
        ++*text;
        return first >= 'A' && first <= 'Z' ? first + 32u : first;
    }
    const locale_t previous = tc_use_utf8_locale();
    wchar_t wide = 0;
    const size_t length = mbrtowc(&wide, *text, strnlen(*text, 4), &(mbstate_t){0});
    const bool is_valid = length <= 4;
    const wint_t folded = is_valid ? towlower(towupper((wint_t)wide)) : 0x110000u + first;
    uselocale(previous);
    *text += is_valid ? length : 1;
    return folded;
}

bool tc_names_match(const char *a, const char *b)
{
    while (*a && *b)
        if (next_folded(&a) != next_folded(&b))
            return false;
    return !*a && !*b;
}

uint32_t tc_name_hash(const char *name)
{
    uint32_t hash = 0;
    while (*name)
        hash = (hash ^ next_folded(&name)) * 16777619U;
    return hash;
}

typedef struct {
    wint_t letters[LONGEST_SUGGESTED];
    size_t length;
} folded_name;

static folded_name fold(const char *text)
{
    folded_name name = {.length = 0};
    while (*text && name.length < LONGEST_SUGGESTED)
        name.letters[name.length++] = next_folded(&text);
    return name;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const folded_name *a, const folded_name *b)
{
    uint8_t cost[LONGEST_SUGGESTED + 1][LONGEST_SUGGESTED + 1] = {{0}};
    for (size_t i = 0; i <= a->length; i++) {
        for (size_t j = 0; j <= b->length; j++) {
            int least = (int)(i + j);
            if (i > 0 && j > 0) {
                least = TC_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                least =
                    TC_MIN(least, cost[i - 1][j - 1] + (a->letters[i - 1] != b->letters[j - 1]));
            }
            if (i > 1 && j > 1 && a->letters[i - 1] == b->letters[j - 2] &&
                a->letters[i - 2] == b->letters[j - 1])
                least = TC_MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)least;
        }
    }
    return cost[a->length][b->length];
}

void tc_suggestion_offer(tc_suggestion *suggestion, const char *candidate)
{
    const folded_name wanted = fold(suggestion->wanted), offered = fold(candidate);
    const size_t distance = edit_distance(&wanted, &offered);
    const size_t shorter = TC_MIN(wanted.length, offered.length);
    const size_t longer = TC_MAX(wanted.length, offered.length);
    const bool is_typo = distance <= (longer + 1) / 3;
    /* Such as temp for temperature. */
    const bool is_abbreviation =
        shorter >= 3 && !memcmp(wanted.letters, offered.letters, shorter * sizeof(wint_t));
    if ((is_typo || is_abbreviation) && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool tc_suggestion_hint(const tc_suggestion *suggestion, tc_error *err)
{
    if (suggestion->best)
        tc_error_hint(err, "did you mean \"%s\"?", suggestion->best);
    return suggestion->best;
}
