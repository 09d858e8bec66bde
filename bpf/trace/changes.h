/* What a call does to the names that later calls look up. */
#pragma once

#include "bpf/trace/resolver.h"

/* Changes the resolver's tree as the call changed the files, or is about to. */
void changes_apply(Resolver *resolver, const Call *call, const Target targets[2]);
