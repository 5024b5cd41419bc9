/* Clean-up at the end of a scope. Never mix these with goto. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* AUTO(buf_free) struct buf text = { 0 }; calls buf_free(&text). */
#define AUTO(release) __attribute__((cleanup(release)))
#define AUTO_FD AUTO(close_fd)
#define AUTO_FREE AUTO(free_ptr)
#define AUTO_DIR AUTO(close_dir)

/* For a library's handles: DEFINE_AUTO(git_tree, git_tree_free) gives AUTO(git_tree_free_ptr). */
/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define DEFINE_AUTO(type, release)                                                                 \
	__attribute__((unused)) static inline void release##_ptr(type **handle)                    \
	{                                                                                          \
		if (*handle)                                                                       \
			release(*handle);                                                          \
	}
/* NOLINTEND(bugprone-macro-parentheses) */

/* Closes *fd if it is open and sets it to -1. Keeps errno. */
static inline void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline void free_ptr(void *ptr)
{
	free(*(void **)ptr);
}

static inline void close_dir(DIR **dir)
{
	if (*dir)
		closedir(*dir);
}

/* take_fd() and take_ptr() pass ownership on, leaving nothing for the clean-up to do. */
static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

#define take_ptr(ptr)                                                                              \
	({                                                                                         \
		__typeof__(*(ptr)) taken_ = *(ptr);                                                \
		*(ptr) = NULL;                                                                     \
		taken_;                                                                            \
	})
