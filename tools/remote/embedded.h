/*
 * The program for remote workers, as bytes within Spinney's own, so that it goes wherever Spinney
 * is installed, checked in or downloaded. It is empty in a build that has no static libraries.
 */
#pragma once

extern const char remote_program[], remote_program_end[];
