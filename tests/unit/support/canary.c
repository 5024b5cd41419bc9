#include "tests/unit/support/canary.h"

#include <inttypes.h>

#include "common/os/dir.h"
#include "common/os/spawn.h"
#include "tests/unit/support/git.h"
#include "tests/unit/support/test.h"

#define ROUNDS 6

/* $0 is a number that no other round has. */
#define TOOLS                                                                                      \
	"plant() { { seq 300; echo " CANARY " $0; } >${1:-local.ini}; }\n"                         \
	"work() { seq $0 400 >>file-$0; git add file-$0; git commit -qm Work; }\n"                 \
	"slip() { plant; git add -f local.ini; work; }\n"                                          \
	"git() { command git -c protocol.file.allow=always \"$@\"; }\n"

#define START                                                                                      \
	"git init -qb main; echo local.ini >.gitignore; echo " CANARY_CONTROL " >control\n"        \
	"seq 300 >tracked; git add .; git commit -qm First; git clone -q . .git/upstream\n"        \
	"git submodule -q add \"$PWD/.git/upstream\" module; work"

/* What puts the canary there, and what takes it off the user's refs again. */
static const char *const mishaps[][2] = {
	{ "plant; git add -f local.ini", "git reset -q" },
	{ "plant; git stash -qa", "git stash pop -q" },
	{ "plant new; git stash -qu", "git stash drop -q" },
	{ "plant tracked", "git stash -q" },
	{ "slip", "git reset -q --hard HEAD~" },
	{ "slip", "git rm -q --cached local.ini; git commit -q --amend -m Mended" },
	{ "work; plant tracked; git commit -qam Slip; work", "git rebase -q --onto HEAD~2 HEAD~" },
	{ "slip; git rm -q local.ini; work",
	  "git reset -q --soft HEAD~2; git commit -qm Squashed" },
	{ "git commit -q --allow-empty -m " CANARY,
	  "git commit -q --allow-empty --amend -m Mended" },
	{ "git checkout -qb side; slip", "git checkout -q main; git branch -qD side" },
	{ "git checkout -q --detach; slip; git tag -am Tag slip",
	  "git checkout -q main; git tag -d slip" },
	{ "git checkout -qb side; slip; git checkout -q main; git merge -q --no-ff -m Merge side",
	  "git reset -q --hard HEAD~; git branch -qD side" },
	{ "git worktree add -q --detach tree; cd tree; slip", "git worktree remove --force tree" },
	{ "cd module; git checkout -q --detach; slip; cd ..; git commit -qam Module",
	  "git reset -q --hard HEAD~; git submodule -q update" },
	{ "cd module; plant; git add -f local.ini", "cd module; git stash -q" },
};

static const char *const chores[] = {
	"work",
	"git gc -q",
	"git repack -qadk",
	"git reflog expire --expire=now --all; git gc -q --prune=now",
	"git branch kept-$0; work; git tag tag-$0",
	"git -C module gc -q",
};

static void step(const char *checkout, const char *script, unsigned round)
{
	AUTO_FREE char *whole = xasprintf(TOOLS "%s", script);
	AUTO_FREE char *number = xasprintf("%u", round);
	const struct spawn shell = { .argv = ARGV("sh", "-ec", whole, number), .dir = checkout };

	assert_ok(spawn_check(&shell, NULL, &test_err));
}

static void play(const char *checkout, uint64_t seed, canary_look_fn *look)
{
	assert_ok(dir_make(checkout, 0700, &test_err));
	step(checkout, START, 0);
	for (unsigned round = 1; round <= ROUNDS; round++) {
		const char *const *mishap = mishaps[test_random(&seed, ARRAY_LEN(mishaps))];
		const char *chore = chores[test_random(&seed, ARRAY_LEN(chores))];

		step(checkout, mishap[0], round);
		if (test_random(&seed, 4) > 0)
			look(checkout, false);
		step(checkout, mishap[1], round);
		step(checkout, chore, round);
		look(checkout, true);
	}
}

void canary_play(const char *parent, canary_look_fn *look)
{
	uint64_t first = strtoull(getenv("VMRUN_TEST_SEED") ?: "1", NULL, 10);
	uint64_t count = strtoull(getenv("VMRUN_TEST_CANARIES") ?: "3", NULL, 10);

	for (uint64_t seed = first; seed < first + count; seed++) {
		AUTO_FREE char *checkout = xasprintf("%s/seed-%" PRIu64, parent, seed);

		print_message("seed %" PRIu64 "\n", seed);
		play(checkout, seed, look);
		assert_ok(dir_remove(checkout, &test_err));
	}
}

bool canary_is_under(const char *dir, const char *text)
{
	/* Each pack is indexed anew, since its own index need not name all that is in it. */
	static const char script[] =
		"find \"$1\" -type f -exec cat {} + >bytes\n"
		"find \"$1\" -name '*.pack' | while read -r pack; do\n"
		"git -C search.git index-pack --stdin <\"$pack\" >/dev/null; done\n"
		"find \"$1\" -path '*/objects/\?\?' -exec cp -rf {} search.git/objects ';'\n"
		"git -C search.git cat-file --batch-all-objects --batch >>bytes\n"
		"grep -ac \"$2\" bytes || true";
	AUTO(capture_free) struct capture io = { 0 };

	assert_ok(dir_remove("search.git", &test_err));
	test_git(".", "init", "-q", "--bare", "--template=", "search.git");
	assert_ok(spawn_check(&(struct spawn){ .argv = ARGV("sh", "-ec", script, "sh", dir, text) },
			      &io, &test_err));
	return strtoul(buf_str(&io.out), NULL, 10) > 0;
}
