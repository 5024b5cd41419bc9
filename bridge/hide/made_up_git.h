/*
 * The git folder that a guest sees in place of each real one, and of a .git file that points to
 * one. It is a plain repository in the files format, with only the user's refs and what they reach.
 * HEAD, packed-refs and config are written in memory, and the objects are packed anew. The index
 * and a few more are the host's own files. No descriptor that is handed out leads anywhere else.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How long the refs are remembered. As for the judge's rules, a change shows within two seconds. */
#define MADE_UP_MEMORY_MS 750

/* The device of what exists only in memory. No file system has this number. */
#define MADE_UP_DEVICE UINT64_MAX

struct made_up_question {
	const char *dir;  /* as git_place_find() takes it */
	const char *path; /* from the top of the made-up folder; "" for the top itself */
	bool reads;       /* otherwise a file in memory need have only its size */
};

struct made_up_file {
	int fd; /* or a negative errno. A folder's holds its names, each ended by a NUL */
	bool is_dir;
	uint64_t inode; /* 0 for a file of the host's. Changes when a file's content does */
};

/* Whether a made-up folder can have something at this path. No I/O. */
bool made_up_shows(const char *path, bool is_dir);

/* Whether what it has there is a part of what the host has, with the private rest left out. */
bool made_up_is_scrubbed(const char *path);

/* Answers with the caller's own rights, and may run git. */
struct made_up_file made_up_open(const struct made_up_question *question);
