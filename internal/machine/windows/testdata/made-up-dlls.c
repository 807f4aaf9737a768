// Made-up stand-ins for the probe's two calls into Windows. Every file is held
// by process 2412, and by the probe itself.
#include <fcntl.h>
#include <stdint.h>
#include <unistd.h>

intptr_t CreateFileW(void) { return open("/dev/null", O_RDONLY); }

int NtQueryInformationFile(intptr_t file, void *status, uintptr_t *list) {
	list[0] = 2;
	list[1] = getpid();
	list[2] = 2412;
	return 0;
}
