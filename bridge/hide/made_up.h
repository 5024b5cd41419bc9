/*
 * The git folder that a guest sees in place of one that it could not use: one with reftable, whose
 * files hold the reflogs, or one that a .git file points to. It is a plain repository in the files
 * format. HEAD, packed-refs and config are written in memory; the objects and the index are the
 * host's own files, handed out one at a time so that no descriptor leads anywhere else.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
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

/* As git_dir_shows(), for a made-up folder. */
bool made_up_shows(const char *const *names, size_t count, bool is_dir);

/* Answers with the caller's own rights, and may run git. */
struct made_up_file made_up_open(const struct made_up_question *question);
