#include "base/os/zeromq.h"

#include "base/os/library.h"

tc_zmq_functions tc_zmq;

static const tc_library_function functions[] = {
    {"zmq_bind", &tc_zmq.bind},
    {"zmq_close", &tc_zmq.close},
    {"zmq_connect", &tc_zmq.connect},
    {"zmq_ctx_new", &tc_zmq.ctx_new},
    {"zmq_ctx_term", &tc_zmq.ctx_term},
    {"zmq_curve_keypair", &tc_zmq.curve_keypair},
    {"zmq_curve_public", &tc_zmq.curve_public},
    {"zmq_disconnect", &tc_zmq.disconnect},
    {"zmq_getsockopt", &tc_zmq.getsockopt},
    {"zmq_msg_close", &tc_zmq.msg_close},
    {"zmq_msg_data", &tc_zmq.msg_data},
    {"zmq_msg_init", &tc_zmq.msg_init},
    {"zmq_msg_init_data", &tc_zmq.msg_init_data},
    {"zmq_msg_more", &tc_zmq.msg_more},
    {"zmq_msg_move", &tc_zmq.msg_move},
    {"zmq_msg_recv", &tc_zmq.msg_recv},
    {"zmq_msg_send", &tc_zmq.msg_send},
    {"zmq_msg_size", &tc_zmq.msg_size},
    {"zmq_send", &tc_zmq.send},
    {"zmq_setsockopt", &tc_zmq.setsockopt},
    {"zmq_socket", &tc_zmq.socket},
    {"zmq_socket_monitor", &tc_zmq.socket_monitor},
    {"zmq_strerror", &tc_zmq.strerror},
    {"zmq_z85_decode", &tc_zmq.z85_decode},
    {"zmq_z85_encode", &tc_zmq.z85_encode},
};
static tc_library libzmq = {"libzmq.so.5", "a cluster or a published stream", "the package libzmq5",
                            functions, .function_count = TC_COUNT(functions)};

tc_status tc_zmq_load(tc_error *err)
{
    return tc_library_load(&libzmq, err);
}
