#include "words.h"

#include <ctype.h>

int words_count(const char *text)
{
    int count = 0;
    for (const char *at = text; *at; at++)
        if (!isspace((unsigned char)*at) && (at == text || isspace((unsigned char)at[-1])))
            count++;
    return count;
}
