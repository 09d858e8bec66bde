#include "bpf/syscall_rows.h"
