/* Writes a CSV file of made-up sensor readings, for the demo and the benchmarks.
 * The same arguments give the same bytes on every machine. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define START_MS INT64_C(1767225600000) /* 2026-01-01 */
#define TICK_MS 250
#define PULL_TO_MEAN 16384
#define SPIKE_EVERY 16384
#define EXTRA_COLUMNS 46

static const char usage[] = "usage: tercet-sensors ROWS DEVICES [SHAPE] > sensors.csv\n"
                            "Each device reports four times a second. SHAPE is one of:\n"
                            "  shuffled  rows in random order\n"
                            "  quoted    every cell in quotes\n"
                            "  wide      50 columns\n"
                            "  digits    temperatures with 17 digits\n"
                            "  epoch     times as milliseconds since 1970\n";

typedef enum {
    PLAIN,
    SHUFFLED,
    QUOTED,
    WIDE,
    DIGITS,
    EPOCH,
    SHAPE_COUNT
} shape;

static const char *const shape_names[] = {"plain", "shuffled", "quoted", "wide", "digits", "epoch"};

typedef struct {
    uint32_t number;
    int32_t millidegrees, pascals;
} reading;

static uint64_t random_state = 1;

static uint32_t random_below(uint32_t bound)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((random_state >> 32) * bound >> 32);
}

static int64_t random_within(uint32_t radius)
{
    return (int64_t)random_below(2 * radius + 1) - radius;
}

/* Wanders around its mean, in millionths, and now and then misreads wildly. */
static int64_t wander(int64_t *drift, uint32_t step)
{
    *drift += random_within(step) - *drift / PULL_TO_MEAN;
    return *drift + (random_below(SPIKE_EVERY) == 0 ? random_within(800 * step) : 0);
}

static void measure(reading *readings, uint32_t rows, uint32_t devices)
{
    for (uint32_t device = 0; device < devices; device++) {
        const int64_t warmth = 20000000 + random_within(8000000);
        const int64_t weight = 1013000000 + random_within(15000000);
        int64_t drifts[2] = {0, 0};
        for (uint64_t row = device; row < rows; row += devices) {
            const int64_t temperature = warmth + wander(&drifts[0], 50000);
            const int64_t pressure = weight + wander(&drifts[1], 80000);
            readings[row] = (reading){(uint32_t)row, (int32_t)(temperature / 1000),
                                      (int32_t)(pressure / 10000)};
        }
    }
}

static void shuffle(reading *readings, uint32_t rows)
{
    for (uint32_t left = rows; left > 1; left--) {
        const uint32_t other = random_below(left);
        const reading last = readings[left - 1];
        readings[left - 1] = readings[other];
        readings[other] = last;
    }
}

static char *put_digits(char *out, int64_t value, int least_digits)
{
    int length = 1;
    for (int64_t rest = value; rest >= 10; rest /= 10)
        length++;
    length = length > least_digits ? length : least_digits;
    for (int i = length; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + length;
}

static char *put_decimal(char *out, int32_t value, int32_t unit, int decimals)
{
    out = put_digits(stpcpy(out, value < 0 ? "-" : ""), abs(value) / unit, 1);
    return put_digits(stpcpy(out, "."), abs(value) % unit, decimals);
}

static char *put_time(char *out, int64_t milliseconds)
{
    const time_t seconds = milliseconds / 1000;
    struct tm calendar;
    gmtime_r(&seconds, &calendar);
    const int fields[] = {calendar.tm_year + 1900, calendar.tm_mon + 1, calendar.tm_mday,
                          calendar.tm_hour,        calendar.tm_min,     calendar.tm_sec};
    for (size_t i = 0; i < 6; i++) {
        out = put_digits(out, fields[i], 2);
        *out++ = "-- ::."[i];
    }
    return put_digits(out, milliseconds % 1000, 3);
}

static void print_reading(reading row, uint32_t devices, shape form)
{
    const char *quote = form == QUOTED ? "\"" : "", *comma = form == QUOTED ? "\",\"" : ",";
    const int64_t time = START_MS + (int64_t)(row.number / devices) * TICK_MS;
    char line[128 + EXTRA_COLUMNS * 8], *out = stpcpy(line, quote);
    out = form == EPOCH ? put_digits(out, time, 1) : put_time(out, time);
    out = put_digits(stpcpy(stpcpy(out, comma), "dev"), row.number % devices, 3);
    out = put_decimal(stpcpy(out, comma), row.millidegrees, 1000, 3);
    for (int i = 0; form == DIGITS && i < 2; i++)
        out = put_digits(out, random_below(1000000), 6);
    out = put_decimal(stpcpy(out, comma), row.pascals, 100, 2);
    for (int i = 0; form == WIDE && i < EXTRA_COLUMNS; i++)
        out = put_decimal(stpcpy(out, comma), (int32_t)random_below(10000), 100, 2);
    out = stpcpy(stpcpy(out, quote), "\n");
    fwrite_unlocked(line, 1, (size_t)(out - line), stdout);
}

static uint32_t parse_count(const char *text)
{
    char *end;
    const uintmax_t count = strtoumax(text, &end, 10);
    return *end == '\0' && count <= INT32_MAX ? (uint32_t)count : 0;
}

int main(int argc, char **argv)
{
    const uint32_t rows = argc > 2 ? parse_count(argv[1]) : 0;
    const uint32_t devices = argc > 2 ? parse_count(argv[2]) : 0;
    shape form = PLAIN;
    while (argc > 3 && form < SHAPE_COUNT && strcmp(argv[3], shape_names[form]) != 0)
        form++;
    if (rows == 0 || devices == 0 || form == SHAPE_COUNT || argc > 4) {
        fputs(usage, stderr);
        return 2;
    }
    reading *readings = calloc(rows, sizeof *readings);
    if (!readings) {
        perror("tercet-sensors");
        return 1;
    }
    measure(readings, rows, devices);
    if (form == SHUFFLED)
        shuffle(readings, rows);

    fputs("time,device,temperature,pressure", stdout);
    for (int i = 1; form == WIDE && i <= EXTRA_COLUMNS; i++)
        printf(",extra%d", i);
    putchar('\n');
    for (uint32_t row = 0; row < rows; row++)
        print_reading(readings[row], devices, form);
    free(readings);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("tercet-sensors");
        return 1;
    }
    return 0;
}
