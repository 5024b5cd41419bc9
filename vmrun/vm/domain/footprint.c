#include "vmrun/vm/domain/footprint.h"

#include <link.h>
#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* A segment that was never writable is the same as its file, so nothing is lost. */
static int release_read_only(struct dl_phdr_info *object, size_t size, void *context)
{
	uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);

	(void)size;
	(void)context;
	for (size_t i = 0; i < object->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;
		/* Whole pages only, since the next segment may share the last. */
		uintptr_t first = (start + page - 1) / page * page;
		uintptr_t end = (start + segment->p_filesz) / page * page;

		if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && first < end)
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers */
			madvise((void *)first, end - first, MADV_DONTNEED);
	}
	return 0;
}

void footprint_shrink(void)
{
	malloc_trim(0);
	dl_iterate_phdr(release_read_only, NULL);
}
