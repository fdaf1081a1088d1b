// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "control.h"
#include "util.h"

static const struct timeval request_timeout = { .tv_sec = 1 };
static const struct timeval answer_timeout = { .tv_sec = 60 };

static int new_socket(const char *path, struct sockaddr_un *address)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "socket");
	if (strlen(path) >= sizeof(address->sun_path))
		errx(EXIT_FAILURE, "%s: too long for a socket's name", path);
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path, path, strlen(path));
	return fd;
}

int control_listen(const char *path)
{
	struct sockaddr_un address;
	int fd = new_socket(path, &address);
	struct stat status;

	if (!connect(fd, (struct sockaddr *)&address, sizeof(address)))
		errx(EXIT_FAILURE, "%s: another daemon listens here; see --socket", path);
	if (errno == ECONNREFUSED && !lstat(path, &status) && S_ISSOCK(status.st_mode))
		unlink(path);

	umask(0077);
	mkdir(dirname(strdupa(path)), 0700);
	if (bind(fd, (struct sockaddr *)&address, sizeof(address)) || listen(fd, SOMAXCONN))
		err(EXIT_FAILURE, "%s", path);
	return fd;
}

/* Returns the stream to answer on, or NULL if the client asked for nothing. */
FILE *control_accept(int listener, enum control_request *request)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	char byte;

	if (fd < 0)
		return NULL;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &request_timeout, sizeof(request_timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &answer_timeout, sizeof(answer_timeout));
	if (read(fd, &byte, 1) != 1) {
		close(fd);
		return NULL;
	}
	*request = byte;
	return allocated(fdopen(fd, "w"));
}

void control_finish(FILE *client, bool succeeded)
{
	if (!ferror(client))
		fputc(succeeded ? EXIT_SUCCESS : EXIT_FAILURE, client);
	fclose(client);
}

/* Prints the daemon's answer, and returns its exit status. */
int control_call(const char *path, enum control_request request)
{
	struct sockaddr_un address;
	int fd = new_socket(path, &address), status;
	char byte = request, *answer = NULL;
	size_t capacity;
	FILE *daemon;
	ssize_t size;

	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &answer_timeout, sizeof(answer_timeout));
	if (connect(fd, (struct sockaddr *)&address, sizeof(address)) || write(fd, &byte, 1) != 1)
		err(EXIT_FAILURE, "cannot reach the daemon at %s", path);

	daemon = allocated(fdopen(fd, "r"));
	size = getdelim(&answer, &capacity, EXIT_SUCCESS, daemon);
	status = size > 0 ? answer[size - 1] : -1;
	if (status != EXIT_SUCCESS && status != EXIT_FAILURE)
		errx(EXIT_FAILURE, "the daemon at %s did not finish its answer", path);
	fwrite(answer, 1, size - 1, status == EXIT_SUCCESS ? stdout : stderr);
	fclose(daemon);
	free(answer);
	return status;
}
