/*
 * The one place that decides whether a name in a share is hidden. It reads and caches a folder's
 * rules when the folder is first entered. The whole cache is dropped when it gets old or large.
 */
#pragma once

#include "bridge/hide/policy.h"

/* The guest caches a name for one second more, so a new rule takes effect within two. */
#define DECIDER_CACHE_MS 750
#define DECIDER_CACHE_BYTES (128 << 20)
#define RULE_FILE_BYTES_MAX (1 << 20)

enum hide_reason {
	HIDE_NOT,
	HIDE_PRIVATE,    /* vmrun's own */
	HIDE_KERNEL,     /* procfs or sysfs */
	HIDE_GLOB,       /* by --hide */
	HIDE_GIT_FILE,   /* in a git folder, and not known to be harmless */
	HIDE_SECRET,     /* by its name. --unhide can undo this and all below */
	HIDE_FILTERED,   /* git commits it in another form */
	HIDE_LOCAL,      /* git was told to overlook its edits */
	HIDE_KEY,        /* it holds a private key */
	HIDE_IGNORED,    /* by git */
	HIDE_UNREADABLE, /* the rules for it cannot be read */
};

struct verdict {
	enum hide_reason reason;
	const char *rule;     /* the pattern that decided, if one did */
	bool shown_as_parent; /* a hidden folder that shows, since something in it does */
	bool made_up;         /* the guest gets a made-up file: see made_up_git.h */
	bool scrubbed;        /* shown only in part: see made_up_git_is_scrubbed() */
};

static inline bool verdict_hides(struct verdict verdict)
{
	return verdict.reason != HIDE_NOT && !verdict.shown_as_parent;
}

struct decider_entry {
	const char *name;
	bool is_dir;
	dev_t device;
	ino_t inode;
};

struct decider;
struct folder;

/* root is a descriptor for the folder that the shares lie beneath. Borrows both arguments. */
struct decider *decider_new(const struct hide_policy *policy, int root);
void decider_free(struct decider *decider);

/* Drops the cache if it is due, which frees every folder and rule. Call it before each decision. */
void decider_refresh(struct decider *decider);

/* From now on, globs to hide are relative to dir too. May drop the cache. */
void decider_add_glob_root(struct decider *decider, const char *dir);

/* Returns the top folder of a share that is already entered, or NULL. */
struct folder *decider_find_share(struct decider *decider, const struct decider_entry *share);

/* Enters a share, and returns its top folder. origin is its path on the host. */
struct folder *decider_enter_share(struct decider *decider, const struct decider_entry *share,
				   const char *path_in_root, const char *origin);

/* Enters a folder in dir, or returns NULL if it is hidden. */
struct folder *decider_enter(struct decider *decider, struct folder *dir,
			     const struct decider_entry *entry);

/* Whether the folder had gone when it was entered, so that its own rules are not known. */
bool decider_missed_folder(const struct folder *folder);

/*
 * If name in dir is, or is in, a made-up git folder, opens it and returns true. With no name, opens
 * dir itself. The caller must still ask for the verdict.
 */
bool decider_open_made_up(const struct decider *decider, const struct folder *dir, const char *name,
			  bool reads, struct made_up_file *out);

/* Whether a regular file that is not hidden by name must still be searched for a private key. */
bool decider_must_scan_for_key(struct decider *decider, struct folder *dir, const char *name);

struct verdict decider_decide(struct decider *decider, struct folder *dir,
			      const struct decider_entry *entry);
