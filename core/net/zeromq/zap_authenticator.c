/* Who may connect: ZeroMQ's mechanisms, and the handler of its authentication protocol (ZAP).
 * Without the handler, CURVE would admit anyone who knows a worker's public key. */
#include <string.h>

#include "net/zeromq/network.h"

#define ZAP_ENDPOINT "inproc://zeromq.zap.01"
#define USER "tercet"

/* The frames of a request, from ZeroMQ's RFC 27. */
enum {
    ZAP_VERSION,
    ZAP_REQUEST,
    ZAP_DOMAIN,
    ZAP_ADDRESS,
    ZAP_IDENTITY,
    ZAP_MECHANISM,
    ZAP_KEY_OR_USER,
    ZAP_PASSWORD,
    ZAP_FRAMES,
};

static const char *const domains[TC_CHANNEL_COUNT] = {"control", "shuffle"};

static bool set_text(void *socket, int option, const char *text)
{
    return tc_zmq.setsockopt(socket, option, text, strlen(text)) == 0;
}

static bool set_key(void *socket, int option, const tc_key *key)
{
    return tc_zmq.setsockopt(socket, option, key->bytes, sizeof key->bytes) == 0;
}

tc_status tc_zap_require_credentials(tc_link *link, tc_channel channel, tc_error *err)
{
    tc_network *network = link->network;
    if (network->access.kind == TC_ACCESS_OPEN || network->access.kind == TC_ACCESS_OWN_USER)
        return TC_OK;
    if (!network->zap) {
        tc_link *zap;
        TC_TRY(tc_network_add(network, ZMQ_REP, &zap, err));
        if (tc_zmq.bind(zap->socket, ZAP_ENDPOINT) != 0)
            return tc_network_failure(err);
        network->zap = zap->socket;
    }
    const bool is_curve = network->access.kind == TC_ACCESS_CURVE;
    const int on = 1;
    if (!set_text(link->socket, ZMQ_ZAP_DOMAIN, domains[channel]) ||
        tc_zmq.setsockopt(link->socket, is_curve ? ZMQ_CURVE_SERVER : ZMQ_PLAIN_SERVER, &on,
                          sizeof on) != 0 ||
        (is_curve && !set_key(link->socket, ZMQ_CURVE_SECRETKEY, &network->access.keys.secret_key)))
        return tc_network_failure(err);
    return TC_OK;
}

tc_status tc_zap_present_credentials(tc_link *link, const tc_key *server_key, tc_error *err)
{
    const tc_access *access = &link->network->access;
    bool is_set = true;
    if (access->kind == TC_ACCESS_SECRET)
        is_set = set_text(link->socket, ZMQ_PLAIN_USERNAME, USER) &&
                 set_text(link->socket, ZMQ_PLAIN_PASSWORD, access->secret);
    else if (access->kind == TC_ACCESS_CURVE)
        is_set = set_key(link->socket, ZMQ_CURVE_SERVERKEY, server_key) &&
                 set_key(link->socket, ZMQ_CURVE_PUBLICKEY, &access->keys.public_key) &&
                 set_key(link->socket, ZMQ_CURVE_SECRETKEY, &access->keys.secret_key);
    return is_set ? TC_OK : tc_network_failure(err);
}

static bool frame_is(zmq_msg_t *frame, const char *text)
{
    const size_t length = strlen(text);
    return tc_zmq.msg_size(frame) == length &&
           tc_secrets_equal(tc_zmq.msg_data(frame), text, length);
}

static bool is_welcome(const tc_network *network, zmq_msg_t *frames, size_t count)
{
    if (network->access.kind == TC_ACCESS_SECRET)
        return count == ZAP_PASSWORD + 1 && frame_is(&frames[ZAP_MECHANISM], "PLAIN") &&
               frame_is(&frames[ZAP_PASSWORD], network->access.secret);
    if (count != ZAP_KEY_OR_USER + 1 || !frame_is(&frames[ZAP_MECHANISM], "CURVE") ||
        tc_zmq.msg_size(&frames[ZAP_KEY_OR_USER]) != sizeof(tc_key))
        return false;
    const bool is_shuffle = frame_is(&frames[ZAP_DOMAIN], domains[TC_CHANNEL_SHUFFLE]);
    const tc_allow_list *list =
        &network->allowed[is_shuffle ? TC_CHANNEL_SHUFFLE : TC_CHANNEL_CONTROL];
    return tc_key_is_among(tc_zmq.msg_data(&frames[ZAP_KEY_OR_USER]), list->keys, list->count);
}

static void answer(void *zap, zmq_msg_t *request, bool is_admitted)
{
    tc_frame_send(zap, "1.0", 3, true);
    tc_frame_send(zap, tc_zmq.msg_data(request), tc_zmq.msg_size(request), true);
    tc_frame_send(zap, is_admitted ? "200" : "400", 3, true);
    tc_frame_send(zap, "", 0, true);  /* the status as text */
    tc_frame_send(zap, "", 0, true);  /* the user */
    tc_frame_send(zap, "", 0, false); /* metadata */
}

bool tc_network_admit(tc_network *network, tc_error *refusal)
{
    bool is_admitted = true;
    while (network->zap && is_admitted) {
        zmq_msg_t frames[ZAP_FRAMES];
        const size_t count = tc_frames_receive(network->zap, frames, ZAP_FRAMES);
        if (count <= ZAP_MECHANISM) { /* only ZeroMQ itself writes here */
            tc_frames_close(frames, count, ZAP_FRAMES);
            break;
        }
        is_admitted = is_welcome(network, frames, count);
        answer(network->zap, &frames[ZAP_REQUEST], is_admitted);
        if (!is_admitted)
            tc_error_set(refusal, TC_ERR_DENIED, "refused %.*s, whose key is not allowed",
                         (int)tc_zmq.msg_size(&frames[ZAP_ADDRESS]),
                         (const char *)tc_zmq.msg_data(&frames[ZAP_ADDRESS]));
        tc_frames_close(frames, count, ZAP_FRAMES);
    }
    return !is_admitted;
}
