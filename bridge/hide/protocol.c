#include "bridge/hide/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"

/*
 * A request is a folder's path. If it is about a made-up git folder, a NUL follows, then a byte
 * that is 1 for `reads`, and then the path in that folder.
 */
#define REQUEST_BYTES_MAX (2 * PATH_MAX)

/* An answer is a struct. Each of its descriptors that is open is attached, in order. */
struct answer {
	struct iovec iov;
	struct msghdr header;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(RULE_FILE_COUNT * sizeof(int))];
};

static void answer_init(struct answer *answer, void *body, size_t len)
{
	*answer = (struct answer){ .iov = { body, len } };
	answer->header = (struct msghdr){
		.msg_iov = &answer->iov,
		.msg_iovlen = 1,
		.msg_control = answer->control,
		.msg_controllen = sizeof(answer->control),
	};
}

/* Returns false if no answer came. Otherwise fds covers the attached descriptors. */
static bool exchange(int link, struct iovec request, struct answer *answer, struct cursor *fds)
{
	struct msghdr header = { .msg_iov = &request, .msg_iovlen = 1 };
	struct cmsghdr *rights;

	if (TEMP_FAILURE_RETRY(sendmsg(link, &header, MSG_NOSIGNAL)) < 0 ||
	    TEMP_FAILURE_RETRY(recvmsg(link, &answer->header, MSG_CMSG_CLOEXEC)) !=
		    (ssize_t)answer->iov.iov_len)
		return false;
	rights = CMSG_FIRSTHDR(&answer->header);
	if (rights)
		*fds = cursor_over(CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	return true;
}

void ignores_ask_rule_files(int link, const char *dir, struct rule_files *out)
{
	struct cursor fds = { 0 };
	struct answer answer;

	answer_init(&answer, out, sizeof(*out));
	if (!exchange(link, (struct iovec){ (char *)dir, strlen(dir) }, &answer, &fds)) {
		*out = (struct rule_files)RULE_FILES_INIT;
		out->incomplete = true;
		return;
	}
	for (size_t i = 0; i < RULE_FILE_COUNT; i++) {
		if (out->fds[i] >= 0 && !cursor_copy(&fds, &out->fds[i], sizeof(int))) {
			out->fds[i] = -1;
			out->incomplete = true;
		}
	}
}

struct made_up_file ignores_ask_made_up(int link, const struct made_up_request *request)
{
	AUTO(buf_free) struct buf text = { 0 };
	struct cursor fds = { 0 };
	struct made_up_file file;
	struct answer answer;

	buf_append(&text, request->dir, strlen(request->dir) + 1);
	buf_append(&text, &(char){ request->reads }, 1);
	buf_puts(&text, request->path);
	answer_init(&answer, &file, sizeof(file));
	if (text.len > REQUEST_BYTES_MAX ||
	    !exchange(link, (struct iovec){ text.data, text.len }, &answer, &fds) ||
	    (file.fd >= 0 && !cursor_copy(&fds, &file.fd, sizeof(int))))
		return (struct made_up_file){ .fd = -EIO };
	return file;
}

static ssize_t send_answer(int link, void *body, size_t body_len, const int *fds, size_t count)
{
	struct answer answer;
	struct cmsghdr *rights;
	size_t len = 0;

	answer_init(&answer, body, body_len);
	rights = CMSG_FIRSTHDR(&answer.header);
	for (size_t i = 0; i < count; i++) {
		if (fds[i] >= 0) {
			memcpy(CMSG_DATA(rights) + len, &fds[i], sizeof(int));
			len += sizeof(int);
		}
	}
	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(len);
	answer.header.msg_controllen = len > 0 ? CMSG_SPACE(len) : 0;
	return TEMP_FAILURE_RETRY(sendmsg(link, &answer.header, MSG_NOSIGNAL));
}

void ignores_list_shares(int dir_fd, const char *origins, struct strv *dirs)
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

static bool concerns_a_share(const char *dir, bool may_be_above, const char *origins)
{
	AUTO(strv_free) struct strv shares = { 0 };
	AUTO_FREE char *real = realpath(dir, NULL);

	ignores_list_shares(AT_FDCWD, origins, &shares);
	for (size_t i = 0; real && str_eq(real, dir) && i < shares.len; i++)
		if (path_is_within(dir, shares.items[i]) ||
		    (may_be_above && path_is_within(shares.items[i], dir)))
			return true;
	return false;
}

static ssize_t answer_facts(int link, const char *dir, const char *origins)
{
	AUTO(rule_files_free) struct rule_files files = RULE_FILES_INIT;

	if (concerns_a_share(dir, true, origins))
		rule_files_open(dir, &files);
	else
		files.incomplete = true;
	return send_answer(link, &files, sizeof(files), files.fds, RULE_FILE_COUNT);
}

static ssize_t answer_made_up(int link, const struct made_up_request *request, const char *origins)
{
	struct made_up_file file = concerns_a_share(request->dir, false, origins)
					   ? made_up_git_open(request)
					   : (struct made_up_file){ .fd = -ENOENT };
	AUTO_FD int fd = file.fd;

	return send_answer(link, &file, sizeof(file), &fd, 1);
}

int ignores_answer(int link, const char *origins, struct err *err)
{
	char text[REQUEST_BYTES_MAX + 2] = { 0 }; /* a short request still reads as two strings */
	ssize_t len = TEMP_FAILURE_RETRY(recv(link, text, REQUEST_BYTES_MAX, 0));
	const char *rest = text + strlen(text) + 1;

	if (len > 0 && rest > text + len)
		len = answer_facts(link, text, origins);
	else if (len > 0)
		len = answer_made_up(link, &(struct made_up_request){ text, rest + 1, *rest == 1 },
				     origins);
	if (len < 0 && errno != EPIPE && errno != ECONNRESET)
		return err_sys(err, "cannot talk to the shares worker");
	return len > 0;
}
