/* Regular expressions over UTF-8, by RE2, which finds a match in time linear in the text. */
#pragma once
#include "base/error.h"

typedef struct tc_regex tc_regex;

/* The most groups that a match reports, the whole match among them. */
#define TC_MAX_REGEX_GROUPS 64

/* Where a group lies in the text. `bytes` is NULL if it took no part. */
typedef struct {
    const char *bytes;
    size_t length;
} tc_regex_group;

/* Each thread keeps its last few patterns compiled, each within a fixed amount of memory. *out is
 * valid until the thread's next call. A malformed pattern is TC_ERR_DATA. */
TC_MUST_CHECK tc_status tc_regex_compile(const char *pattern, size_t length, bool ignores_case,
                                         const tc_regex **out, tc_error *err);
/* Without the whole match. */
size_t tc_regex_group_count(const tc_regex *regex);
/* Finds the first match from the byte `start` on, and gives `count` groups of it. */
TC_MUST_CHECK tc_status tc_regex_match(const tc_regex *regex, const char *text, size_t length,
                                       size_t start, tc_regex_group *groups, size_t count,
                                       bool *found, tc_error *err);
