/* What a call means for the Trace and for later lookups. Both tracers come through here. */
#pragma once

#include "bpf/trace/interpreter.h"

/* Adds the accesses of a call whose operands have been resolved and whose error is known. */
void accesses_add(Builder *builder, const Call *call, const Target targets[2]);

/* The same for an exec. A missing interpreter gets the error, and not the program. */
void accesses_add_exec(Builder *builder, const Call *call, const Target *program,
                       const Interpreters *interpreters);

/* Changes the resolver's tree as the call changed the files, or is about to. */
void accesses_apply_changes(Resolver *resolver, const Call *call, const Target targets[2]);
