#include "vmrun/task/environment/nix_image.h"

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/os/program.h"
#include "common/os/spawn.h"
#include "common/text/units.h"
#include "common/wire/guest.h"
#include "images/store/layout.h"
#include "images/store/stage.h"
#include "vmrun/task/environment/nix_closure.h"
#include "vmrun/task/environment/nix_files.h"
#include "vmrun/task/project_layer/history.h"

/* Raise this when the same roots start to make another image. */
#define REVISION 2
#define PIN_TIMEOUT_MS (5 * 60 * 1000)
#define MOUNT_TIMEOUT_MS (60 * 1000)

/* In the image's folder. */
#define PIN_NAME "pin"
#define PINNED_MARK "pinned"

/* What the guest adds to its store goes to its own disk. */
#define MOUNT_STORE                                                                                \
	"[ -d /nix/.work ] || install -d -o " GUEST_USER " /nix /nix/store /nix/.work\n"           \
	"mount -t overlay -o lowerdir=" GUEST_FS_DIR "/" GUEST_FS_NIX_STORE                        \
	",upperdir=/nix/store,workdir=/nix/.work nix /nix/store\n"                                 \
	": >/run/nix-store-mounted"
#define STORE_IS_MOUNTED "[ -e /run/nix-store-mounted ]"

static char *find_nix_store(struct err *err)
{
	return program_find("nix-store", "nix-bin", err);
}

static int write_closure(const struct strv *roots, const struct nix_project *project,
			 const char *path, struct err *err)
{
	AUTO_FREE char *program = find_nix_store(err);
	AUTO(buf_free) struct buf closure = { 0 };
	AUTO(buf_free) struct buf dump = { 0 };

	if (!program || nix_closure_dump(program, roots, &dump, err) < 0 ||
	    nix_closure_filter(dump.data, project, "", &closure, err) < 0)
		return -1;
	if (closure.len > NIX_CLOSURE_BYTES_MAX)
		return err_set(err, "the list of its paths is larger than %s",
			       units_size(NIX_CLOSURE_BYTES_MAX).text);
	return file_write(path, closure.data, closure.len, 0600, err);
}

static int publish(const struct layer_order *order, const struct image *parent,
		   const struct stage *stage, const char *closure, const char *prefix,
		   struct image *out, struct err *err)
{
	const struct service mount = { (char[]){ "nix-store" }, (char[]){ MOUNT_STORE },
				       (char[]){ STORE_IS_MOUNTED }, MOUNT_TIMEOUT_MS };
	AUTO(manifest_free)
	struct manifest manifest = {
		.kind = IMAGE_NIX_CLOSURE,
		.name = xasprintf("Nix store of %s", basename(order->checkout->top)),
		.parent = xstrdup(parent->id),
		.disk_bytes = parent->root_bytes,
		.project = project_layer_owner(order),
	};

	if (parent->depth >= IMAGE_LAYERS_MAX)
		return err_set(err, "the image has %d layers already, which is the limit",
			       IMAGE_LAYERS_MAX);
	strv_extend(&manifest.env, strv_array(&parent->env));
	services_set(&manifest.services, &mount);
	return stage_publish(stage, closure, prefix, &manifest, out, err);
}

/* Nix knows a root by its path, so this comes once the image has its own. */
static int pin(const char *dir, const struct strv *roots, struct err *err)
{
	AUTO_FREE char *mark = xasprintf("%s/" PINNED_MARK, dir);
	AUTO_FREE char *link = xasprintf("%s/" PIN_NAME, dir);
	AUTO(capture_free) struct capture io = { .timeout_ms = PIN_TIMEOUT_MS };
	AUTO(strv_free) struct strv argv = { 0 };
	AUTO_FREE char *program = NULL;

	if (file_exists(mark))
		return 0;
	program = find_nix_store(err);
	if (!program)
		return -1;
	strv_extend(&argv, ARGV(program, "--realise", "--no-substitute", "--max-jobs", "0",
				"--indirect", "--add-root", link));
	strv_extend(&argv, strv_array(roots));
	if (spawn_check(&(struct spawn){ .argv = strv_array(&argv), .dir = "/" }, &io, err) < 0 ||
	    dir_sync(dir, err) < 0)
		return -1;
	return file_write(mark, NULL, 0, 0600, err);
}

/* From the user's commit, since a lock file decides which sources are shared. */
static void list_locked(const struct layer_order *order, struct buf *out)
{
	AUTO(git_free) struct git git = { 0 };
	AUTO_FREE char *commit = NULL;

	history_open(order->checkout, &git);
	commit = history_own_commit(&git, order->task->base);
	if (commit)
		nix_files_list_locked(&git, commit, out);
}

static int find_or_make(const struct layer_order *order, const struct strv *roots,
			const struct image *parent, struct image *out, struct err *err)
{
	const struct project *project = &order->task->project;
	AUTO_FREE char *stage_key = xasprintf("nix-%s", project->id);
	AUTO_FREE char *joined = strv_join(roots, " ");
	AUTO(stage_close) struct stage stage = { 0 };
	AUTO(buf_free) struct buf locked = { 0 };
	AUTO(buf_free) struct buf key = { 0 };
	AUTO_FREE char *owner = project_layer_owner(order);
	AUTO_FREE char *closure = NULL;
	AUTO_FREE char *prefix = NULL;
	AUTO_FREE char *dir = NULL;
	struct nix_project sources = { .top = order->checkout->top };
	int found;

	list_locked(order, &locked);
	sources.locked = buf_str(&locked);
	buf_printf(&key, "nix closure %d\n%s\n%s", REVISION, joined, sources.locked);
	prefix = layout_project_prefix(owner, parent->id, &key);
	if (stage_open(order->places->data, stage_key, &stage, err) < 0)
		return -1;
	closure = xasprintf("%s/" LAYOUT_NIX_CLOSURE, stage.dir);
	found = image_find_prefix(order->places->data, prefix, out, err);
	if (found < 0 ||
	    (found == 0 && (write_closure(roots, &sources, closure, err) < 0 ||
			    publish(order, parent, &stage, closure, prefix, out, err) < 0)))
		return -1;
	dir = layout_path(order->places->data, out->id);
	return pin(dir, roots, err);
}

int nix_image_add(const struct layer_order *order, const struct strv *roots, struct image *image,
		  struct err *err)
{
	struct image next = { 0 };

	if (roots->len == 0)
		return 0;
	if (find_or_make(order, roots, image, &next, err) < 0) {
		image_free(&next);
		return err_wrap(err, "cannot share this machine's Nix store");
	}
	image_free(image);
	*image = next;
	return 0;
}
