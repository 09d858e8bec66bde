/* Its functions are declared in protocol.h. */
#pragma once

#include "bpf/service/protocol.h"
