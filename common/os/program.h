/* Finding programs: our own, relative to the running one, and the system's. */
#pragma once

#include "common/base/err.h"

/* The path of a file in vmrun's libexec folder, installed or not. The caller frees it. */
char *program_libexec(const char *name, struct err *err);

/*
 * PATH without its relative entries, through which the current folder could supply a program. If no
 * entry is left, the system's usual folders. The caller frees the result.
 */
char *program_folders(void);

/*
 * The absolute path of a program in PATH or in an sbin folder, which the caller frees. If there is
 * none, returns NULL with an error that says how to install package, which is Debian's name for it.
 */
char *program_find(const char *name, const char *package, struct err *err);

struct program_need {
	const char *name;
	const char *package;
};

/*
 * Fails with the names of all missing programs, and a command that installs them. needs ends with a
 * NULL name.
 */
int program_check_all(const struct program_need *needs, struct err *err);
