#include "base/address.h"

#include "base/string_list.h"

bool address_is_loopback(const char *address)
{
    FOR_EACH (const char *host, STRINGS("127.", "[::1]", "[::ffff:127.", "0.0.0.0:", "[::]"))
        if (string_after(address, host))
            return true;
    return false;
}

const char *address_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon && *address != '@' ? colon + 1 : "";
}
