#include "c/buffer.h"

#if __has_include("c/tuning.h")
#include "c/tuning.h"
#else
#define BUFFER_SIZE 256
#endif

int buffer_size(void)
{
    return BUFFER_SIZE;
}
