#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <string_view>

extern "C" {
#include "functions/regexp/regex.h"
}

namespace
{

constexpr size_t kept_patterns = 16;
constexpr size_t longest_pattern = 32 << 10;
/* For a pattern's program and its caches of states. */
constexpr int64_t pattern_bytes = 2 << 20;

bool has_lazy_quantifier(std::string_view pattern)
{
    for (size_t i = 0; i + 1 < pattern.size(); i++) {
        if (pattern[i] == '\\')
            i++;
        else if (pattern[i + 1] == '?' && std::string_view("*+?}").find(pattern[i]) != pattern.npos)
            return true;
    }
    return false;
}

/* As in PostgreSQL, a dot matches a newline, and the longest match wins unless the pattern asks
 * for a short one. */
RE2::Options options_for(std::string_view pattern, bool ignores_case)
{
    RE2::Options options;
    options.set_log_errors(false);
    options.set_max_mem(pattern_bytes);
    options.set_case_sensitive(!ignores_case);
    options.set_dot_nl(true);
    options.set_longest_match(!has_lazy_quantifier(pattern));
    return options;
}

tc_status fail_memory(tc_error *err)
{
    tc_error_set(err, TC_ERR_MEMORY, "out of memory for a regular expression");
    return TC_ERR_MEMORY;
}

} // namespace

struct tc_regex {
    RE2 compiled;

    tc_regex(std::string_view pattern, bool ignores_case)
        : compiled(re2::StringPiece(pattern.data(), pattern.size()),
                   options_for(pattern, ignores_case))
    {
    }
};

tc_status tc_regex_compile(const char *pattern, size_t length, bool ignores_case,
                           const tc_regex **out, tc_error *err)
try {
    /* The most recently used comes first. */
    thread_local std::array<std::unique_ptr<tc_regex>, kept_patterns> kept;
    const std::string_view wanted(pattern, length);
    if (length > longest_pattern) {
        tc_error_set(err, TC_ERR_LIMIT, "a regular expression has more than %zu bytes",
                     longest_pattern);
        return TC_ERR_LIMIT;
    }
    auto found = std::find_if(kept.begin(), kept.end(), [&](const auto &regex) {
        return regex && regex->compiled.options().case_sensitive() != ignores_case &&
               regex->compiled.pattern() == wanted;
    });
    if (found == kept.end())
        *--found = std::make_unique<tc_regex>(wanted, ignores_case);
    std::rotate(kept.begin(), found, found + 1);
    *out = kept.front().get();
    if ((*out)->compiled.ok())
        return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_REGULAR_EXPRESSION,
                    "invalid regular expression: %s", (*out)->compiled.error().c_str());
    tc_error_hint(err, "the syntax is RE2's, which has no back references or lookaround");
    return TC_ERR_DATA;
} catch (const std::bad_alloc &) {
    return fail_memory(err);
}

size_t tc_regex_group_count(const tc_regex *regex)
{
    return static_cast<size_t>(regex->compiled.NumberOfCapturingGroups());
}

tc_status tc_regex_match(const tc_regex *regex, const char *text, size_t length, size_t start,
                         tc_regex_group *groups, size_t count, bool *found, tc_error *err)
try {
    thread_local std::array<re2::StringPiece, TC_MAX_REGEX_GROUPS> pieces;
    *found = regex->compiled.Match(re2::StringPiece(text, length), start, length, RE2::UNANCHORED,
                                   pieces.data(), static_cast<int>(count));
    for (size_t i = 0; *found && i < count; i++)
        groups[i] = {pieces[i].data(), pieces[i].size()};
    return TC_OK;
} catch (const std::bad_alloc &) {
    return fail_memory(err);
}
