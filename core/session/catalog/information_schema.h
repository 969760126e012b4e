/* information_schema.tables and information_schema.columns. */
#pragma once
#include "session/catalog/tables.h"

/* The rows are copied into the binder's arena. */
TC_MUST_CHECK tc_status tc_bind_information(tc_tables *tables, tc_binder *binder,
                                            const tc_syntax *name, const tc_plan **out);
