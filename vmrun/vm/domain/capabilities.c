#include "vmrun/vm/domain/capabilities.h"

#include <sys/file.h>
#include <sys/stat.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"
#include "common/text/units.h"
#include "vmrun/vm/domain/layout.h"

#define LIBVIRT_CACHE LAYOUT_LIBVIRT "/cache/qemu/capabilities"
#define CACHE_FILE_MAX (8 * MIB)

/* libvirt notices a new vmrun-qemu, but not a new QEMU behind it: hence QEMU's size and date. */
static char *kept_dir(const char *cache_dir, const char *qemu, bool kvm)
{
	struct stat st = { 0 };

	stat(qemu, &st);
	return xasprintf("%s/%s-%jd-%jd", cache_dir, kvm ? "kvm" : "tcg", (intmax_t)st.st_size,
			 (intmax_t)st.st_ctime);
}

static void copy_changed(const char *from_dir, const char *to_dir)
{
	AUTO(strv_free) struct strv names = { 0 };
	struct err ignored;

	if (dir_list(from_dir, &names, &ignored) < 0 || dir_make(to_dir, 0700, &ignored) < 0)
		return;
	for (size_t i = 0; i < names.len; i++) {
		AUTO_FREE char *from = xasprintf("%s/%s", from_dir, names.items[i]);
		AUTO_FREE char *to = xasprintf("%s/%s", to_dir, names.items[i]);
		AUTO(buf_free) struct buf new = { 0 };
		AUTO(buf_free) struct buf old = { 0 };

		if (!str_ends_with(from, ".xml") ||
		    file_read(from, CACHE_FILE_MAX, &new, &ignored) < 0)
			continue;
		file_read(to, CACHE_FILE_MAX, &old, &ignored);
		if (!str_eq(buf_str(&new), buf_str(&old)))
			file_replace(to, new.data, new.len, &ignored);
	}
}

void capabilities_restore(const char *cache_dir, const char *qemu, bool kvm)
{
	AUTO_FREE char *kept = kept_dir(cache_dir, qemu, kvm);

	copy_changed(kept, LIBVIRT_CACHE);
}

void capabilities_keep(const char *cache_dir, const char *qemu, bool kvm)
{
	AUTO_FREE char *kept = kept_dir(cache_dir, qemu, kvm);
	AUTO_FREE char *lock_path = xasprintf("%s/lock", cache_dir);
	AUTO_FD int lock = -1;
	struct err ignored;

	if (dir_make(cache_dir, 0700, &ignored) == 0)
		lock = file_lock(lock_path, LOCK_EX, 0, &ignored);
	if (lock >= 0)
		copy_changed(LIBVIRT_CACHE, kept);
}
