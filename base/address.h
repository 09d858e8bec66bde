/* Network addresses, as a trace spells them: "127.0.0.1:80", "[::1]:80". */
#pragma once

#include <stdbool.h>

/* "80" for "127.0.0.1:80". Empty for an abstract name, and for no address. */
const char *address_port(const char *address);

/* This includes "any", since connecting to that reaches the loopback device. */
bool address_is_loopback(const char *address);
