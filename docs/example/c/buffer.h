#pragma once

/* The longest line that is read in one piece. */
int buffer_size(void);
