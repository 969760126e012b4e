#include "base/message.h"

#include <string.h>

void tc_message_pack(const ProtobufCMessage *message, tc_buffer *out)
{
    const size_t length = protobuf_c_message_get_packed_size(message);
    char *room = tc_buffer_reserve(out, length);
    if (room)
        tc_buffer_commit(out, protobuf_c_message_pack(message, (uint8_t *)room));
}

typedef struct {
    tc_arena *arena;
    tc_error *err;
    bool failed;
} arena_allocator;

static void *allocate(void *self, size_t bytes)
{
    arena_allocator *allocator = self;
    void *block = tc_arena_take(allocator->arena, bytes, 16, allocator->err);
    allocator->failed |= !block;
    return block;
}

static void leave_to_arena(void *self, void *block)
{
    (void)self;
    (void)block;
}

tc_status tc_message_unpack(const ProtobufCMessageDescriptor *descriptor, const void *bytes,
                            size_t length, tc_arena *arena, void *out, tc_error *err)
{
    arena_allocator self = {.arena = arena, .err = err};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &self};
    ProtobufCMessage *message = protobuf_c_message_unpack(descriptor, &allocator, length, bytes);
    memcpy(out, &message, sizeof message);
    if (self.failed)
        return TC_ERR_MEMORY;
    if (!message)
        return tc_fail(err, TC_ERR_DATA, "malformed %s message", descriptor->short_name);
    return TC_OK;
}
