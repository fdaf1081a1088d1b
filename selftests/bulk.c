// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: bulk SECONDS FROM TO ADDRESS [LINK...]
 *
 * Sends bulk TCP from host FROM to ADDRESS on host TO, and checks each byte
 * that arrives. With LINK, it ends once that link of FROM has sent some by a
 * lane, and fails if SECONDS pass first. Without, it never ends, and replaces a
 * connection that has made no progress for SECONDS. Each further LINK gets a
 * flow of its own, right after the one before.
 *
 * One process plays both ends, because an emulated guest takes longer to start
 * a program than to send the 1 MiB that earns a lane.
 */

#include <errno.h>
#include <error.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/ethtool.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

/* A flow pauses after each round, and so can move to a new lane at once. */
#define ROUND		(512 << 10)
/* Rounds start at different offsets, so that a stale buffer does not pass. */
#define OFFSETS		4099
#define CONNECT_MS	2000
#define RETRY_US	100000
#define MAX_COUNTERS	4096
/* As many as a round needs at 64 KiB each */
#define LANE_MESSAGES	8

struct flow {
	int	sender;
	int	receiver;
};

static char text[ROUND + OFFSETS];

static int must(int result, const char *what)
{
	if (result < 0)
		error(1, errno, "%s", what);
	return result;
}

static void set_option(int fd, int level, int name, int value)
{
	must(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static int socket_on(const char *host, int family)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "/run/netns/ipor-%s", host);
	fd = must(open(path, O_RDONLY), path);
	must(setns(fd, CLONE_NEWNET), path);
	close(fd);

	fd = must(socket(family, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket");
	set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, ROUND);
	set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, ROUND);
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	/* CUBIC would take a slow guest's delays for congestion. */
	must(setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", 4), "reno");
	return fd;
}

/* A reset leaves nothing that could be sent again during a later step. */
static void reset(int fd)
{
	struct linger now = { .l_onoff = 1 };

	must(setsockopt(fd, SOL_SOCKET, SO_LINGER, &now, sizeof(now)), "linger");
	close(fd);
}

static bool open_flow(struct flow *flow, const char *from, const char *to, const char *address)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST }, *peer;
	struct pollfd listener = { .events = POLLIN };
	struct sockaddr_in6 bound;
	socklen_t len = sizeof(bound);

	if (getaddrinfo(address, NULL, &hints, &peer))
		error(1, 0, "'%s' is no IP address", address);

	listener.fd = socket_on(to, peer->ai_family);
	must(listen(listener.fd, 1), "listen");
	must(getsockname(listener.fd, (void *)&bound, &len), "getsockname");
	/* Both families have their port at the same offset. */
	((struct sockaddr_in6 *)peer->ai_addr)->sin6_port = bound.sin6_port;

	flow->sender = socket_on(from, peer->ai_family);
	if (connect(flow->sender, peer->ai_addr, peer->ai_addrlen) && errno != EINPROGRESS)
		usleep(RETRY_US);
	else
		poll(&listener, 1, CONNECT_MS);
	flow->receiver = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK);
	close(listener.fd);
	freeaddrinfo(peer);
	if (flow->receiver < 0)
		reset(flow->sender);
	return flow->receiver >= 0;
}

static void close_flow(const struct flow *flow)
{
	reset(flow->sender);
	reset(flow->receiver);
}

/* Returns false if the flow has broken, or has stalled for @seconds. */
static bool send_round(const struct flow *flow, int seconds)
{
	struct pollfd ends[] = { { flow->receiver, POLLIN, 0 }, { flow->sender, POLLOUT, 0 } };
	static char buffer[ROUND];
	static unsigned int rounds;
	const char *data = text + rounds++ % OFFSETS;
	ssize_t sent = 0, received = 0, len;

	while (received < ROUND) {
		if (!must(poll(ends, sent < ROUND ? 2 : 1, seconds * 1000), "poll"))
			return false;

		if (sent < ROUND && ends[1].revents) {
			len = send(flow->sender, data + sent, ROUND - sent, MSG_NOSIGNAL);
			if (len < 0)
				return false;
			sent += len;
		}
		if (ends[0].revents) {
			len = recv(flow->receiver, buffer, ROUND - received, 0);
			if (len <= 0)
				return false;
			if (memcmp(buffer, data + received, len))
				error(1, 0, "round %u is damaged past byte %zd", rounds, received);
			received += len;
		}
	}
	return true;
}

static void ethtool(int fd, const char *link, void *command)
{
	struct ifreq request = { .ifr_data = command };

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", link);
	must(ioctl(fd, SIOCETHTOOL, &request), link);
}

/* @fd is a socket in the namespace of @link. */
static __u64 lane_messages(int fd, const char *link)
{
	static struct {
		struct ethtool_gstrings	head;
		char			list[MAX_COUNTERS][ETH_GSTRING_LEN];
	} names;
	static struct {
		struct ethtool_stats	head;
		__u64			list[MAX_COUNTERS];
	} values;
	unsigned int i;

	names.head = (struct ethtool_gstrings) { ETHTOOL_GSTRINGS, ETH_SS_STATS, 0 };
	values.head = (struct ethtool_stats) { ETHTOOL_GSTATS, 0 };
	ethtool(fd, link, &names);
	ethtool(fd, link, &values);
	for (i = 0; i < names.head.len; i++)
		if (!strncmp(names.list[i], "tx_lane_packets", ETH_GSTRING_LEN))
			return values.list[i];

	error(1, 0, "%s counts no lane's packets", link);
	return 0;
}

static void open_lane(int seconds, const char *from, const char *to, const char *address,
		      const char *link)
{
	time_t start = time(NULL);
	unsigned long kib = 0;
	struct flow flow;
	__u64 before;

	while (!open_flow(&flow, from, to, address))
		if (time(NULL) - start > seconds)
			error(1, 0, "%s does not reach %s", from, address);

	before = lane_messages(flow.sender, link);
	do {
		if (time(NULL) - start > seconds)
			error(1, 0, "%lu KiB from %s to %s took no lane", kib, from, address);
		if (!send_round(&flow, seconds))
			error(1, 0, "the flow from %s to %s stopped after %lu KiB", from, address,
			      kib);
		kib += ROUND >> 10;
	} while (lane_messages(flow.sender, link) - before < LANE_MESSAGES);
	close_flow(&flow);
}

static void flood(int seconds, const char *from, const char *to, const char *address)
{
	struct flow flow;

	for (;;) {
		if (!open_flow(&flow, from, to, address))
			continue;
		while (send_round(&flow, seconds))
			;
		close_flow(&flow);
	}
}

int main(int argc, char **argv)
{
	int seconds = argc > 1 ? atoi(argv[1]) : 0;
	unsigned int i, state = getpid();

	if (argc < 5 || seconds <= 0)
		error(2, 0, "usage: bulk SECONDS FROM TO ADDRESS [LINK...]");

	for (i = 0; i < sizeof(text); i++) {
		state = state * 1664525 + 1013904223;
		text[i] = state >> 24;
	}
	if (argc == 5)
		flood(seconds, argv[2], argv[3], argv[4]);
	for (int link = 5; link < argc; link++)
		open_lane(seconds, argv[2], argv[3], argv[4], argv[link]);
	return 0;
}
