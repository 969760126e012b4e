/* The YAML file that describes a cluster; docs/guide/cluster.md lists its keys. */
#pragma once
#include "net/address.h"
#include "net/keys.h"
#include "net/wire.h"

#define TC_MAX_CLUSTER_FILE_BYTES ((size_t)1 << 20)

/* Absolute: those that were written as relative start from the cluster file's folder. */
typedef struct {
    const char *const *items;
    size_t count;
} tc_paths;

typedef struct {
    const char *table;
    tc_paths patterns;
} tc_shard_spec;

typedef struct {
    const char *name;
    tc_address addresses[TC_CHANNEL_COUNT];
    const char *listen; /* the host to listen on, if not the addresses' own; may be NULL */
    bool is_fragment, is_reducer;
    tc_paths roots;
    const tc_shard_spec *shards;
    size_t shard_count;
    tc_key public_key;
    const char *secret_key_file; /* may be NULL */
} tc_worker_spec;

typedef struct {
    const char *name; /* for messages */
    const tc_worker_spec *workers;
    size_t worker_count;
    uint32_t timeout_ms;
    bool is_insecure; /* without keys, answers anybody and may listen beyond loopback */
    bool has_keys;
    const tc_key *coordinator_keys;
    size_t coordinator_key_count;
    const char *coordinator_secret_key_file; /* may be NULL */
} tc_cluster_file;

/* Both allocate in `arena`. A mistake is TC_ERR_USAGE, with its line and key as the place. */
TC_MUST_CHECK tc_status tc_cluster_file_load(const char *path, tc_arena *arena,
                                             tc_cluster_file *out, tc_error *err);
/* Touches no file. `folder` is absolute; `name` is borrowed. */
TC_MUST_CHECK tc_status tc_cluster_file_parse(const char *name, const char *folder,
                                              const char *text, size_t length, tc_arena *arena,
                                              tc_cluster_file *out, tc_error *err);

/* Fails with the near name. */
TC_MUST_CHECK tc_status tc_cluster_file_find(const tc_cluster_file *file, const char *name,
                                             uint32_t *out, tc_error *err);
/* The channel's address, with the `listen` host if there is one. */
tc_address tc_worker_spec_listens_on(const tc_worker_spec *worker, tc_channel channel);
/* NULL if the worker holds no shard of that table. */
const tc_shard_spec *tc_worker_spec_shard(const tc_worker_spec *worker, const char *table);

/* Reads the secret key of `worker`, or with NULL of the coordinator, if the file has keys. */
TC_MUST_CHECK tc_status tc_cluster_file_access(const tc_cluster_file *file,
                                               const tc_worker_spec *worker, tc_access *out,
                                               tc_error *err);
