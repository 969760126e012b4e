/* What a server offers its sessions: a view of all of them, and a way to stop one. */
#pragma once
#include "store/users.h"

/* Of an owner who has given none. */
#define TC_OWNER_NAME "tercet"

/* Who uses a session. */
typedef struct {
    uint32_t id;                   /* of a created user; 0 for the owner */
    char name[TC_USER_NAME_BYTES]; /* the owner's is whatever the client said, and may be empty */
} tc_login;

static inline const char *tc_login_name(const tc_login *login)
{
    return login->name[0] ? login->name : TC_OWNER_NAME;
}

/* The server's two ports. */
typedef enum {
    TC_PORT_PG,
    TC_PORT_HTTP,
    TC_PORT_COUNT,
} tc_server_port;

static inline const char *tc_server_port_name(tc_server_port port)
{
    return port == TC_PORT_PG ? "postgresql" : "http";
}

/* A client, as of its login. */
typedef struct {
    tc_server_port port;
    tc_login login;
    char database[64]; /* as the client named it; may be empty */
    char address[64];
    uint16_t address_port;
} tc_caller;

typedef enum {
    TC_BACKEND_IDLE,
    TC_BACKEND_ACTIVE,
    TC_BACKEND_IN_TRANSACTION,
    TC_BACKEND_IN_FAILED_TRANSACTION,
    TC_BACKEND_STATE_COUNT,
} tc_backend_state;

static inline const char *tc_backend_state_name(tc_backend_state state)
{
    static const char *const names[TC_BACKEND_STATE_COUNT] = {
        "idle", "active", "idle in transaction", "idle in transaction (aborted)"};
    return names[state];
}

/* A session as pg_stat_activity shows it. Times are as of tc_clock_wall, and 0 for none. */
typedef struct {
    int32_t pid;
    tc_caller caller;
    char application[64];
    tc_backend_state state;
    int64_t backend_start, transaction_start, query_start, state_change;
    char query[1024]; /* the start of the running statement, or of the last */
} tc_backend;

/* The methods are thread-safe. */
typedef struct {
    /* Copies, in `arena`, whose queries hold no password. */
    tc_status (*list)(void *self, tc_arena *arena, tc_backend **out, size_t *count, tc_error *err);
    /* Cancels its statement, or ends it. *is_found is false if there is no such session. Only the
     * owner may signal the session of another user. */
    tc_status (*signal)(void *self, const tc_login *sender, int32_t pid, bool terminates,
                        bool *is_found, tc_error *err);
    /* Ends every session of a created user. */
    void (*expel)(void *self, uint32_t user);
    void *self;
} tc_session_host;
