// Opens a file for writing again and again while the library probes it.
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

void Probe(char *path);

int main(int argc, char **argv) {
	Probe(argv[1]);
	for (time_t end = time(0) + 2; time(0) < end; usleep(50))
		close(open(argv[1], O_WRONLY));
	return 0;
}
