#pragma once

#include "diagnosis/fixes/fixes.h"
