#include "audit/job/job.h"
