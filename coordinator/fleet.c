#include "coordinator/fleet.h"

#include "base/clock.h"

/* For a worker that was started at the same time as the query. */
#define STARTING_GRACE_NS (500 * TC_NANOS_PER_MS)
/* For the last Dismiss to leave. */
#define LINGER_MS 200
/* From one control link in a row. */
#define MAIL_PER_TURN 16
/* For rows in one turn, so that a slow disk cannot keep heartbeats waiting. */
#define TURN_NS (10 * TC_NANOS_PER_MS)

tc_status tc_fleet_open(tc_fleet *fleet, const tc_cluster_file *file, const tc_access *access,
                        tc_error *err)
{
    fleet->file = file;
    TC_TRY(tc_network_create(access, &fleet->network, err));
    for (size_t i = 0; i < file->worker_count; i++) {
        const tc_worker_spec *spec = &file->workers[i];
        fleet->workers[i] = (tc_standing){
            .name = spec->name, .is_fragment = spec->is_fragment, .is_reducer = spec->is_reducer};
        for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++)
            TC_TRY(tc_link_connect(fleet->network, &spec->addresses[channel], &spec->public_key,
                                   channel == TC_CHANNEL_CONTROL,
                                   &fleet->contacts[i].links[channel], err));
    }
    return TC_OK;
}

void tc_fleet_close(tc_fleet *fleet)
{
    for (size_t i = 0; fleet->network && i < fleet->file->worker_count; i++)
        if (fleet->contacts[i].state == TC_CONTACT_UP && !fleet->workers[i].is_lost)
            tc_link_linger(fleet->contacts[i].links[TC_CHANNEL_CONTROL], LINGER_MS);
    tc_network_destroy(fleet->network);
    fleet->network = NULL;
}

void tc_fleet_send(tc_fleet *fleet, uint32_t worker, tc_channel channel,
                   const Tercet__Envelope *envelope)
{
    tc_contact *contact = &fleet->contacts[worker];
    /* The message makes the link connect again, and the worker may have new keys by now. */
    if (channel == TC_CHANNEL_CONTROL && contact->state == TC_CONTACT_REFUSED)
        contact->state = TC_CONTACT_PENDING;
    tc_link_send(contact->links[channel], NULL, envelope, NULL);
}

static tc_contact_state state_after(tc_contact_state state, tc_link_event event)
{
    switch (event) {
    case TC_LINK_UP:
        return TC_CONTACT_UP;
    case TC_LINK_REFUSED:
        return TC_CONTACT_REFUSED;
    case TC_LINK_DOWN:
        if (state == TC_CONTACT_UP)
            return TC_CONTACT_CLOSED;
        return state <= TC_CONTACT_ABSENT ? TC_CONTACT_SHUNNED : state;
    default:
        return state == TC_CONTACT_PENDING ? TC_CONTACT_ABSENT : state;
    }
}

static void read_events(tc_fleet *fleet, uint32_t worker)
{
    tc_contact *contact = &fleet->contacts[worker];
    for (tc_link_event event; (event = tc_link_next_event(contact->links[TC_CHANNEL_CONTROL]));) {
        const tc_contact_state state = state_after(contact->state, event);
        if (state != contact->state)
            contact->since = tc_network_now(fleet->network);
        contact->state = state;
    }
}

static bool read_one(tc_fleet *fleet, uint32_t worker, tc_channel channel, tc_fleet_reader take,
                     void *self)
{
    tc_mail mail;
    if (!tc_link_receive(fleet->contacts[worker].links[channel], &mail))
        return false;
    if (mail.envelope)
        take(self, worker, mail.envelope, mail.parcel);
    tc_parcel_destroy(mail.parcel);
    return true;
}

/* A message from each worker in turn, going on from where the last turn ended. */
static bool read_rows(tc_fleet *fleet, tc_fleet_reader take, void *self)
{
    const int64_t end = tc_clock_steady() + TURN_NS;
    const uint32_t count = (uint32_t)fleet->file->worker_count;
    for (uint32_t quiet = 0; quiet < count;) {
        fleet->last_read = (fleet->last_read + 1) % count;
        quiet = read_one(fleet, fleet->last_read, TC_CHANNEL_SHUFFLE, take, self) ? 0 : quiet + 1;
        if (quiet == 0 && tc_clock_steady() > end)
            return true;
    }
    return false;
}

bool tc_fleet_read(tc_fleet *fleet, tc_fleet_reader take, void *self)
{
    bool has_more = read_rows(fleet, take, self);
    for (uint32_t i = 0; i < fleet->file->worker_count; i++) {
        read_events(fleet, i);
        int count = 0;
        while (count < MAIL_PER_TURN && read_one(fleet, i, TC_CHANNEL_CONTROL, take, self))
            count++;
        has_more |= count == MAIL_PER_TURN;
    }
    return has_more;
}

tc_status tc_fleet_check(tc_fleet *fleet, uint32_t worker, tc_error *err)
{
    const tc_contact *contact = &fleet->contacts[worker];
    if (contact->state <= TC_CONTACT_UP)
        return TC_OK;
    const tc_address_text at =
        tc_address_print(&fleet->file->workers[worker].addresses[TC_CHANNEL_CONTROL]);
    if (contact->state == TC_CONTACT_CLOSED)
        return tc_fail(err, TC_ERR_CLUSTER, "closed its connection");
    if (contact->state == TC_CONTACT_REFUSED && !fleet->file->has_keys) {
        tc_error_set(err, TC_ERR_DENIED,
                     "at %s refused the connection: it has keys, or another user started it",
                     at.text);
        tc_error_hint(err, "without keys a worker answers only the user who started it; put the "
                           "same keys in the coordinator's and the worker's cluster files");
        return TC_ERR_DENIED;
    }
    if (contact->state == TC_CONTACT_REFUSED) {
        tc_error_set(err, TC_ERR_DENIED, "at %s refused the connection over its keys", at.text);
        tc_error_hint(err,
                      "the coordinator and the worker need the same keys in their cluster files");
        return TC_ERR_DENIED;
    }
    if (tc_network_now(fleet->network) - contact->since < STARTING_GRACE_NS)
        return TC_OK;
    if (contact->state == TC_CONTACT_ABSENT)
        return tc_fail(err, TC_ERR_CLUSTER, "cannot be reached at %s", at.text);
    return tc_fail(err, TC_ERR_CLUSTER, "at %s refused the connection (do the keys differ?)",
                   at.text);
}

size_t tc_fleet_fragment_count(const tc_fleet *fleet)
{
    size_t count = 0;
    for (size_t i = 0; i < fleet->file->worker_count; i++)
        count += fleet->workers[i].is_fragment;
    return count;
}
