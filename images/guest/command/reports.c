#include "images/guest/command/reports.h"

#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/text/units.h"
#include "common/wire/guest.h"

#define COST_MAX_USD 1e9
#define MICRO_PER_UNIT 1e6

static bool is_among(const char *word, const char *const *words)
{
	while (*words && !str_eq(word, *words))
		words++;
	return *words;
}

static int add_cost(struct msg *report, const char *value, struct err *err)
{
	char *end;
	double dollars = strtod(value, &end);

	if (end == value || *end || !(dollars >= 0 && dollars <= COST_MAX_USD))
		return err_set(err, "expected dollars, such as 0.25");
	msg_add_u64(report, "cost_micro_usd", (uint64_t)(dollars * MICRO_PER_UNIT + 0.5));
	return 0;
}

static int add_field(struct msg *report, const char *key, const char *value, struct err *err)
{
	AUTO_FREE char *cut = xstrndup(value, strnlen(value, REPORT_WORDS_MAX));
	uint64_t count;

	if (str_eq(key, "cost_usd"))
		return add_cost(report, value, err);
	if (str_eq(key, "state")) {
		if (!is_among(value, ARGV("working", "waiting", "asking", "done", "failed")))
			return err_set(err, "expected working, waiting, asking, done or failed");
	} else if (is_among(key, ARGV("input_tokens", "cached_tokens", "output_tokens"))) {
		if (!units_parse_u64(value, &count))
			return err_set(err, "expected a whole number");
	} else if (!str_eq(key, "words")) {
		err_set(err, "unknown key");
		return err_hint(err, "The keys are state, words, input_tokens, cached_tokens, "
				     "output_tokens and cost_usd.");
	}
	msg_add(report, key, cut);
	return 0;
}

int reports_parse(const char *const *arguments, struct msg *report, struct err *err)
{
	if (!*arguments)
		return err_set(err, "expected KEY=VALUE, such as state=waiting");
	for (; *arguments; arguments++) {
		size_t key_len = strcspn(*arguments, "=");
		AUTO_FREE char *key = xstrndup(*arguments, key_len);
		const char *rest = *arguments + key_len;

		if (!*rest)
			return err_set(err, "%s: expected KEY=VALUE, such as state=waiting", key);
		if (add_field(report, key, rest + 1, err) < 0)
			return err_wrap(err, "%s", key);
	}
	return 0;
}

static struct sockaddr_un address_of(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	return address;
}

int reports_send(const char *path, const struct msg *report, struct err *err)
{
	AUTO_FD int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	const struct sockaddr_un to = address_of(path);

	if (sock >= 0 && sendto(sock, report->body.data, report->body.len, 0,
				(const struct sockaddr *)&to, sizeof(to)) >= 0)
		return 0;
	return errno == ENOENT || errno == ECONNREFUSED ? 0 : err_sys(err, "cannot report");
}

int reports_listen(const char *path, struct err *err)
{
	AUTO_FD int sock = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const struct sockaddr_un at = address_of(path);

	unlink(path);
	if (sock < 0 || bind(sock, (const struct sockaddr *)&at, sizeof(at)) < 0 ||
	    chmod(path, 0666) < 0)
		return err_sys(err, "cannot listen on %s", path);
	return take_fd(&sock);
}

bool reports_receive(int sock, struct buf *out)
{
	static char body[REPORT_BYTES_MAX];
	ssize_t len = sock < 0 ? -1 : recv(sock, body, sizeof(body), 0);

	if (len >= 0)
		msg_encode(out, SESSION_REPORT, body, len);
	return len >= 0;
}
