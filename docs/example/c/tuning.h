#pragma once

#define BUFFER_SIZE 65536
