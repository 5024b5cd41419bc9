#include "images/import/requirements.h"

#include <elf.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/cursor.h"
#include "common/base/str.h"

/*
 * A save needs GIT_CONFIG_COUNT, from 2.31, and GIT_CONFIG_GLOBAL, from 2.32, to shut out the
 * agent's settings. An older git would ignore them in silence.
 */
#define GIT_MAJOR_MIN 2
#define GIT_MINOR_MIN 32

static const char *const git_paths[] = { "/usr/local/bin/git", "/usr/bin/git", "/bin/git" };

char *requirements_check(bool (*has)(void *context, const char *path), void *context,
			 struct err *err)
{
	if (!has(context, REQUIRED_SHELL)) {
		err_set(err, "it has no " REQUIRED_SHELL);
		err_hint(err, "An image needs a shell and git. In a tarball, bin/ and etc/ must be "
			      "at the top.");
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_LEN(git_paths); i++)
		if (has(context, git_paths[i]))
			return xstrdup(git_paths[i]);
	err_set(err, "it has no git in /usr/local/bin, /usr/bin or /bin, and tasks need one");
	err_hint(err, "Install git first: with a RUN line in a Dockerfile, or in a disk image with "
		      "`virt-customize -a FILE --install git`.");
	return NULL;
}

int requirements_check_machine(const void *head, size_t len, struct err *err)
{
	struct cursor in = cursor_over(head, len);
	Elf64_Ehdr header;

	if (!cursor_copy(&in, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || le16toh(header.e_machine) == EM_X86_64)
		return 0;
	err_set(err, "its programs are not for x86-64");
	return err_hint(err, "Get its amd64 (x86_64) build.");
}

int requirements_check_git_version(const char *output, struct err *err)
{
	char *rest;
	long major = strtol(str_after(output, "git version ") ?: "", &rest, 10);
	long minor = *rest == '.' ? strtol(rest + 1, NULL, 10) : 0;

	if (major > GIT_MAJOR_MIN || (major == GIT_MAJOR_MIN && minor >= GIT_MINOR_MIN))
		return 0;
	err_set(err, "its git says '%.*s', and tasks need %d.%d or later",
		(int)MIN(strcspn(output, "\n"), 60), output, GIT_MAJOR_MIN, GIT_MINOR_MIN);
	return err_hint(err, "Install a newer git in it, or use a later release.");
}
