#include "bridge/hide/link.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"

/* A struct facts, and beside it the descriptors of those files that are not -1, in order. */
struct answer {
	struct iovec iov;
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(FACT_FILE_COUNT * sizeof(int))];
};

static void answer_init(struct answer *answer, struct facts *facts)
{
	*answer = (struct answer){ .iov = { facts, sizeof(*facts) } };
	answer->header = (struct msghdr){
		.msg_iov = &answer->iov,
		.msg_iovlen = 1,
		.msg_control = answer->control,
		.msg_controllen = sizeof(answer->control),
	};
}

void link_ask(int link, const char *dir, struct facts *out)
{
	struct iovec path = { (char *)dir, strlen(dir) };
	struct msghdr question = { .msg_iov = &path, .msg_iovlen = 1 };
	struct cursor fds = { 0 };
	struct answer answer;
	struct cmsghdr *rights;

	answer_init(&answer, out);
	if (TEMP_FAILURE_RETRY(sendmsg(link, &question, MSG_NOSIGNAL)) < 0 ||
	    TEMP_FAILURE_RETRY(recvmsg(link, &answer.header, MSG_CMSG_CLOEXEC)) != sizeof(*out)) {
		*out = (struct facts)FACTS_INIT;
		out->incomplete = true;
		return;
	}
	rights = CMSG_FIRSTHDR(&answer.header);
	if (rights)
		fds = cursor_over(CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	for (size_t i = 0; i < FACT_FILE_COUNT; i++) {
		if (out->files[i] >= 0 && !cursor_copy(&fds, &out->files[i], sizeof(int))) {
			out->files[i] = -1;
			out->incomplete = true;
		}
	}
}

static ssize_t send_facts(int link, struct facts *facts)
{
	struct answer answer;
	struct cmsghdr *rights;
	size_t len = 0;

	answer_init(&answer, facts);
	rights = CMSG_FIRSTHDR(&answer.header);
	for (size_t i = 0; i < FACT_FILE_COUNT; i++) {
		if (facts->files[i] >= 0) {
			memcpy(CMSG_DATA(rights) + len, &facts->files[i], sizeof(int));
			len += sizeof(int);
		}
	}
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(len);
	answer.header.msg_controllen = len > 0 ? CMSG_SPACE(len) : 0;
	return TEMP_FAILURE_RETRY(sendmsg(link, &answer.header, MSG_NOSIGNAL));
}

void link_read_origins(int dir_fd, const char *origins, struct strv *dirs)
{
	AUTO_FD int fd = openat(dir_fd, origins, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char batch[PATH_MAX + sizeof(struct dirent64)];
	char target[PATH_MAX];

	for (ssize_t len; (len = getdents64(fd, batch, PATH_MAX)) > 0;) {
		for (ssize_t at = 0; at < len;) {
			const struct dirent64 *entry = (const void *)(batch + at);
			ssize_t target_len = readlinkat(fd, entry->d_name, target, sizeof(target));

			if (target_len > 0)
				strv_push_owned(dirs, xstrndup(target, target_len));
			at += entry->d_reclen;
		}
	}
}

static bool concerns_a_share(const char *dir, const char *origins)
{
	AUTO(strv_free) struct strv shares = { 0 };
	AUTO_FREE char *real = realpath(dir, NULL);

	link_read_origins(AT_FDCWD, origins, &shares);
	for (size_t i = 0; real && str_eq(real, dir) && i < shares.len; i++)
		if (path_is_within(dir, shares.items[i]) || path_is_within(shares.items[i], dir))
			return true;
	return false;
}

int link_answer(int link, const char *origins, struct err *err)
{
	AUTO(facts_free) struct facts facts = FACTS_INIT;
	char dir[PATH_MAX + 1];
	ssize_t len = TEMP_FAILURE_RETRY(recv(link, dir, PATH_MAX, 0));

	if (len > 0) {
		dir[len] = '\0';
		if (concerns_a_share(dir, origins))
			facts_gather(dir, &facts);
		else
			facts.incomplete = true;
		len = send_facts(link, &facts);
	}
	if (len < 0 && errno != EPIPE && errno != ECONNRESET)
		return err_sys(err, "cannot talk to the shares worker");
	return len > 0;
}
