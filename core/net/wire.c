#include "net/wire.h"

#include "base/message.h"

Tercet__Envelope tc_envelope(tc_attempt_id attempt, Tercet__Envelope__BodyCase body_case)
{
    static char release[] = TERCET_VERSION;
    Tercet__Envelope envelope = TERCET__ENVELOPE__INIT;
    envelope.protocol = TC_PROTOCOL;
    envelope.release = release;
    envelope.has_query = envelope.has_attempt = true;
    envelope.query = attempt.query;
    envelope.attempt = attempt.attempt;
    envelope.body_case = body_case;
    return envelope;
}

Tercet__Envelope tc_status_question(tc_attempt_id attempt)
{
    static Tercet__AskStatus nothing = TERCET__ASK_STATUS__INIT;
    Tercet__Envelope question = tc_envelope(attempt, TERCET__ENVELOPE__BODY_ASK_STATUS);
    question.ask_status = &nothing;
    return question;
}

bool tc_envelope_is_for(const Tercet__Envelope *envelope, tc_attempt_id attempt)
{
    return envelope->query == attempt.query && envelope->attempt == attempt.attempt;
}

tc_status tc_envelope_unpack(const void *bytes, size_t length, tc_arena *arena,
                             Tercet__Envelope **out, tc_error *err)
{
    if (length > TC_MAX_ENVELOPE_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "a message of %zu bytes is too long", length);
    Tercet__Greeting *greeting = NULL;
    TC_TRY(tc_message_unpack(&tercet__greeting__descriptor, bytes, length, arena, &greeting, err));
    if (greeting->protocol == TC_PROTOCOL)
        return tc_message_unpack(&tercet__envelope__descriptor, bytes, length, arena, out, err);

    *out = tc_arena_alloc(arena, 1, sizeof **out, err);
    if (!*out)
        return TC_ERR_MEMORY;
    tercet__envelope__init(*out);
    (*out)->protocol = greeting->protocol;
    (*out)->release = greeting->release;
    return TC_OK;
}

tc_status tc_envelope_check_version(const Tercet__Envelope *envelope, const char *sender,
                                    tc_error *err)
{
    if (envelope->protocol == TC_PROTOCOL)
        return TC_OK;
    tc_error_set(err, TC_ERR_CLUSTER,
                 "%s speaks protocol %u (Tercet %.32s), but this is protocol %d (Tercet %s)",
                 sender, envelope->protocol, envelope->release ? envelope->release : "unknown",
                 TC_PROTOCOL, TERCET_VERSION);
    tc_error_hint(err, "run the same release on the coordinator and on every worker");
    return TC_ERR_CLUSTER;
}

tc_status tc_wire_copy(const ProtobufCMessage *message, tc_arena *arena, void *out, tc_error *err)
{
    tc_buffer bytes = {.memory = arena->memory};
    tc_message_pack(message, &bytes);
    tc_status status = tc_buffer_check(&bytes, err);
    if (status == TC_OK)
        status = tc_message_unpack(message->descriptor, bytes.data, bytes.length, arena, out, err);
    tc_buffer_release(&bytes);
    return status;
}

Tercet__Failure tc_failure_from_error(tc_error *error)
{
    Tercet__Failure failure = TERCET__FAILURE__INIT;
    failure.status = error->status;
    failure.sqlstate = (char *)tc_sqlstate_code(error->sqlstate);
    failure.message = error->message;
    failure.place = error->place;
    failure.hint = error->hint;
    failure.sql_position = error->sql_position;
    return failure;
}

tc_status tc_failure_to_error(const Tercet__Failure *failure, tc_error *err)
{
    const bool is_known = failure->status > TC_OK && failure->status <= TC_RETRY_TYPES;
    const tc_status status = is_known ? (tc_status)failure->status : TC_ERR_CLUSTER;
    tc_error_set(err, status, "%s", failure->message);
    if (failure->sqlstate)
        err->sqlstate = tc_sqlstate_find(failure->sqlstate, err->sqlstate);
    tc_error_place(err, "%s", failure->place);
    tc_error_hint(err, "%s", failure->hint);
    err->sql_position = TC_MAX(failure->sql_position, 0);
    return status;
}

const char *tc_stage_kind_name(Tercet__StageKind kind)
{
    switch (kind) {
    case TERCET__STAGE_KIND__DISCOVER:
        return "discover";
    case TERCET__STAGE_KIND__COLLECT:
        return "collect";
    case TERCET__STAGE_KIND__SHUFFLE:
        return "shuffle";
    default:
        return "unknown";
    }
}

bool tc_member_returns_rows(const Tercet__Member *member, Tercet__StageKind kind)
{
    return kind == TERCET__STAGE_KIND__COLLECT ? member->is_fragment : member->is_reducer;
}
