#include "vmrun/state/link/client_id.h"

#include <inttypes.h>
#include <sys/file.h>
#include <sys/random.h>

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/str.h"
#include "common/os/dir.h"
#include "common/os/file.h"

#define LOCK_WAIT_MS 10000

static bool is_id(const char *text)
{
	return str_hex_len(text) == CLIENT_ID_LEN && text[CLIENT_ID_LEN] == '\0';
}

static int make_id(const char *state_dir, const char *path, struct err *err)
{
	AUTO_FREE char *lock_path = xasprintf("%s.lock", path);
	AUTO_FREE char *id = NULL;
	AUTO_FD int lock = -1;
	uint64_t bits;

	if (dir_make(state_dir, 0700, err) < 0)
		return -1;
	lock = file_lock(lock_path, LOCK_EX, LOCK_WAIT_MS, err);
	if (lock < 0)
		return -1;
	if (file_exists(path))
		return 0;
	if (getrandom(&bits, sizeof(bits), 0) < 0)
		return err_sys(err, "cannot get random bytes");
	id = xasprintf("%016" PRIx64 "\n", bits);
	return file_replace(path, id, strlen(id), err);
}

char *client_id_get(const struct places *places, struct err *err)
{
	AUTO_FREE char *path = xasprintf("%s/client-id", places->state);
	AUTO(buf_free) struct buf id = { 0 };

	if ((!file_exists(path) && make_id(places->state, path, err) < 0) ||
	    file_read(path, CLIENT_ID_LEN + 2, &id, err) < 0)
		return NULL;
	buf_chomp(&id);
	if (is_id(buf_str(&id)))
		return buf_take(&id);
	err_set(err, "%s is damaged", path);
	err_hint(err, "It is the name of a folder in ~/.local/state/vmrun/clients on the other "
		      "machine.");
	return NULL;
}

int client_id_enter(struct places *places, const char *id, struct err *err)
{
	AUTO_FREE char *own = NULL;

	if (!id || !is_id(id))
		return err_set(err, "the request has no valid client id");
	own = places->state;
	places->state = xasprintf("%s/" CLIENTS_DIR "/%s", own, id);
	return 0;
}
