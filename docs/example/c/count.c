/* Prints the number of words on standard input. */
#include <stdio.h>

#include "buffer.h"
#include "words.h"

int main(void)
{
    char line[buffer_size()];
    int count = 0;
    while (fgets(line, buffer_size(), stdin))
        count += words_count(line);
    printf("%d\n", count);
    return 0;
}
