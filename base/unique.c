#include "base/unique.h"

#include <inttypes.h>
#include <sys/random.h>

#include "base/clock.h"

const char *unique_name(Arena *arena)
{
    uint64_t bits;
    /* Early in a boot the kernel may have no randomness yet. */
    if (getrandom(&bits, sizeof(bits), GRND_NONBLOCK) != sizeof(bits))
        bits = (uint64_t)clock_wall_micros() * 0x9e3779b97f4a7c15u + getpid();
    return arena_printf(arena, "%016" PRIx64, bits);
}
