/* The rule for the commands of repository rules and module extensions. */
#pragma once

#include "diagnosis/rules/rule.h"

/* unwatched-read. It does nothing for the Record of an action. */
Review review_unwatched_reads;
