/* For the option skip_footer: finds what follows a file's last row, and leaves it out. Both shorten
 * input->size, and say in the layout what they left out. */
#pragma once
#include "formats/csv/row_pattern.h"
#include "formats/source/input.h"

/* Totals, remarks, and a last row that was cut off. */
TC_MUST_CHECK tc_status tc_footer_cut(tc_input_reader *reader, const tc_read_options *options,
                                      const tc_row_pattern *pattern, tc_input *input,
                                      tc_error *err);

/* Of JSON Lines: a last object that was cut off. */
TC_MUST_CHECK tc_status tc_footer_cut_json_line(tc_input_reader *reader, tc_input *input,
                                                tc_error *err);
