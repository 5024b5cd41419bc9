#include "common/sandbox/contents.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/alloc.h"
#include "common/base/buf.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/base/strv.h"

#define SYMLINKS_MAX 40 /* in one path, as for the kernel */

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

static const char *own_copy(struct contents *contents, const char *text)
{
	strv_push(&contents->strings, text);
	return contents->strings.items[contents->strings.len - 1];
}

/* The text of a symlink, or NULL for anything else. */
static const char *link_text(struct contents *contents, const char *path)
{
	char text[PATH_MAX] = "";

	return readlink(path, text, sizeof(text) - 1) < 0 ? NULL : own_copy(contents, text);
}

static void add_for_programs(struct contents *contents)
{
	const char *const *folders = ARGV("/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32");

	add_present(contents, ENTRY_RUNNABLE, ARGV("/usr"));
	add_present(contents, ENTRY_READABLE,
		    ARGV("/etc/ld.so.cache", "/etc/alternatives", "/dev/random", "/dev/urandom"));
	add_present(contents, ENTRY_DEVICE, ARGV("/dev/null", "/dev/zero"));
	/* Where /usr is merged, these are links into it, and stay so inside. */
	for (; *folders; folders++) {
		const char *link = link_text(contents, *folders);

		if (link)
			add(contents, (struct entry){ ENTRY_SYMLINK, link, *folders });
		else
			add_present(contents, ENTRY_RUNNABLE, ARGV(*folders));
	}
}

/* Adds an entry, unless the sandbox has that path already or binds a folder above it. */
static void add_once(struct contents *contents, enum entry_kind kind, const char *source,
		     const char *path)
{
	for (size_t i = 0; i < contents->count; i++) {
		const struct entry *entry = &contents->entries[i];

		if (entry->kind == ENTRY_FOLDER ? str_eq(path, entry->target)
						: path_is_within(path, entry->target))
			return;
	}
	add(contents, (struct entry){ kind, source ? own_copy(contents, source) : NULL,
				      own_copy(contents, path) });
}

/*
 * Resolves path as the kernel would, and adds each symlink and folder on the way. The folders are
 * added empty.
 */
static void add_with_symlinks(struct contents *contents, const char *path)
{
	AUTO(buf_free) struct buf here = { 0 };
	unsigned symlinks = 0;

	while (*(path += strspn(path, "/")) && symlinks <= SYMLINKS_MAX) {
		AUTO_FREE char *name = xstrndup(path, strcspn(path, "/"));
		size_t folder_len = here.len;
		const char *link;

		path += strlen(name);
		if (str_eq(name, "..") && here.len > 0)
			buf_truncate(&here, strrchr(here.data, '/') - here.data);
		if (str_eq(name, ".") || str_eq(name, ".."))
			continue;
		buf_printf(&here, "/%s", name);
		link = link_text(contents, here.data);
		if (link) {
			AUTO_FREE char *rest = xasprintf("%s%s", link, path);

			add_once(contents, ENTRY_SYMLINK, link, here.data);
			buf_truncate(&here, *link == '/' ? 0 : folder_len);
			path = own_copy(contents, rest);
			symlinks++;
		} else if (*path) {
			add_once(contents, ENTRY_FOLDER, NULL, here.data);
		} else {
			add_once(contents, ENTRY_RUNNABLE, here.data, here.data);
		}
	}
}

static void add_installed(struct contents *contents, const struct installed *program)
{
	for (size_t i = 0; i < program->files.len; i++)
		add_with_symlinks(contents, program->files.items[i]);
	/* The loader finds libraries, and QEMU its firmware, relative to /proc/self/exe. */
	add_once(contents, ENTRY_FOLDER, NULL, "/proc");
	add_once(contents, ENTRY_FOLDER, NULL, "/proc/self");
	add_once(contents, ENTRY_SYMLINK, program->argv.items[0], "/proc/self/exe");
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
	if (sandbox->program)
		add_installed(out, sandbox->program);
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
	strv_free(&contents->strings);
}
