/* A client's COPY messages as the input of COPY FROM STDIN. */
#pragma once
#include "coordinator/server/pg/protocol/decode.h"
#include "coordinator/server/pg/transport/socket.h"
#include "session/request.h"

typedef struct {
    tc_copy_input feed;
    tc_pg_socket *socket;
    tc_pg_row_decoder binary;
} tc_pg_copy_feed;

/* It must not move afterwards. */
void tc_pg_copy_feed_init(tc_pg_copy_feed *copy, tc_pg_socket *socket, tc_memory *memory);
void tc_pg_copy_feed_release(tc_pg_copy_feed *copy);
