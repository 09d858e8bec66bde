/* Bazel holds each byte of a string as one Latin-1 character, and logs "ï" as "Ã¯". */
#pragma once

/*
 * Gives every string in a decoded message its bytes back, if they are then UTF-8. Any other is
 * left alone, since it may come from a Bazel that logs proper text. Takes NULL; returns `message`.
 */
void *latin1_restore(void *message);
