/* The messages of proto/cluster.proto as bytes, and their limits. No I/O. */
#pragma once
#include "base/arena.h"
#include "base/os/clock.h"
#include "net/exchange/message.h"
#include "proto/cluster.pb-c.h"

#define TC_PROTOCOL 2

#define TC_MAX_WORKERS 128
#define TC_MAX_BRANCHES 256
#define TC_MAX_SPLITS 4096      /* of one branch */
#define TC_MAX_FETCH_RANGES 256 /* which keeps a Fetch within a request's limit */
#define TC_MAX_ENVELOPE_BYTES ((size_t)16 << 20)
#define TC_MAX_MESSAGE_BYTES ((size_t)256 << 20)

/* A split's rank goes above the positions of its scan. */
#define TC_RANK_SHIFT 48
#define TC_RANK_LIMIT (UINT32_C(1) << (64 - TC_RANK_SHIFT))
#define TC_NO_RANK UINT32_MAX

#define TC_MIN_TIMEOUT_MS 500
#define TC_DEFAULT_TIMEOUT_MS 6000
#define TC_MAX_TIMEOUT_MS 3600000
#define TC_MAX_BEAT_NS (250 * TC_NANOS_PER_MS)

/* The time between heartbeats, for peers that give up after `timeout_ms` of silence. */
static inline int64_t tc_beat_ns(uint32_t timeout_ms)
{
    return TC_MIN(TC_MAX_BEAT_NS, timeout_ms * TC_NANOS_PER_MS / 8);
}

/* A worker listens on both. Heartbeats never queue behind rows. */
typedef enum {
    TC_CHANNEL_CONTROL,
    TC_CHANNEL_SHUFFLE,
    TC_CHANNEL_COUNT,
} tc_channel;

/* Which connection a message came by, for the answer. */
typedef struct {
    uint8_t length;
    uint8_t bytes[31];
} tc_peer;

/* One run of one stage. */
typedef struct {
    uint64_t query;
    uint32_t attempt;
} tc_attempt_id;

/* Of this protocol; the caller sets the body that `body_case` names. */
Tercet__Envelope tc_envelope(tc_attempt_id attempt, Tercet__Envelope__BodyCase body_case);
/* A whole envelope, which a worker answers on either channel. */
Tercet__Envelope tc_status_question(tc_attempt_id attempt);
bool tc_envelope_is_for(const Tercet__Envelope *envelope, tc_attempt_id attempt);

/* *out is allocated in `arena`. A message of another protocol keeps only its version. */
TC_MUST_CHECK tc_status tc_envelope_unpack(const void *bytes, size_t length, tc_arena *arena,
                                           Tercet__Envelope **out, tc_error *err);
/* Fails, naming both versions, if the message from `sender` is of another protocol. */
TC_MUST_CHECK tc_status tc_envelope_check_version(const Tercet__Envelope *envelope,
                                                  const char *sender, tc_error *err);

/* A deep copy in `arena`; `out` is the address of a pointer to the message's struct. */
TC_MUST_CHECK tc_status tc_wire_copy(const ProtobufCMessage *message, tc_arena *arena, void *out,
                                     tc_error *err);

/* Borrows the text of *error. */
Tercet__Failure tc_failure_from_error(tc_error *error);
/* Never returns TC_OK. */
tc_status tc_failure_to_error(const Tercet__Failure *failure, tc_error *err);

/* "shuffle", for logs and EXPLAIN. */
const char *tc_stage_kind_name(Tercet__StageKind kind);
/* Whether the member streams rows to the coordinator in a stage of that kind. */
bool tc_member_returns_rows(const Tercet__Member *member, Tercet__StageKind kind);
