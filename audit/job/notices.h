#include "audit/job/request.h"
