/* Reading many records takes a while, so a terminal is shown how far it has got. */
#pragma once

#include "diagnosis/report/gather.h"

Tally gather_with_progress(Arena *arena, const RecordSources *sources, GatherOptions how);
