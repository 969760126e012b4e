/* Page statistics from rows. Both vectors start at the tile's first row. */
#pragma once
#include "sample/series.h"

/* Sets the rest of a tile from its `rows`. False if the times fall anywhere. */
bool tc_tile_measure(tc_tile *tile, const tc_vector *times);
/* Of a number column. The same on every processor. */
tc_digest tc_digest_of(const tc_tile *tile, const tc_vector *times, const tc_vector *values);
