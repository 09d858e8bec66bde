/* Failures that come from one of the ways in which Spinney differs from linux-sandbox. */
#pragma once

#include "diagnosis/rules/rule.h"

Review review_sandbox_differences;
