#include "base/caller.h"

Caller caller;
