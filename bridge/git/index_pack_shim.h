/*
 * Stands between receive-pack and the `git index-pack` that it starts, so that a pack over a limit
 * is refused before git spends time, memory or disk on it. No hook runs that early. But
 * receive-pack looks for "git" in GIT_EXEC_PATH first, and there it finds this program.
 */
#pragma once

#define REAL_GIT_DIR "/programs" /* has the real git, inside the sandbox */

/* Runs the real git with these arguments, and checks any pack. Returns the exit status. */
int index_pack_shim_run(char **argv);
