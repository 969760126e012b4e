/* Matching names as SQL does, and finding the near one for an error's hint. */
#pragma once
#include "base/error.h"

/* Equal in any letter case, in any script. Both are UTF-8. */
bool tc_names_match(const char *a, const char *b);
/* Equal for names that match. */
uint32_t tc_name_hash(const char *name);

/* Start with {.wanted = name}, and offer every candidate. */
typedef struct {
    const char *wanted;
    const char *best; /* NULL while nothing is near */
    size_t distance;
} tc_suggestion;

void tc_suggestion_offer(tc_suggestion *suggestion, const char *candidate);
/* Sets the hint "did you mean ...?" and returns true, if any candidate was near. */
bool tc_suggestion_hint(const tc_suggestion *suggestion, tc_error *err);
