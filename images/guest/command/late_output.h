/* Keeps a command's background jobs from dying of SIGPIPE, or of a closed terminal, after it. */
#pragma once

/*
 * Leaves a process that reads and drops what comes from out and errors, for as long as anything can
 * write to them. Either may be -1. Starts none if nothing can.
 */
void late_output_discard(int out, int errors);
