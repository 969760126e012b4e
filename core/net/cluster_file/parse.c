/* From a cluster file's YAML to its description, checking everything on the way. */
#include "net/cluster_file/cluster_file.h"

#include <stdio.h>

#include "base/os/zeromq.h"
#include "base/text/names.h"
#include "data/time/interval.h"
#include "net/cluster_file/yaml_tree.h"
#include "objects/location.h"

#define MAX_NAME 63

typedef struct {
    const char *name, *folder;
    tc_arena *arena;
    tc_error *err;
} parser;

#define refuse(p, node, ...)                                                                      \
    (tc_error_set((p)->err, TC_ERR_USAGE, __VA_ARGS__), tc_yaml_place((p)->name, node, (p)->err), \
     TC_ERR_USAGE)

/* `keys` ends with NULL. */
static tc_status expect_map(const parser *p, const tc_yaml *node, const char *what,
                            const char *const *keys)
{
    if (node->kind != TC_YAML_MAP)
        return refuse(p, node, "%s needs keys, such as %s", what, keys[0]);
    for (const tc_yaml *child = node->first; child; child = child->next) {
        tc_suggestion near = {.wanted = child->key};
        const char *const *key = keys;
        for (; *key && strcmp(*key, child->key) != 0; key++)
            tc_suggestion_offer(&near, *key);
        if (*key)
            continue;
        const tc_status status = refuse(p, child, "%s takes no key named %s", what, child->key);
        if (strcmp(child->key, "secret_key") == 0)
            tc_error_hint(p->err, "keep a secret key in a file, and name it as secret_key_file");
        else
            tc_suggestion_hint(&near, p->err);
        return status;
    }
    return TC_OK;
}

static tc_status expect_text(const parser *p, const tc_yaml *node)
{
    if (node->kind != TC_YAML_TEXT)
        return refuse(p, node, "%s takes a single value here", node->key);
    return node->text[0] ? TC_OK : refuse(p, node, "%s has no value", node->key);
}

/* *out is NULL for an absent key, unless it `is_required`. */
static tc_status find_text(const parser *p, const tc_yaml *map, const char *key, bool is_required,
                           const tc_yaml **out)
{
    *out = tc_yaml_find(map, key);
    if (*out)
        return expect_text(p, *out);
    return is_required ? refuse(p, map, "the key %s is missing", key) : TC_OK;
}

/* Wherever a list is expected, one value will do. */
static size_t item_count(const tc_yaml *node)
{
    return node->kind == TC_YAML_LIST ? node->count : 1;
}

static const tc_yaml *first_item(const tc_yaml *node)
{
    return node->kind == TC_YAML_LIST ? node->first : node;
}

static tc_status read_path(const parser *p, const tc_yaml *node, const char **out)
{
    TC_TRY(expect_text(p, node));
    *out = node->text;
    if (node->text[0] == '/' || tc_location_is_object(node->text))
        return TC_OK;
    const size_t size = strlen(p->folder) + strlen(node->text) + 2;
    char *joined = tc_arena_take(p->arena, size, 1, p->err);
    if (!joined)
        return TC_ERR_MEMORY;
    snprintf(joined, size, "%s/%s", p->folder, node->text);
    *out = joined;
    return TC_OK;
}

static tc_status read_paths(const parser *p, const tc_yaml *node, tc_paths *out)
{
    const char **paths = tc_arena_alloc(p->arena, item_count(node), sizeof *paths, p->err);
    if (!paths)
        return TC_ERR_MEMORY;
    *out = (tc_paths){paths, item_count(node)};
    const tc_yaml *item = first_item(node);
    for (size_t i = 0; i < out->count; i++, item = item->next)
        TC_TRY(read_path(p, item, &paths[i]));
    return TC_OK;
}

static tc_status read_key(const parser *p, const tc_yaml *node, tc_key *out)
{
    TC_TRY(expect_text(p, node));
    if (tc_key_parse(node->text, out))
        return TC_OK;
    const tc_status status = refuse(p, node, "this is not a public key");
    tc_error_hint(p->err, "put the %d characters from `tercet keygen` in quotes", TC_KEY_TEXT);
    return status;
}

static tc_status read_secret_key_file(const parser *p, const tc_yaml *map, const char **out)
{
    const tc_yaml *node = tc_yaml_find(map, "secret_key_file");
    return node ? read_path(p, node, out) : TC_OK;
}

