#include "base/address.h"

#include "base/scope.h"
#include "base/string_list.h"

bool address_is_loopback(const char *address)
{
    static const char *const hosts[] = {"127.", "[::1]", "[::ffff:127.", "0.0.0.0:", "[::]"};
    FOR_EACH_IN (const char *host, hosts, COUNT_OF(hosts))
        if (string_after(address, host))
            return true;
    return false;
}

const char *address_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon && *address != '@' ? colon + 1 : "";
}
