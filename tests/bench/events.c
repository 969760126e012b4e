/* Writes a CSV file of made-up located events: one day, around one city, by a million users.
 * The same argument gives the same bytes on every machine. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define MILLION 1000000
#define MS_PER_DAY 86400000

static int random_below(uint32_t bound)
{
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (int)((state >> 32) * bound >> 32);
}

/* In millionths of a degree: at most a degree away, and most often near. */
static int around(int centre)
{
    const int first = random_below(MILLION);
    return centre + first + random_below(MILLION) - MILLION;
}

int main(int argc, char **argv)
{
    const long long rows = argc == 2 ? strtoll(argv[1], NULL, 10) : 0;
    if (rows <= 0 || rows > INT64_MAX / MS_PER_DAY) {
        fputs("usage: bench-events ROWS > events.csv\n", stderr);
        return 2;
    }
    puts("time,lon,lat,user_id,value");
    for (long long row = 0; row < rows; row++) {
        const int ms = (int)(row * MS_PER_DAY / rows);
        const int west = around(74000000), north = around(40700000);
        const int user = random_below(MILLION), cents = random_below(10001);
        printf("2026-01-01 %02d:%02d:%02d.%03d,-%d.%06d,%d.%06d,%d,%d.%02d\n", ms / 3600000,
               ms / 60000 % 60, ms / 1000 % 60, ms % 1000, west / MILLION, west % MILLION,
               north / MILLION, north % MILLION, user, cents / 100, cents % 100);
    }
    return fflush(stdout) != 0 || ferror(stdout);
}
