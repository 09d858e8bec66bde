#pragma once

#include "diagnosis/knowledge/mentions.h" // IWYU pragma: export
