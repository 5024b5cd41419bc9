/*
 * The git folder that a guest sees in place of each real one, and of a .git file that points to
 * one. It is a plain repository in the files format, with only the user's refs and what they reach.
 * HEAD, packed-refs and config are written in memory, and the objects are packed anew. The index
 * and a few more are the host's own files. No descriptor that is handed out leads anywhere else.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* How long the refs are cached. As with hiding rules, a change shows within two seconds. */
#define MADE_UP_CACHE_MS 750

/* The device number of the files that exist only in memory. No file system has it. */
#define MADE_UP_DEVICE UINT64_MAX

struct made_up_request {
	const char *dir;  /* as git_dirs_find() takes it */
	const char *path; /* from the top of the made-up folder; "" for the top itself */
	bool reads;       /* false if only its size is needed */
};

struct made_up_file {
	int fd; /* or -errno. For a folder, a file of NUL-terminated names */
	bool is_dir;
	uint64_t inode; /* 0 for a file of the host's. Changes when a file's content does */
};

/* Whether a made-up folder can have something at this path. No I/O. */
bool made_up_git_has(const char *path, bool is_dir);

/* Whether the made-up entry at this path is the host's with the private parts left out. */
bool made_up_git_is_scrubbed(const char *path);

/* Makes the next call read each repository again. */
void made_up_git_forget(void);

/* Opens the entry, with the caller's own rights. May run git. */
struct made_up_file made_up_git_open(const struct made_up_request *request);
