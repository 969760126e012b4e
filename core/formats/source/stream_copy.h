/* The step of staging that copies a pipe or a device to its end. */
#pragma once
#include "formats/source/stage.h"

TC_MUST_CHECK tc_status tc_staging_copy(tc_staging_step *stage, tc_error *err);
