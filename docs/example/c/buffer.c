#include "buffer.h"

#if __has_include("tuning.h")
#include "tuning.h"
#else
#define BUFFER_SIZE 256
#endif

int buffer_size(void)
{
    return BUFFER_SIZE;
}
