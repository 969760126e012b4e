/* ZeroMQ's functions. The library brings ten others with it, so it is loaded on first use. */
#pragma once
#include <zmq.h>

#include "base/error.h"

typedef struct {
    __typeof__(zmq_bind) *bind;
    __typeof__(zmq_close) *close;
    __typeof__(zmq_connect) *connect;
    __typeof__(zmq_ctx_new) *ctx_new;
    __typeof__(zmq_ctx_term) *ctx_term;
    __typeof__(zmq_curve_keypair) *curve_keypair;
    __typeof__(zmq_curve_public) *curve_public;
    __typeof__(zmq_disconnect) *disconnect;
    __typeof__(zmq_getsockopt) *getsockopt;
    __typeof__(zmq_msg_close) *msg_close;
    __typeof__(zmq_msg_data) *msg_data;
    __typeof__(zmq_msg_init) *msg_init;
    __typeof__(zmq_msg_init_data) *msg_init_data;
    __typeof__(zmq_msg_more) *msg_more;
    __typeof__(zmq_msg_move) *msg_move;
    __typeof__(zmq_msg_recv) *msg_recv;
    __typeof__(zmq_msg_send) *msg_send;
    __typeof__(zmq_msg_size) *msg_size;
    __typeof__(zmq_send) *send;
    __typeof__(zmq_setsockopt) *setsockopt;
    __typeof__(zmq_socket) *socket;
    __typeof__(zmq_socket_monitor) *socket_monitor;
    __typeof__(zmq_strerror) *strerror;
    __typeof__(zmq_z85_decode) *z85_decode;
    __typeof__(zmq_z85_encode) *z85_encode;
} tc_zmq_functions;

/* Set once tc_zmq_load has succeeded. */
extern tc_zmq_functions tc_zmq;

TC_MUST_CHECK tc_status tc_zmq_load(tc_error *err);
