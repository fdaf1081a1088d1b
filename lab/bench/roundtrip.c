// SPDX-License-Identifier: GPL-2.0
/*
 * TCP requests and responses of one size. Unlike sockperf and qperf it can run
 * for a fraction of a second, which is all that an emulated guest can afford.
 */
#include <arpa/inet.h>
#include <err.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util.h"

#define PORT		5200
#define MAX_SIZE	(1024 * 1024)

static char message[MAX_SIZE];

static int open_socket(const char *address, struct sockaddr_in *sin)
{
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	int on = 1;

	*sin = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons(PORT) };
	if (!inet_aton(address, &sin->sin_addr))
		errx(2, "'%s' is not an IPv4 address", address);
	if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)))
		err(1, "socket");
	return fd;
}

static bool put(int fd, long size)
{
	return send(fd, message, size, MSG_NOSIGNAL) == size;
}

static bool get(int fd, long size)
{
	return recv(fd, message, size, MSG_WAITALL) == size;
}

static void serve(long size, const char *address)
{
	struct sockaddr_in sin;
	int listener = open_socket(address, &sin);

	if (bind(listener, (struct sockaddr *)&sin, sizeof(sin)) || listen(listener, SOMAXCONN))
		err(1, "listen on %s", address);
	signal(SIGCHLD, SIG_IGN);
	puts("listening");
	fflush(stdout);

	for (;;) {
		int fd = accept(listener, NULL, NULL);

		if (fd < 0)
			err(1, "accept");
		if (!fork()) {
			close(listener);
			while (get(fd, size) && put(fd, size))
				;
			exit(0);
		}
		close(fd);
	}
}

/* Prints each round trip in nanoseconds. There is at least one. */
static void ask(long size, long duration_ms, long pause_us, const char *address)
{
	struct sockaddr_in sin;
	int fd = open_socket(address, &sin);
	long long end;

	if (connect(fd, (struct sockaddr *)&sin, sizeof(sin)))
		err(1, "connect to %s", address);

	end = now_ns() + duration_ms * 1000000LL;
	do {
		long long start = now_ns();

		if (!put(fd, size) || !get(fd, size))
			errx(1, "lost the connection to %s", address);
		printf("%lld\n", now_ns() - start);
		if (pause_us)
			usleep(pause_us);
	} while (now_ns() < end);
}

static int ask_all(long size, long duration_ms, long pause_us, char **addresses)
{
	int status, failed = 0;

	for (; *addresses; addresses++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			ask(size, duration_ms, pause_us, *addresses);
			exit(0);
		}
	}
	while (wait(&status) > 0)
		failed |= status;
	return !!failed;
}

int main(int argc, char **argv)
{
	if (argc == 4 && !strcmp(argv[1], "serve"))
		serve(parse_long(argv[2], 1, MAX_SIZE), argv[3]);
	if (argc >= 6 && !strcmp(argv[1], "ask"))
		return ask_all(parse_long(argv[2], 1, MAX_SIZE), parse_long(argv[3], 0, 3600000),
			       parse_long(argv[4], 0, 999999), &argv[5]);

	fputs("Usage: roundtrip serve BYTES ADDRESS\n"
	      "       roundtrip ask BYTES DURATION_MS PAUSE_US ADDRESS...\n", stderr);
	return 2;
}
