/* How an action got out of its forest, and what would keep it in. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* For Finding.via. Empty if nothing shows how. */
const char *route_describe(Evidence *evidence, const Observation *observation);
