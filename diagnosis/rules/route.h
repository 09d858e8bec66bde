/* How an action got out of its forest, and what would keep it in. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* For Finding.via. Empty if nothing shows how. */
const char *route_describe(Evidence *evidence, const Observation *observation);

/* The reading of an input's link that led into the very folder of a listing; or NULL. */
const Observation *route_link_into(Evidence *evidence, const Observation *listing);
