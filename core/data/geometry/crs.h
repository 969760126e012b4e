/* The member "crs", with which GeoJSON before RFC 7946 named its coordinate reference system. */
#pragma once
#include "data/type.h"

/* Takes its value as JSONB. Fails, naming the system, unless it is null or a well-known one of
 * longitude and latitude. */
TC_MUST_CHECK tc_status tc_crs_check(const tc_string *crs, tc_error *err);