static tc_status read_coordinator(const parser *p, const tc_yaml *map, tc_cluster_file *out)
{
    static const char *const keys[] = {"public_key", "secret_key_file", NULL};
    TC_TRY(expect_map(p, map, "the coordinator", keys));
    const tc_yaml *node = tc_yaml_find(map, "public_key");
    if (!node || item_count(node) == 0)
        return refuse(p, map, "the key public_key is missing");
    tc_key *allowed = tc_arena_alloc(p->arena, item_count(node), sizeof *allowed, p->err);
    if (!allowed)
        return TC_ERR_MEMORY;
    out->has_keys = true;
    out->coordinator_keys = allowed;
    out->coordinator_key_count = item_count(node);
    const tc_yaml *item = first_item(node);
    for (size_t i = 0; i < item_count(node); i++, item = item->next)
        TC_TRY(read_key(p, item, &allowed[i]));
    return read_secret_key_file(p, map, &out->coordinator_secret_key_file);
}

static tc_status read_name(const parser *p, const tc_yaml *map, const tc_cluster_file *file,
                           tc_worker_spec *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, map, "name", true, &node));
    out->name = node->text;
    if (strlen(out->name) > MAX_NAME || strchr(out->name, ':') || !tc_host_is_valid(out->name))
        return refuse(p, node, "a worker's name is at most %d letters, digits, '.', '-' and '_'",
                      MAX_NAME);
    for (size_t i = 0; i < file->worker_count; i++)
        if (strcmp(file->workers[i].name, out->name) == 0)
            return refuse(p, node, "two workers are named %s", out->name);
    return TC_OK;
}

static tc_status read_address(const parser *p, const tc_yaml *map, const char *key,
                              const tc_cluster_file *file, tc_address *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, map, key, true, &node));
    tc_address address;
    if (!tc_address_parse(node->text, &address)) {
        const tc_status status = refuse(p, node, "%s is not an address", node->text);
        tc_error_hint(p->err, "write where others reach the worker, such as tcp://127.0.0.1:7101");
        return status;
    }
    /* The worker that is being read follows those that are counted. */
    for (size_t i = 0; i <= file->worker_count; i++)
        for (size_t channel = 0; channel < TC_CHANNEL_COUNT; channel++) {
            const tc_address *other = &file->workers[i].addresses[channel];
            if (other->port == address.port && strcmp(other->host, address.host) == 0)
                return refuse(p, node, "%s is already used by %s", node->text,
                              file->workers[i].name);
        }
    *out = address;
    return TC_OK;
}

static tc_status read_listen(const parser *p, const tc_yaml *map, tc_worker_spec *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, map, "listen", false, &node));
    if (!node)
        return TC_OK;
    out->listen = node->text;
    if (!tc_host_is_valid(node->text))
        return refuse(p, node, "listen takes a host without a port, such as 0.0.0.0");
    return TC_OK;
}

static tc_status read_roles(const parser *p, const tc_yaml *node, tc_worker_spec *out)
{
    out->is_fragment = out->is_reducer = !node;
    if (!node)
        return TC_OK;
    if (item_count(node) == 0)
        return refuse(p, node, "a worker needs a role: fragment, reducer or both");
    const tc_yaml *item = first_item(node);
    for (size_t i = 0; i < item_count(node); i++, item = item->next) {
        TC_TRY(expect_text(p, item));
        if (strcmp(item->text, "fragment") == 0)
            out->is_fragment = true;
        else if (strcmp(item->text, "reducer") == 0)
            out->is_reducer = true;
        else
            return refuse(p, item, "%s is not a role: they are fragment and reducer", item->text);
    }
    return TC_OK;
}

static tc_status read_shards(const parser *p, const tc_yaml *map, tc_worker_spec *out)
{
    if (map->kind != TC_YAML_MAP)
        return refuse(p, map, "tables takes names with their files, such as sensors: data/*.csv");
    if (map->count > 0 && !out->is_fragment)
        return refuse(p, map, "%s holds tables, so it needs the fragment role", out->name);
    tc_shard_spec *shards = tc_arena_alloc(p->arena, map->count, sizeof *shards, p->err);
    if (!shards)
        return TC_ERR_MEMORY;
    out->shards = shards;
    for (const tc_yaml *node = map->first; node; node = node->next, out->shard_count++) {
        if (tc_worker_spec_shard(out, node->key))
            return refuse(p, node, "%s lists the table %s twice", out->name, node->key);
        shards[out->shard_count].table = node->key;
        TC_TRY(read_paths(p, node, &shards[out->shard_count].patterns));
    }
    return TC_OK;
}

static tc_status read_worker_keys(const parser *p, const tc_yaml *map, const tc_cluster_file *file,
                                  tc_worker_spec *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, map, "public_key", file->has_keys, &node));
    if (node && file->has_keys) {
        TC_TRY(read_key(p, node, &out->public_key));
        return read_secret_key_file(p, map, &out->secret_key_file);
    }
    node = node ? node : tc_yaml_find(map, "secret_key_file");
    if (!node)
        return TC_OK;
    const tc_status status =
        refuse(p, node, "%s has a key, but the coordinator has none", out->name);
    tc_error_hint(p->err, "add `coordinator:` with a public_key and a secret_key_file");
    return status;
}

