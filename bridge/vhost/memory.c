#include "bridge/vhost/memory.h"

#include <assert.h>
#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

static bool wraps(uint64_t start, uint64_t len)
{
	return len > UINT64_MAX - start;
}

/* Touching a mapping beyond the end of its file, now or later, would raise SIGBUS. */
static int check_file(int fd, uint64_t len, struct err *err)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat st;

	if (seals < 0 || !(seals & F_SEAL_SHRINK))
		return err_set(err, "the guest's memory is not a memfd sealed against shrinking");
	if (fstat(fd, &st) < 0)
		return err_sys(err, "cannot examine the guest's memory");
	if ((uint64_t)st.st_size < len)
		return err_set(err, "a region of the guest's memory is longer than its file");
	return 0;
}

int vhost_memory_add(struct vhost_memory *memory, const struct vhost_region *region, int fd,
		     struct err *err)
{
	uint64_t map_len = region->file_offset + region->len;
	char *map;

	assert(memory->count < VHOST_REGIONS_MAX);
	if (region->len == 0 || wraps(region->guest_addr, region->len) ||
	    wraps(region->qemu_addr, region->len) || wraps(region->file_offset, region->len))
		return err_set(err, "a region of the guest's memory is empty or wraps around");
	if (check_file(fd, map_len, err) < 0)
		return -1;

	/* From the start of the file, since the region's offset need not be that of a page. */
	map = mmap(NULL, map_len, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, fd, 0);
	if (map == MAP_FAILED)
		return err_sys(err, "cannot map the guest's memory");
	madvise(map, map_len, MADV_DONTDUMP);
	memory->mappings[memory->count++] =
		(struct vhost_mapping){ .region = *region, .start = map + region->file_offset };
	return 0;
}

void vhost_memory_free(struct vhost_memory *memory)
{
	for (size_t i = 0; i < memory->count; i++) {
		const struct vhost_mapping *mapping = &memory->mappings[i];

		munmap(mapping->start - mapping->region.file_offset,
		       mapping->region.file_offset + mapping->region.len);
	}
	memory->count = 0;
}

/* No region wraps around, so in both look-ups an address below one gives an offset beyond it. */
struct iovec vhost_memory_at_guest(const struct vhost_memory *memory, uint64_t addr, uint64_t len)
{
	for (size_t i = 0; i < memory->count; i++) {
		const struct vhost_mapping *mapping = &memory->mappings[i];
		uint64_t offset = addr - mapping->region.guest_addr;

		if (offset < mapping->region.len)
			return (struct iovec){ mapping->start + offset,
					       MIN(len, mapping->region.len - offset) };
	}
	return (struct iovec){ 0 };
}

void *vhost_memory_at_qemu(const struct vhost_memory *memory, uint64_t addr, uint64_t len)
{
	for (size_t i = 0; i < memory->count; i++) {
		const struct vhost_mapping *mapping = &memory->mappings[i];
		uint64_t offset = addr - mapping->region.qemu_addr;

		if (offset < mapping->region.len && len <= mapping->region.len - offset)
			return mapping->start + offset;
	}
	return NULL;
}
