/*
 * What a disk would hold after a power cut, by the least that POSIX promises. Syncing a file keeps
 * its content but not its name. Syncing a folder keeps its names but nothing that they lead to.
 * Any failure ends the program.
 */
#pragma once

/* Takes what path leads to as synced. path may be a link in /proc, to a file with no name. */
void medium_sync(const char *path);
/* The same, and all that is under it. */
void medium_sync_all(const char *path);

/*
 * Replaces the folder at path with what was synced. Each change that was not, to a name or to a
 * file's content, survives by a chance of luck_percent, drawn from random(). A file may be torn.
 */
void medium_cut_power(const char *path, int luck_percent);
