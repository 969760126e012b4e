#include <cctz/time_zone.h>
#include <strings.h>
#include <xxhash.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

extern "C" {
#include "data/time/time_zone.h"
}

struct tc_zone {
    std::string name;
    cctz::time_zone rules;
    uint64_t digest;
};

namespace
{

const cctz::civil_second epoch(1970, 1, 1, 0, 0, 0);

std::optional<tc_zone> load_offset(const std::string &name)
{
    const size_t prefix = tc_zone_prefix_length(name.data(), name.size());
    int32_t offset;
    if (!tc_offset_parse(name.data() + prefix, name.size() - prefix, &offset) ||
        (prefix > 0 && offset != 0))
        return std::nullopt;
    return tc_zone{name, cctz::fixed_time_zone(cctz::seconds(offset)), 0};
}

/* Hashes what the rules do, because the same rules can be compiled into different files. No zone
 * changed before these years, and after them each only repeats itself. */
uint64_t digest_of(const cctz::time_zone &rules)
{
    const auto end = cctz::convert(cctz::civil_second(2200), cctz::utc_time_zone());
    auto instant = cctz::convert(cctz::civil_second(1800), cctz::utc_time_zone());
    uint64_t digest = 0;
    for (int64_t offset = INT64_MIN; instant < end;) {
        const int64_t change[] = {instant.time_since_epoch().count(), rules.lookup(instant).offset};
        if (change[1] != offset)
            digest = XXH3_64bits_withSeed(change, sizeof change, digest);
        offset = change[1];
        cctz::time_zone::civil_transition next;
        if (!rules.next_transition(instant, &next))
            break;
        instant = cctz::time_point<cctz::seconds>(cctz::seconds(next.from - epoch - offset));
    }
    return digest | 1;
}

/* Looks the name up among the database's files, so that it can never be a path to elsewhere. */
std::optional<tc_zone> load_named(const std::string &name)
{
    const char *setting = std::getenv("TZDIR");
    const std::filesystem::path database = setting && *setting ? setting : "/usr/share/zoneinfo";
    std::filesystem::path found;
    for (const std::filesystem::path &part : std::filesystem::path(name)) {
        const std::filesystem::directory_iterator entries(database / found);
        const auto entry = std::find_if(begin(entries), end(entries), [&](const auto &candidate) {
            return strcasecmp(candidate.path().filename().c_str(), part.c_str()) == 0;
        });
        if (entry == end(entries))
            return std::nullopt;
        found /= entry->path().filename();
    }
    tc_zone zone{found.string(), {}, 0};
    /* The machine's own zone would differ between workers. */
    if (found.empty() || zone.name == "localtime" || !cctz::load_time_zone(zone.name, &zone.rules))
        return std::nullopt;
    zone.digest = digest_of(zone.rules);
    return zone;
}

int32_t look_up_instant(const tc_zone *zone, int64_t instant)
{
    return zone->rules.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(instant))).offset;
}

int32_t look_up_wall(const tc_zone *zone, int64_t wall)
{
    const cctz::time_zone::civil_lookup found = zone->rules.lookup(epoch + wall);
    return int32_t(wall - std::max(found.pre, found.post).time_since_epoch().count());
}

int32_t look_up_first(const tc_zone *zone, int64_t wall)
{
    const cctz::time_zone::civil_lookup found = zone->rules.lookup(epoch + wall);
    return int32_t(wall - std::min(found.pre, found.trans).time_since_epoch().count());
}

/* Neighbouring rows mostly fall in one period of 2^12 seconds. No zone changes its clocks twice
 * in so short a time, so a period whose ends agree has one offset throughout. */
template <int32_t (*look_up)(const tc_zone *, int64_t)>
int32_t look_up_cached(const tc_zone *zone, int64_t seconds)
{
    constexpr int64_t within = (1 << 12) - 1;
    thread_local struct {
        const tc_zone *zone;
        int64_t start;
        int32_t offset;
        bool is_known, is_even;
    } last;

    const int64_t start = seconds & ~within;
    if (zone != last.zone || start != last.start) {
        /* Scattered times would pay for ends that they never use again. */
        last = {zone, start, 0, false, false};
    } else if (!last.is_known) {
        last.offset = look_up(zone, start);
        last.is_even = last.offset == look_up(zone, start | within);
        last.is_known = true;
    }
    return last.is_even ? last.offset : look_up(zone, seconds);
}

} // namespace

bool tc_zone_find(const char *name, const tc_zone **out)
try {
    static std::mutex lock;
    static auto *const zones = new std::map<std::string, tc_zone>;

    *out = nullptr;
    if (strcasecmp(name, "UTC") == 0 || strcasecmp(name, "GMT") == 0 || strcasecmp(name, "Z") == 0)
        return true;
    if (strnlen(name, 64) == 64)
        return false;
    const std::lock_guard<std::mutex> held(lock);
    auto known = zones->find(name);
    if (known == zones->end()) {
        std::optional<tc_zone> zone = load_offset(name);
        if (!zone && !(zone = load_named(name)))
            return false;
        known = zones->try_emplace(zone->name, *zone).first;
    }
    *out = &known->second;
    return true;
} catch (const std::exception &) {
    return false;
}

const char *tc_zone_name(const tc_zone *zone)
{
    return zone ? zone->name.c_str() : "UTC";
}

size_t tc_zone_prefix_length(const char *name, size_t length)
{
    int32_t offset;
    const bool has_prefix =
        length > 3 && (strncasecmp(name, "UTC", 3) == 0 || strncasecmp(name, "GMT", 3) == 0);
    return has_prefix && tc_offset_parse(name + 3, length - 3, &offset) ? 3 : 0;
}

uint64_t tc_zone_digest(const tc_zone *zone)
{
    return zone ? zone->digest : 0;
}

int64_t tc_zone_first_instant(const tc_zone *zone, int64_t wall)
{
    return wall - (zone ? look_up_cached<look_up_first>(zone, wall) : 0);
}

int32_t tc_zone_offset_at(const tc_zone *zone, int64_t instant)
{
    return zone ? look_up_cached<look_up_instant>(zone, instant) : 0;
}

int32_t tc_zone_offset_of_wall(const tc_zone *zone, int64_t wall)
{
    return zone ? look_up_cached<look_up_wall>(zone, wall) : 0;
}
