#include "worker/probe.h"

#include <string.h>

#include "net/cluster_file/cluster_file.h"
#include "net/link.h"

static tc_status await_status(tc_network *network, tc_link *link, const char *name,
                              uint32_t timeout_ms, tc_error *err)
{
    const Tercet__Envelope question = tc_status_question((tc_attempt_id){0});
    tc_link_send(link, NULL, &question, NULL);
    while (tc_network_now(network) < timeout_ms * TC_NANOS_PER_MS) {
        for (tc_link_event event; (event = tc_link_next_event(link));)
            if (event == TC_LINK_REFUSED)
                return tc_fail(err, TC_ERR_DENIED,
                               "worker %s refused the connection: its keys differ, or it has none "
                               "and another user started it",
                               name);
        tc_incoming incoming;
        if (!tc_link_receive(link, &incoming)) {
            tc_network_wait(network, NULL, 0, tc_beat_ns(timeout_ms));
            continue;
        }
        tc_exchange_message_destroy(incoming.message);
        if (incoming.envelope && incoming.envelope->body_case == TERCET__ENVELOPE__BODY_STATUS &&
            strcmp(incoming.envelope->status->name, name) == 0)
            return TC_OK;
    }
    return tc_fail(err, TC_ERR_CLUSTER, "worker %s does not answer", name);
}

tc_status tc_worker_probe(const char *path, const char *name, tc_arena *arena, tc_error *err)
{
    tc_cluster_file file;
    uint32_t index;
    tc_access access;
    TC_TRY(tc_cluster_file_load(path, arena, &file, err));
    TC_TRY(tc_cluster_file_find(&file, name, &index, err));
    const tc_worker_spec *spec = &file.workers[index];
    TC_TRY(tc_cluster_file_access(&file, spec, &access, err));

    /* The shuffle channel admits workers' keys. To connect to 0.0.0.0 is to reach this machine. */
    const tc_address address = tc_worker_spec_listens_on(spec, TC_CHANNEL_SHUFFLE);
    tc_network *network;
    tc_link *link;
    TC_TRY(tc_network_create(&access, &network, err));
    tc_status status = tc_link_connect(network, &address, &spec->public_key, true, &link, err);
    if (status == TC_OK)
        status = await_status(network, link, name, file.timeout_ms, err);
    tc_network_destroy(network);
    return status;
}
