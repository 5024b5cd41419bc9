/*
 * The one place that decides whether a name in a share is hidden. Rules are read when a folder is
 * first entered, and all are forgotten together: soon, or sooner if they grow large.
 */
#pragma once

#include "bridge/hide/policy.h"

/* With the second for which a guest believes a name, a new rule holds within two. */
#define JUDGE_MEMORY_MS 750
#define JUDGE_MEMORY_BYTES (128 << 20)
#define JUDGE_RULE_FILE_BYTES_MAX (1 << 20)

enum hide_reason {
	HIDE_NOT,
	HIDE_PRIVATE,    /* vmrun's own */
	HIDE_KERNEL,     /* procfs or sysfs */
	HIDE_GLOB,       /* by the user's word */
	HIDE_GIT_FILE,   /* in a git folder, and not known to be harmless */
	HIDE_SECRET,     /* by its name. From here on, a glob can unhide it */
	HIDE_FILTERED,   /* git commits it in another form */
	HIDE_LOCAL,      /* git was told to overlook its edits */
	HIDE_KEY,        /* by its content: see judge_doubts_content() */
	HIDE_IGNORED,    /* by git */
	HIDE_UNREADABLE, /* the rules for it cannot be read */
};

struct verdict {
	enum hide_reason reason;
	const char *rule; /* the pattern that decided, if one did */
	bool ajar;        /* a folder that shows all the same, for the sake of something in it */
	bool made_up;     /* the guest gets what a made-up git folder has, not the host's file */
	bool scrubbed;    /* shows only in part: see made_up_is_scrubbed() */
};

static inline bool verdict_hides(struct verdict verdict)
{
	return verdict.reason != HIDE_NOT && !verdict.ajar;
}

struct judge_entry {
	const char *name;
	bool is_dir;
	dev_t device;
	ino_t inode;
};

struct judge;
struct folder;

/* Shares are reached beneath the folder root. Borrows both. */
struct judge *judge_new(const struct hide_policy *policy, int root);
void judge_free(struct judge *judge);

/* Call this before each decision. It may free every folder, and the rule of every verdict. */
void judge_refresh(struct judge *judge);

/* Makes globs to hide count from this folder too, for good. It may free as the above does. */
void judge_add_top(struct judge *judge, const char *dir);

/* Returns the top folder of a share that is already entered, or NULL. */
struct folder *judge_find_share(struct judge *judge, const struct judge_entry *share);

/* Enters the share that is at the path where beneath root, and at origin on the host. */
struct folder *judge_enter_share(struct judge *judge, const struct judge_entry *share,
				 const char *where, const char *origin);

/* Enters a folder in dir, or returns NULL if it is hidden. */
struct folder *judge_enter(struct judge *judge, struct folder *dir,
			   const struct judge_entry *entry);

/* Whether a folder was not found when it was entered, so that its own rules are not known. */
bool judge_has_lost(const struct folder *folder);

/*
 * If name in dir is, or is in, a made-up git folder, opens it and returns true. With no name, opens
 * dir itself. The caller must still ask for the verdict.
 */
bool judge_open_made_up(const struct judge *judge, const struct folder *dir, const char *name,
			bool reads, struct made_up_file *out);

/* Whether a regular file that shows may still be read only if it holds no private key. */
bool judge_doubts_content(struct judge *judge, struct folder *dir, const char *name);

struct verdict judge_decide(struct judge *judge, struct folder *dir,
			    const struct judge_entry *entry);
