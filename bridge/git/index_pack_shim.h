/*
 * Stands between receive-pack and the index-pack that it starts, so that a pack past a limit is
 * refused before git spends time, memory or disk on it. No hook runs that early. But receive-pack
 * looks for "git" in GIT_EXEC_PATH first, and there it finds this program.
 */
#pragma once

#define GATE_GIT_DIR "/programs" /* holds the real one, inside the sandbox */

/* Runs the real git with these arguments, metering any pack. Returns the exit status. */
int gate_run(char **argv);
