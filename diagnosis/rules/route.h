/* How an action got out of its forest, and the setting that would keep it in. */
#pragma once

#include "diagnosis/rules/evidence.h"

/* For Finding.via. Empty if nothing shows how. */
const char *route_describe(Evidence *evidence, const Observation *observation);

/* What keeps the observation's program from resolving links, such as "PYTHONSAFEPATH=1"; or NULL.
 */
const char *route_setting(Evidence *evidence, const Observation *observation);

/* Whether an input's link was resolved into the very folder that the observation lists. */
bool route_leads_into(Evidence *evidence, const Observation *observation);
