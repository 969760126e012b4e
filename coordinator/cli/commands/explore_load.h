/* Loads files into tables that are sorted by series and time, on which a zoom is cheap. */
#pragma once
#include "coordinator/cli/options.h"

/* The operands go into options->database. Shows its progress, and says what it made. */
TC_MUST_CHECK tc_status tc_explore_load(const tc_options *options, tc_error *err);
