#include "bridge/shares/handles.h"

#include <sys/resource.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/limits/limits.h"

static size_t fd_budget(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur <= HANDLES_FDS_RESERVED)
		return 1;
	return MIN(limit.rlim_cur - HANDLES_FDS_RESERVED, HANDLES_FDS_MAX);
}

void handles_init(struct handles *handles, const struct host_files *files, struct nodes *nodes)
{
	*handles = (struct handles){ .files = files, .nodes = nodes, .fd_max = fd_budget() };
	TAILQ_INIT(&handles->with_fd);
}

static void drop_fd(struct handles *handles, struct node *node)
{
	if (node->fd < 0)
		return;
	close_fd(&node->fd);
	TAILQ_REMOVE(&handles->with_fd, node, fd_link);
	handles->fd_count--;
}

void handles_clear(struct handles *handles)
{
	while (!TAILQ_EMPTY(&handles->with_fd))
		drop_fd(handles, TAILQ_FIRST(&handles->with_fd));
	handles->count = 0;
}

/* Picks a descriptor to close. A deleted file cannot be opened again, so those go last. */
static struct node *least_needed(struct handles *handles)
{
	struct node *node;
	struct statx st;

	TAILQ_FOREACH(node, &handles->with_fd, fd_link)
		if (statx_fd(node->fd, &st) < 0 || st.stx_nlink > 0)
			return node;
	return TAILQ_FIRST(&handles->with_fd);
}

static int reopen(struct handles *handles, struct node *node, struct statx *st)
{
	AUTO_FD int fd = host_files_open(handles->files, node, st);

	if (fd < 0)
		return fd;
	node->key_free_write = 0;
	if (!node_is_dir(node) && host_files_readable_size(handles->files, node, fd) < 0)
		return -EACCES;
	drop_fd(handles, node);
	if (handles->fd_count == handles->fd_max)
		drop_fd(handles, least_needed(handles));
	node->fd = take_fd(&fd);
	TAILQ_INSERT_TAIL(&handles->with_fd, node, fd_link);
	handles->fd_count++;
	return node->fd;
}

int handles_open(struct handles *handles, struct node *node, struct statx *st)
{
	int fd;

	if (handles->count >= limit_get(LIMIT_OPEN_FILES)) {
		limit_report(LIMIT_OPEN_FILES);
		return -ENFILE;
	}
	/* Even if it has a descriptor: a new open must not get a file that was replaced. */
	fd = reopen(handles, node, st);
	if (fd < 0)
		return fd;
	handles->count++;
	node->handles++;
	nodes_hold(handles->nodes, node);
	return 0;
}

int handles_close(struct handles *handles, struct node *node)
{
	if (node->handles == 0)
		return -EBADF;
	handles->count--;
	if (--node->handles == 0)
		drop_fd(handles, node);
	nodes_release(handles->nodes, node);
	return 0;
}

int handles_fd(struct handles *handles, struct node *node)
{
	struct statx st;

	if (node->handles == 0)
		return -EBADF;
	if (node->fd < 0)
		return reopen(handles, node, &st);
	if (!host_files_still_readable(handles->files, node, node->fd)) {
		drop_fd(handles, node);
		return -ESTALE;
	}
	TAILQ_REMOVE(&handles->with_fd, node, fd_link);
	TAILQ_INSERT_TAIL(&handles->with_fd, node, fd_link);
	return node->fd;
}
