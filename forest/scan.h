#include "forest/inputs.h"
