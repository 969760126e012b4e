/* tercet keygen */
#include <stdio.h>

#include "coordinator/cli/command.h"
#include "net/keys.h"

static tc_status run(const tc_options *options, tc_error *err)
{
    if (options->operands.count == 0) {
        tc_error_set(err, TC_ERR_USAGE, "no file was named for the secret key");
        tc_error_hint(err, "try `tercet keygen w1.key`");
        return TC_ERR_USAGE;
    }
    tc_key public_key;
    TC_TRY(tc_key_pair_create(options->operands.items[0], &public_key, err));
    puts(tc_key_print(&public_key).text);
    return TC_OK;
}

const tc_command tc_keygen_command = {
    .name = "keygen",
    .operands = "FILE",
    .summary = "Make a key for a worker or a coordinator",
    .description = "Writes a secret key to a new file that only you can read, and prints its "
                   "public key for the cluster file.",
    .examples = {{"Make the key of worker w1", "tercet keygen w1.key"}},
    .most_operands = 1,
    .run = run,
};
