#include "bridge/sandbox/contents.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/strv.h"

static void add(struct contents *contents, struct entry entry)
{
	contents->entries = xreallocarray(contents->entries, contents->count + 1, sizeof(entry));
	contents->entries[contents->count++] = entry;
}

static void add_present(struct contents *contents, enum entry_kind kind, const char *const *paths)
{
	for (; *paths; paths++)
		if (access(*paths, F_OK) == 0)
			add(contents, (struct entry){ kind, *paths, *paths });
}

static void add_for_programs(struct contents *contents)
{
	const char *const *folders = ARGV("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");
	struct stat st;

	add_present(contents, ENTRY_RUNNABLE, ARGV("/usr"));
	add_present(contents, ENTRY_READABLE,
		    ARGV("/etc/ld.so.cache", "/etc/alternatives", "/dev/random", "/dev/urandom"));
	add_present(contents, ENTRY_DEVICE, ARGV("/dev/null", "/dev/zero"));
	/* Where /usr is merged, these are links into it, and stay so inside. */
	for (; *folders; folders++)
		if (lstat(*folders, &st) == 0)
			add(contents,
			    (struct entry){ S_ISLNK(st.st_mode) ? ENTRY_ALIAS : ENTRY_RUNNABLE,
					    *folders, *folders });
}

/* The C library has the "files" and "dns" services built in, and skips those it cannot load. */
static void add_for_resolver(struct contents *contents)
{
	add_present(contents, ENTRY_READABLE,
		    ARGV("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/host.conf",
			 "/etc/gai.conf"));
}

void contents_list(const struct sandbox *sandbox, struct contents *out)
{
	enum entry_kind read_only = sandbox->role->runs_programs ? ENTRY_RUNNABLE : ENTRY_READABLE;

	*out = (struct contents){ .root = sandbox->root };
	if (sandbox->role->runs_programs)
		add_for_programs(out);
	if (sandbox->role->network)
		add_for_resolver(out);
	if (sandbox->scratch)
		add(out, (struct entry){ .kind = ENTRY_SCRATCH, .target = sandbox->scratch });
	for (size_t i = 0; i < sandbox->bind_count; i++) {
		const struct sandbox_bind *bind = &sandbox->binds[i];

		add(out, (struct entry){ bind->writable ? ENTRY_WRITABLE : read_only, bind->source,
					 bind->target ?: bind->source });
	}
}

void contents_free(struct contents *contents)
{
	free(contents->entries);
}
