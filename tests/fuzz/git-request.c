/*
 * What a push asks for. The input is pkt-lines, as our hook gets them; after a flush, or what is no
 * packet, it goes on in plain lines. A name that passes must be one that libgit2 takes too.
 */
#include <git2.h>

#include "bridge/git/push.h"
#include "bridge/git/ref_names.h"
#include "common/wire/pktline.h"
#include "tests/fuzz/fuzz.h"

#define OLD "0000000000000000000000000000000000000000 "
#define NEW "0123456789abcdef0123456789abcdef01234567 "

/* Pairs of names take most of the time, and many say no more than a few. */
#define COMPARED_MAX 8

static void add(struct push *push, struct cursor line)
{
	struct err err;

	if (push_add(push, line, &err) < 0)
		require(fuzz_is_printable(err.text, "\n"));
}

static void read_updates(struct cursor input, struct push *push)
{
	struct pktline packet;
	struct err err;

	while (pktline_parse(&input, &packet, &err) > 0 && !packet.is_flush)
		add(push, packet.text);
	while (input.left > 0)
		add(push, fuzz_until(&input, '\n'));
}

static void check_name(const char *ref)
{
	const char *branch = str_after(ref, BRANCH_PREFIX);
	struct err err;
	int is_valid = 0;

	require(branch && branch[0] != '-' && strlen(branch) <= BRANCH_NAME_MAX);
	require(fuzz_is_printable(ref, ""));
	require(git_reference_name_is_valid(&is_valid, ref) == 0 && is_valid);
	if (branch_check_unreserved(branch, &err) == 0)
		require(strcasecmp(branch, "latest") != 0 && strncasecmp(branch, "saved/", 6) != 0);
}

static void check_pair(const char *a, const char *b)
{
	const char *rest = str_after(a, b);
	struct err err;
	int status = branch_check_distinct(a, b, &err);

	require(status == branch_check_distinct(b, a, &err));
	if (status == 0 && !str_eq(a, b))
		require(strcasecmp(a, b) != 0 && !(rest && *rest == '/'));
}

/* The inbox must understand just what the hook did. */
static void check_round_trip(const struct push *push)
{
	AUTO(push_free) struct push copy = { 0 };
	AUTO(msg_free) struct msg sent = { 0 };
	AUTO(msg_free) struct msg again = { 0 };
	struct err err;

	push_encode(push, &sent);
	require(push_decode(&sent, &copy, &err) == 0 && copy.len == push->len);
	push_encode(&copy, &again);
	require(fuzz_same(&sent.body, &again.body));
}

/* The verdict quotes the guest's name, and must stay one packet. */
static void check_report(const char *ref)
{
	AUTO(buf_free) struct buf wire = { 0 };
	struct pktline packet;
	struct cursor in;
	struct err err;

	pktline_append(&wire, ref);
	in = cursor_over(wire.data, wire.len);
	require(pktline_parse(&in, &packet, &err) == 1 && in.left == 0);
	require(packet.text.left == strlen(ref));
}

void fuzz_one(struct cursor input)
{
	static bool is_ready;
	AUTO(push_free) struct push push = { 0 };

	if (!is_ready)
		is_ready = git_libgit2_init() != 0;
	read_updates(input, &push);
	for (size_t i = 0; i < push.len; i++) {
		push.items[i].fast_forward = i % 2;
		check_name(push.items[i].ref);
		check_report(push.items[i].ref);
	}
	for (size_t i = 0; i < MIN(push.len, COMPARED_MAX); i++)
		for (size_t j = 0; j <= i; j++)
			check_pair(str_after(push.items[i].ref, BRANCH_PREFIX),
				   str_after(push.items[j].ref, BRANCH_PREFIX));
	check_round_trip(&push);
}

void fuzz_make_seeds(void)
{
	AUTO(buf_free) struct buf seed = { 0 };

	pktline_append(&seed, OLD NEW "refs/heads/work");
	pktline_append(&seed, NEW OLD "refs/heads/Work/a.lock");
	buf_puts(&seed, PKTLINE_FLUSH);
	fuzz_seed(seed.data, seed.len);
	FUZZ_SEED(OLD NEW "refs/heads/top/é\n" OLD NEW "refs/heads/тор/分\n");
	FUZZ_SEED(OLD NEW "refs/heads/a\n" OLD NEW "refs/heads/a/β\n" OLD NEW "refs/heads/saved/1");
}
