#include "images/guest/userdata.h"

#include "common/base/cleanup.h"
#include "common/os/clock.h"
#include "images/guest/command/image_env.h"
#include "images/guest/command/project_env.h"
#include "images/guest/layout.h"
#include "images/guest/network/network.h"
#include "images/guest/system/etc.h"
#include "images/guest/system/guest_only.h"
#include "images/guest/system/oom.h"
#include "images/guest/system/user.h"

void userdata_image_variables(const struct target *target, struct strv *env)
{
	AUTO_FREE char *network_dir = target_path(target, NETWORK_DIR);
	AUTO_FREE char *image_dir = target_path(target, IMAGE_ENV_DIR);
	AUTO(user_free) struct user root = user_root();

	user_environment(&root, env);
	image_env_load(image_dir, env);
	network_environment(network_dir, env);
}

static void list_variables(const struct target *target, struct strv *env)
{
	AUTO_FREE char *project_env = target_path(target, PROJECT_ENV_PATH);
	AUTO_FREE char *network_dir = target_path(target, NETWORK_DIR);

	userdata_image_variables(target, env);
	project_env_load(project_env, env);
	/* Again, since vmrun's own variables win. */
	network_environment(network_dir, env);
}

static int reload_certificates(const struct target *target, struct err *err)
{
	AUTO_FREE char *network_dir = target_path(target, NETWORK_DIR);
	AUTO_FREE char *etc_dir = target_path(target, "/etc");

	return network_refresh_bundle(network_dir, etc_dir, err);
}

struct target userdata_target(const char *root, int timeout_ms)
{
	return (struct target){
		.root = root,
		.run_dir = RUN_DIR,
		.timeout_ms = timeout_ms,
		.deadline = clock_deadline(timeout_ms),
		.list_variables = list_variables,
		.prepare_child = oom_expose,
		.reload_certificates = reload_certificates,
		.record_hostname = etc_set_hostname,
		.check_is_guest = guest_only_check,
	};
}
