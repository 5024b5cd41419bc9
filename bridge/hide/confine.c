#include "bridge/hide/confine.h"

static int confine(const struct installed *program, const char *readable, const char *writable,
		   unsigned protections, struct err *err)
{
	const struct sandbox_bind binds[] = {
		{ .source = readable },
		{ .source = writable, .writable = true },
	};
	const struct sandbox sandbox = {
		.role = &role_git,
		.program = program,
		.binds = binds,
		.bind_count = writable ? 2 : 1,
	};

	if (sandbox_apply(&sandbox, protections, err) < 0)
		return err_wrap(err, "cannot enter the sandbox");
	return 0;
}

int confine_ignores(const char *packs, unsigned protections, struct err *err)
{
	return confine(NULL, "/", packs, protections & IGNORES_PROTECTIONS, err);
}

int confine_reader(struct err *err)
{
	return confine(NULL, "/", NULL, PROTECT_LANDLOCK, err);
}

int confine_packer(const struct installed *git, const char *objects, const char *dir,
		   struct err *err)
{
	return confine(git, objects, dir, PROTECT_LANDLOCK, err);
}
