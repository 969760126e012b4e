/* Protobuf messages to and from bytes, within a memory budget. */
#pragma once
#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "base/buffer.h"

/* Appends to `out`; check it afterwards. */
void tc_message_pack(const ProtobufCMessage *message, tc_buffer *out);

/* *out (the address of a pointer to the descriptor's struct) is allocated in `arena`. Malformed
 * bytes give TC_ERR_DATA. Enum values and indexes are still the caller's to check. */
TC_MUST_CHECK tc_status tc_message_unpack(const ProtobufCMessageDescriptor *descriptor,
                                          const void *bytes, size_t length, tc_arena *arena,
                                          void *out, tc_error *err);
