/* The table of flags, which drives parsing, --help, the manual page and completion. */
#pragma once
#include "coordinator/cli/options.h"

/* A command takes whole groups. */
typedef enum {
    TC_FLAGS_SCRIPT = 1 << 0,
    TC_FLAGS_TABLES = 1 << 1,
    TC_FLAGS_OUTPUT = 1 << 2,
    TC_FLAGS_DESTINATION = 1 << 3,
    TC_FLAGS_READING = 1 << 4,
    TC_FLAGS_RUNNING = 1 << 5,
    TC_FLAGS_CLUSTER_FILE = 1 << 6,
    TC_FLAGS_HELP = 1 << 7,
    TC_FLAGS_LTTB = 1 << 8,
    TC_FLAGS_M4 = 1 << 9,
    TC_FLAGS_SAMPLING = 1 << 10,
    TC_FLAGS_RESOURCES = 1 << 11,
    TC_FLAGS_DATABASE = 1 << 12,
    TC_FLAGS_STATEMENTS = 1 << 13,
    TC_FLAGS_SERVING = 1 << 14,
    TC_FLAGS_HTTP = 1 << 16,
    TC_FLAGS_SERIES = 1 << 17,
    /* What every command that runs SQL takes. */
    TC_FLAGS_SESSION = TC_FLAGS_OUTPUT | TC_FLAGS_READING | TC_FLAGS_RUNNING | TC_FLAGS_STATEMENTS |
                       TC_FLAGS_CLUSTER_FILE | TC_FLAGS_RESOURCES,
} tc_flag_group;

typedef struct tc_flag tc_flag;

/* Stores `text`, which is NULL for a flag without a value. */
typedef tc_status (*tc_flag_setter)(const tc_flag *flag, const char *text, tc_options *options,
                                    tc_error *err);

struct tc_flag {
    tc_flag_group group;
    char letter;      /* may be 0 */
    const char *name; /* with its dashes */
    /* What it takes, or NULL. Completion knows FILE, DIR and choices such as a|b. */
    const char *value;
    const char *help;
    tc_flag_setter set;
    size_t offset;           /* of the member of tc_options, for the setters that need one... */
    const char *file_option; /* ...or the reader's option */
};

/* In the order of --help. Ends with a NULL name. */
extern const tc_flag tc_flags[];

bool tc_flag_may_repeat(const tc_flag *flag);

/* The heading that a group has in --help. */
const char *tc_flag_group_title(tc_flag_group group);
