/* Network addresses, as a trace spells them: "127.0.0.1:80", "[::1]:80". */
#pragma once

#include <stdbool.h>

/* This includes "any", since connecting to that reaches the loopback device. */
bool address_is_loopback(const char *address);
