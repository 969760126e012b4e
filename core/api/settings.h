/* The settings of tercet_open. */
#pragma once
#include "base/error.h"

/* Zeros are the defaults. */
typedef struct {
    unsigned threads;
    size_t memory_limit;
    const char *spill_dir; /* borrowed */
    bool prefers_durations;
} tc_api_settings;

TC_MUST_CHECK tc_status tc_api_settings_parse(const char *const *list, tc_api_settings *out,
                                              tc_error *err);
