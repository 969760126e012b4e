/* A table's definition, decoded once and shared by the versions that have it. Thread-safe. */
#pragma once
#include "base/reference.h"
#include "store/table/definition.h"

typedef struct {
    tc_references references;
    tc_arena arena;
    tc_table_definition definition;
    ProtobufCBinaryData message; /* the TableDefinition */
} tc_shared_definition;

/* From a TableDefinition message, which is not trusted. Caller owns *out. */
TC_MUST_CHECK tc_status tc_shared_definition_create(tc_memory *memory, const void *bytes,
                                                    size_t length, const tc_shared_definition **out,
                                                    tc_error *err);
const tc_shared_definition *tc_shared_definition_retain(const tc_shared_definition *shared);
/* Accepts NULL. */
void tc_shared_definition_release(const tc_shared_definition *shared);

bool tc_shared_definitions_equal(const tc_shared_definition *a, const tc_shared_definition *b);
