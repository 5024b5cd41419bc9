#include "bridge/hide/confine.h"

int confine_ignores(unsigned walls, struct err *err)
{
	const struct sandbox sandbox = {
		.role = &role_git,
		.binds = &(struct sandbox_bind){ .source = "/" },
		.bind_count = 1,
	};

	if (sandbox_raise(&sandbox, walls & IGNORES_WALLS, err) < 0)
		return err_wrap(err, "cannot enter the sandbox");
	return 0;
}
