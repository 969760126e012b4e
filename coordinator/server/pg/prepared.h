/* A connection's prepared statements. The empty name is the unnamed one, which the next replaces.
 */
#pragma once
#include "coordinator/server/pg/connection.h"

#define TC_PG_MAX_PREPARED 10000

struct tc_pg_prepared {
    tc_arena arena;
    const char *name;
    tc_script script;
    size_t parameter_count;
    uint32_t *oids;         /* as declared, or once it is described as its places ask */
    tc_parameter *declared; /* only the types */
    uint64_t shape;         /* of the columns that the client was last told; 0 for none */
    size_t users;           /* the connection's list, and portals */
    tc_pg_prepared *next;
};

/* Each answers its message. */
TC_MUST_CHECK tc_status tc_pg_parse(tc_pg_connection *connection, const tc_pg_message *message,
                                    tc_error *err);
TC_MUST_CHECK tc_status tc_pg_describe_prepared(tc_pg_connection *connection,
                                                tc_pg_prepared *prepared, tc_error *err);

TC_MUST_CHECK tc_status tc_pg_prepared_find(tc_pg_connection *connection, const char *name,
                                            tc_pg_prepared **out, tc_error *err);
/* Fills in the type ids that were not declared. */
TC_MUST_CHECK tc_status tc_pg_prepared_infer(tc_pg_connection *connection, tc_pg_prepared *prepared,
                                             tc_error *err);
/* Sends the description of its rows. NULL says that it has none. */
void tc_pg_prepared_tell(tc_pg_connection *connection, tc_pg_prepared *prepared,
                         const tc_schema *columns, tc_pg_formats formats);
/* Fails if the client was told of other types. */
TC_MUST_CHECK tc_status tc_pg_prepared_check(const tc_pg_prepared *prepared,
                                             const tc_schema *columns, tc_error *err);

/* Ends one use. */
void tc_pg_prepared_release(tc_pg_prepared *prepared);
/* NULL closes all. A name that is not there is no error. */
void tc_pg_prepared_close(tc_pg_connection *connection, const char *name);
