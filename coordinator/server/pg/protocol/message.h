/* What clients send, from bytes to checked structures that borrow from them. No I/O.
 * A breach of the protocol is TC_ERR_USAGE. */
#pragma once
#include "coordinator/server/pg/protocol/bytes.h"

#define TC_PG_MAX_MESSAGE_BYTES ((size_t)64 << 20)
/* Before the client has logged in. */
#define TC_PG_MAX_GREETING_BYTES ((size_t)10000)

#define tc_pg_fail_protocol(err, ...) tc_fail(err, TC_ERR_USAGE, __VA_ARGS__)

typedef enum {
    TC_PG_GREETING_START,
    TC_PG_GREETING_TLS,
    TC_PG_GREETING_GSS,
    TC_PG_GREETING_CANCEL,
} tc_pg_greeting_kind;

/* The messages that open a connection, which have no type byte. */
typedef struct {
    tc_pg_greeting_kind kind;
    uint16_t minor_version;
    tc_pg_bytes options; /* names and values in turn, each a string */
    uint32_t process, key;
} tc_pg_greeting;

/* For these two, *size is what the first message needs. If that is more than `length`, nothing else
 * is set: get that many bytes, and call again. */
TC_MUST_CHECK tc_status tc_pg_greeting_parse(const char *bytes, size_t length, size_t *size,
                                             tc_pg_greeting *out, tc_error *err);

typedef enum {
    TC_PG_BIND = 'B',
    TC_PG_CLOSE = 'C',
    TC_PG_COPY_DATA = 'd',
    TC_PG_COPY_DONE = 'c',
    TC_PG_COPY_FAIL = 'f',
    TC_PG_DESCRIBE = 'D',
    TC_PG_EXECUTE = 'E',
    TC_PG_FLUSH = 'H',
    TC_PG_FUNCTION_CALL = 'F',
    TC_PG_PARSE = 'P',
    TC_PG_PASSWORD = 'p',
    TC_PG_QUERY = 'Q',
    TC_PG_SYNC = 'S',
    TC_PG_TERMINATE = 'X',
} tc_pg_message_type;

/* None: all text. One: for all. Else one for each. */
typedef struct {
    size_t count;
    const char *codes;
} tc_pg_formats;

static inline bool tc_pg_is_binary(tc_pg_formats formats, size_t index)
{
    return formats.count > 0 && formats.codes[formats.count == 1 ? 1 : 2 * index + 1];
}

typedef struct {
    tc_pg_message_type type;
    const char *statement, *portal; /* names; DESCRIBE and CLOSE have one, and NULL for the other */
    const char *text;               /* SQL, or why a COPY failed */
    size_t count;                   /* of the items in `data` */
    tc_pg_bytes data;               /* PARSE: type ids. BIND: values. Else raw bytes */
    tc_pg_formats value_formats, result_formats;
    uint32_t most_rows; /* 0 for all */
} tc_pg_message;

TC_MUST_CHECK tc_status tc_pg_message_parse(const char *bytes, size_t length, size_t most_bytes,
                                            size_t *size, tc_pg_message *out, tc_error *err);
