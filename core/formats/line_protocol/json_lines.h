/* Files of line protocol are staged as JSON Lines, so that they are read, split and converted as
 * those are. Each point stays on the line of its own number. */
#pragma once
#include "formats/source/stage.h"

/* Each object has the keys "time" and "_measurement", in that order, and then the tags and fields.
 */
TC_MUST_CHECK tc_status tc_staging_line_protocol(tc_staging_step *stage,
                                                 const tc_read_options *options, tc_error *err);