static tc_status read_worker(const parser *p, const tc_yaml *map, const tc_cluster_file *file,
                             tc_worker_spec *out)
{
    static const char *const keys[] = {"name",  "control", "shuffle",    "listen",          "roles",
                                       "roots", "tables",  "public_key", "secret_key_file", NULL};
    TC_TRY(expect_map(p, map, "a worker", keys));
    TC_TRY(read_name(p, map, file, out));
    TC_TRY(read_address(p, map, "control", file, &out->addresses[TC_CHANNEL_CONTROL]));
    TC_TRY(read_address(p, map, "shuffle", file, &out->addresses[TC_CHANNEL_SHUFFLE]));
    TC_TRY(read_listen(p, map, out));
    TC_TRY(read_roles(p, tc_yaml_find(map, "roles"), out));
    const tc_yaml *roots = tc_yaml_find(map, "roots"), *tables = tc_yaml_find(map, "tables");
    if (roots)
        TC_TRY(read_paths(p, roots, &out->roots));
    if (tables)
        TC_TRY(read_shards(p, tables, out));
    return read_worker_keys(p, map, file, out);
}

static tc_status read_workers(const parser *p, const tc_yaml *root, tc_cluster_file *out)
{
    const tc_yaml *list = tc_yaml_find(root, "workers");
    if (!list || list->kind != TC_YAML_LIST || list->count == 0)
        return refuse(p, list ? list : root, "the cluster file needs a list of workers");
    if (list->count > TC_MAX_WORKERS)
        return refuse(p, list, "a cluster has at most %d workers", TC_MAX_WORKERS);
    tc_worker_spec *workers = tc_arena_alloc(p->arena, list->count, sizeof *workers, p->err);
    if (!workers)
        return TC_ERR_MEMORY;
    out->workers = workers;
    bool has_fragment = false, has_reducer = false;
    for (const tc_yaml *node = list->first; node; node = node->next, out->worker_count++) {
        tc_worker_spec *worker = &workers[out->worker_count];
        TC_TRY(read_worker(p, node, out, worker));
        has_fragment |= worker->is_fragment;
        has_reducer |= worker->is_reducer;
    }
    if (has_fragment && has_reducer)
        return TC_OK;
    return refuse(p, list, "no worker has the %s role", has_fragment ? "reducer" : "fragment");
}

static tc_status read_timeout(const parser *p, const tc_yaml *root, uint32_t *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, root, "heartbeat_timeout", false, &node));
    *out = TC_DEFAULT_TIMEOUT_MS;
    if (!node)
        return TC_OK;
    tc_interval interval;
    const __int128_t ms = tc_interval_parse(node->text, strlen(node->text), &interval)
                              ? tc_interval_nanos(&interval) / TC_NANOS_PER_MS
                              : 0;
    if (ms < TC_MIN_TIMEOUT_MS || ms > TC_MAX_TIMEOUT_MS)
        return refuse(p, node, "heartbeat_timeout takes a duration from 500ms to 1h, such as 6s");
    *out = (uint32_t)ms;
    return TC_OK;
}

static tc_status read_insecure(const parser *p, const tc_yaml *root, bool *out)
{
    const tc_yaml *node;
    TC_TRY(find_text(p, root, "insecure", false, &node));
    *out = node && tc_names_match(node->text, "true");
    if (node && !*out && !tc_names_match(node->text, "false"))
        return refuse(p, node, "insecure takes true or false");
    return TC_OK;
}

tc_status tc_cluster_file_parse(const char *name, const char *folder, const char *text,
                                size_t length, tc_arena *arena, tc_cluster_file *out, tc_error *err)
{
    static const char *const keys[] = {"workers", "coordinator", "heartbeat_timeout", "insecure",
                                       NULL};
    *out = (tc_cluster_file){.name = name};
    if (length > TC_MAX_CLUSTER_FILE_BYTES)
        return tc_fail(err, TC_ERR_USAGE, "the cluster file %s is larger than 1 MiB", name);
    TC_TRY(tc_zmq_load(err)); /* which decodes the keys */
    const parser p = {name, folder, arena, err};
    const tc_yaml *root;
    TC_TRY(tc_yaml_parse(name, text, length, arena, &root, err));
    TC_TRY(expect_map(&p, root, "the cluster file", keys));
    TC_TRY(read_timeout(&p, root, &out->timeout_ms));
    TC_TRY(read_insecure(&p, root, &out->is_insecure));
    const tc_yaml *coordinator = tc_yaml_find(root, "coordinator");
    if (coordinator)
        TC_TRY(read_coordinator(&p, coordinator, out));
    return read_workers(&p, root, out);
}
