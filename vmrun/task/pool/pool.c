#include "vmrun/task/pool/pool.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/text/say.h"
#include "vmrun/state/link/health.h"

struct member {
	bool answers;
	bool is_chosen;
	int64_t room_bytes; /* below zero once more is promised than is free */
};

/* Returns whether any machine answered. */
static bool read_members(const struct survey *survey, struct member *members)
{
	struct health health;
	bool any = false;
	struct err err;

	for (size_t i = 0; i < survey->len; i++) {
		members[i].answers = health_read(survey, i, &health, &err) == 0;
		members[i].room_bytes =
			(int64_t)health.free_memory_bytes - (int64_t)health.promised_memory_bytes;
		if (!members[i].answers)
			say("warning: %.*s", (int)strcspn(err.text, "\n"), err.text);
		any |= members[i].answers;
	}
	return any;
}

static size_t find_roomiest(const struct member *members, size_t len)
{
	size_t best = 0;

	for (size_t i = 1; i < len; i++)
		if (members[i].answers &&
		    (!members[best].answers || members[i].room_bytes > members[best].room_bytes))
			best = i;
	return best;
}

static int spread(const struct places *places, const struct machine *pool, uint64_t memory_bytes,
		  size_t count, struct strv *out, struct err *err)
{
	AUTO_FREE struct member *members = xcalloc(pool->ssh.len, sizeof(*members));
	AUTO(survey_free) struct survey survey = { 0 };
	AUTO(strv_free) struct strv unused = { 0 };

	survey_ask(places, &pool->ssh, NULL, LINK_UNATTENDED, &survey);
	if (!read_members(&survey, members)) {
		err_set(err, "no machine of '%s' answers", pool->name);
		return err_hint(err, "If ssh must ask you something, name one: --on %s",
				pool->ssh.items[0]);
	}
	for (size_t i = 0; i < count; i++) {
		size_t best = find_roomiest(members, pool->ssh.len);

		members[best].room_bytes -= (int64_t)memory_bytes;
		members[best].is_chosen = true;
		strv_push(out, pool->ssh.items[best]);
	}
	for (size_t i = 0; i < pool->ssh.len; i++)
		if (!members[i].is_chosen)
			strv_push(&unused, pool->ssh.items[i]);
	link_release_all(places, &unused);
	return 0;
}

int pool_place(const struct places *places, const struct machines *machines, const char *name,
	       uint64_t memory_bytes, size_t count, struct strv *out, struct err *err)
{
	const struct machine *machine = machines_find(machines, name);

	if (machine && machine->ssh.len > 1)
		return spread(places, machine, memory_bytes, count, out, err);
	for (size_t i = 0; i < count; i++)
		strv_push(out, machine ? machine->ssh.items[0] : name);
	return machine ? 0 : ssh_check_destination(name, err);
}
