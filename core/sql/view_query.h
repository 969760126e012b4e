/* Reading the stored text of a view without parsing it. */
#pragma once

/* The query within a CREATE VIEW, up to the text's end. NULL if it has none. */
const char *tc_sql_view_query(const char *sql);
