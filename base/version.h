/* The release, as --version prints it and every Record stores it. */
#pragma once

#define SPINNEY_VERSION "1.3.0"
