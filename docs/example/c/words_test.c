#include "words.h"

int main(void)
{
    return words_count("") == 0 && words_count(" spin a\tyarn ") == 3 ? 0 : 1;
}
