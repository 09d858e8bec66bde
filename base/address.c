#include "base/address.h"

#include "base/scope.h"
#include "base/string_list.h"

bool address_is_loopback(const char *address)
{
    static const char *const hosts[] = {"127.", "[::1]", "[::ffff:127.", "0.0.0.0:", "[::]"};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (string_after(address, hosts[i]))
            return true;
    return false;
}

const char *address_port(const char *address)
{
    const char *colon = strrchr(address, ':');
    return colon && *address != '@' ? colon + 1 : "";
}
