// SPDX-License-Identifier: GPL-2.0
/*
 * Either end of a stream of messages, or of requests and responses, by TCP or UDP.
 * Both ends take the same options, which workloads.py explains. Without a response the
 * server counts what arrives. Otherwise the client does, and times each response.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "tally.h"
#include "util.h"

#define BUFFER_BYTES	0x100000
#define MAX_DEPTH	256
#define MAX_CONNECTIONS	512
#define MAX_UNDER_WAY	(MAX_DEPTH * MAX_CONNECTIONS)
#define MAX_EVENTS	64

static long request, response, depth = 1, connections = 1, think, buffers, once;
static long udp, segment, reconnect, nagle, use_sendfile, use_zerocopy;

static const struct {
	const char *name;
	long *value, max;
} options[] = {
	{ "request", &request, 1 << 30 },
	{ "response", &response, 1 << 30 },
	{ "depth", &depth, MAX_DEPTH },
	{ "connections", &connections, MAX_CONNECTIONS },
	{ "think", &think, 1000000 },
	{ "buffers", &buffers, 1 << 30 },
	{ "once", &once, 1 },
	{ "udp", &udp, 1 },
	{ "segment", &segment, 65507 },
	{ "reconnect", &reconnect, 1 },
	{ "nagle", &nagle, 1 },
	{ "sendfile", &use_sendfile, 1 },
	{ "zerocopy", &use_zerocopy, 1 },
};

struct flow {
	int fd;
	bool awaits_room;
	long unsent;			/* bytes, of all the messages that are due */
	long received;			/* bytes of the next message */
	unsigned long asked, answered;
	long long asked_at[MAX_DEPTH];
};

/* All flows think equally long, so their next messages fall due in order. */
static struct {
	struct flow *flow;
	long long due;
} thinking[MAX_UNDER_WAY];
static unsigned long first_thinking, end_thinking;

static char in[BUFFER_BYTES];
static alignas(4096) char out[BUFFER_BYTES];
static struct flow listener, timer;
static struct addrinfo *address;
static int epoll, file;
static bool is_server;

static long check(long result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void set_option(int fd, int level, int name, int value)
{
	check(setsockopt(fd, level, name, &value, sizeof(value)), "setsockopt");
}

static int open_socket(void)
{
	int fd = check(socket(address->ai_family, address->ai_socktype | SOCK_NONBLOCK, 0),
		       "socket");

	if (buffers) {
		set_option(fd, SOL_SOCKET, SO_SNDBUFFORCE, buffers);
		set_option(fd, SOL_SOCKET, SO_RCVBUFFORCE, buffers);
	}
	if (use_zerocopy)
		set_option(fd, SOL_SOCKET, SO_ZEROCOPY, 1);
	if (segment)
		set_option(fd, SOL_UDP, UDP_SEGMENT, segment);
	if (udp)
		set_option(fd, SOL_IP, IP_MULTICAST_LOOP, 0);
	else if (!nagle)
		set_option(fd, SOL_TCP, TCP_NODELAY, 1);
	return fd;
}

static void watch(struct flow *flow, int operation)
{
	struct epoll_event event = {
		.events = EPOLLIN | (flow->awaits_room ? EPOLLOUT : 0),
		.data.ptr = flow,
	};

	check(epoll_ctl(epoll, operation, flow->fd, &event), "epoll_ctl");
}

static void dial(struct flow *flow)
{
	flow->fd = open_socket();
	if (connect(flow->fd, address->ai_addr, address->ai_addrlen) && errno != EINPROGRESS)
		err(1, "connect");
	watch(flow, EPOLL_CTL_ADD);
}

static void set_timer(void)
{
	long long due = thinking[first_thinking % MAX_UNDER_WAY].due;
	struct itimerspec when = { .it_value = { due / 1000000000, due % 1000000000 } };

	if (first_thinking == end_thinking)
		when = (struct itimerspec){};
	check(timerfd_settime(timer.fd, TFD_TIMER_ABSTIME, &when, NULL), "timerfd");
}

static void ask(struct flow *flow)
{
	if (once && flow->asked)
		return;
	if (response)
		flow->asked_at[flow->asked++ % MAX_DEPTH] = now_ns();
	if (flow->fd < 0)
		dial(flow);
	flow->unsent += request;
}

static void think_and_ask(struct flow *flow)
{
	if (!think) {
		ask(flow);
		return;
	}
	thinking[end_thinking % MAX_UNDER_WAY].flow = flow;
	thinking[end_thinking % MAX_UNDER_WAY].due = now_ns() + think * 1000;
	if (end_thinking++ == first_thinking)
		set_timer();
}

/* Each message gets a system call of its own. Says whether the socket took anything. */
static bool send_part(struct flow *flow)
{
	long size = is_server ? response : request;
	long length = MIN((flow->unsent - 1) % size + 1, BUFFER_BYTES);
	off_t offset = 0;

	if (use_sendfile)
		length = sendfile(flow->fd, file, &offset, length);
	else
		length = send(flow->fd, out, length, use_zerocopy ? MSG_ZEROCOPY : 0);
	if (length < 0 && (errno == EAGAIN || errno == ENOBUFS))
		return false;
	flow->unsent -= check(length, "send");
	return true;
}

static void flush(struct flow *flow)
{
	if (!flow->unsent)
		return;
	while (flow->unsent && send_part(flow))
		;
	/* A stream's next message waits until the other flows have had their turn. */
	if (!response && !flow->unsent)
		think_and_ask(flow);
	if (flow->awaits_room != !!flow->unsent) {
		flow->awaits_room = flow->unsent;
		watch(flow, EPOLL_CTL_MOD);
	}
}

static void end_thoughts(void)
{
	long long now = now_ns();

	while (first_thinking != end_thinking &&
	       thinking[first_thinking % MAX_UNDER_WAY].due <= now) {
		struct flow *flow = thinking[first_thinking++ % MAX_UNDER_WAY].flow;

		ask(flow);
		flush(flow);
	}
	set_timer();
}

static void take_response(struct flow *flow)
{
	tally_latency(now_ns() - flow->asked_at[flow->answered++ % MAX_DEPTH]);
	if (reconnect) {
		close(flow->fd);
		flow->fd = -1;
	}
	think_and_ask(flow);
}

/* Says whether the flow is still open. */
static bool receive(struct flow *flow)
{
	long size = is_server ? request : response, messages;
	/* A stream is read in pieces as large as it was written in. */
	long length = response ? BUFFER_BYTES : MIN(size, BUFFER_BYTES);
	struct sockaddr_storage sender;
	socklen_t sender_len = sizeof(sender);

	length = recvfrom(flow->fd, in, length, 0, (struct sockaddr *)&sender, &sender_len);
	if (length < 0 && errno == EAGAIN)
		return true;
	if (!check(length, "receive"))
		return false;

	flow->received += length;
	messages = flow->received / size;
	flow->received %= size;
	if (!is_server)
		while (messages--)
			take_response(flow);
	else if (!udp)
		flow->unsent += messages * response;
	else if (response)
		check(sendto(flow->fd, out, response, 0, (struct sockaddr *)&sender, sender_len),
		      "send");
	tally_bytes(length);
	return true;
}

static void discard_zerocopy_notices(const struct flow *flow)
{
	char control[128];
	struct msghdr notice = { .msg_control = control, .msg_controllen = sizeof(control) };

	while (recvmsg(flow->fd, &notice, MSG_ERRQUEUE) >= 0)
		;
}

static struct flow *add_flow(int fd)
{
	struct flow *flow = calloc(1, sizeof(*flow));

	if (!flow)
		err(1, "calloc");
	flow->fd = fd;
	if (fd >= 0)
		watch(flow, EPOLL_CTL_ADD);
	return flow;
}

static void serve_event(struct flow *flow, unsigned int events)
{
	if (flow == &listener) {
		add_flow(check(accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK), "accept"));
		return;
	}
	if (flow == &timer) {
		end_thoughts();
		return;
	}

	if (events & EPOLLERR && use_zerocopy)
		discard_zerocopy_notices(flow);
	if (events & (EPOLLIN | EPOLLHUP) && !receive(flow)) {
		if (!is_server)
			errx(1, "the server closed a connection");
		close(flow->fd);
		free(flow);
		return;
	}
	flush(flow);
}

static void start_server(void)
{
	struct in_addr ip = ((struct sockaddr_in *)address->ai_addr)->sin_addr;
	int fd = open_socket();

	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	check(bind(fd, address->ai_addr, address->ai_addrlen), "bind");
	if (address->ai_family == AF_INET && IN_MULTICAST(ntohl(ip.s_addr)))
		check(setsockopt(fd, SOL_IP, IP_ADD_MEMBERSHIP,
				 &(struct ip_mreq){ .imr_multiaddr = ip }, sizeof(struct ip_mreq)),
		      "join");
	if (udp) {
		add_flow(fd);
		return;
	}
	check(listen(fd, MAX_CONNECTIONS), "listen");
	listener.fd = fd;
	watch(&listener, EPOLL_CTL_ADD);
}

static void start_client(void)
{
	timer.fd = check(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd");
	watch(&timer, EPOLL_CTL_ADD);
	for (long i = 0; i < connections; i++) {
		struct flow *flow = add_flow(-1);

		for (long j = 0; j < depth; j++)
			ask(flow);
		flush(flow);
	}
}

static void parse_option(char *text)
{
	const char *name = strsep(&text, "=");

	for (size_t i = 0; text && i < sizeof(options) / sizeof(*options); i++) {
		if (!strcmp(name, options[i].name)) {
			*options[i].value = parse_long(text, 0, options[i].max);
			return;
		}
	}
	errx(2, "'%s' is no option with a value", name);
}

static void parse_arguments(int argc, char **argv)
{
	struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };

	if (argc < 4 || (strcmp(argv[1], "client") && strcmp(argv[1], "server")))
		errx(2, "usage: load client|server ADDRESS PORT request=BYTES [OPTION=NUMBER]...");
	is_server = !strcmp(argv[1], "server");
	for (int i = 4; i < argc; i++)
		parse_option(argv[i]);
	if (!request)
		errx(2, "a request needs a size");

	hints.ai_socktype = udp ? SOCK_DGRAM : SOCK_STREAM;
	if (getaddrinfo(argv[2], argv[3], &hints, &address))
		errx(2, "'%s' and '%s' are not an address and a port", argv[2], argv[3]);
}

int main(int argc, char **argv)
{
	struct epoll_event events[MAX_EVENTS];
	long sent;

	parse_arguments(argc, argv);
	signal(SIGPIPE, SIG_IGN);
	/* Untouched pages would all be the kernel's one page of zeros. */
	sent = MIN(is_server ? response : request, BUFFER_BYTES);
	memset(out, 1, sent);
	if (use_sendfile) {
		file = check(memfd_create("load", 0), "memfd_create");
		check(write(file, out, sent), "write");
	}

	epoll = check(epoll_create1(0), "epoll_create1");
	if (is_server)
		start_server();
	tally_start();
	if (!is_server)
		start_client();

	for (;;) {
		int nr_events = check(epoll_wait(epoll, events, MAX_EVENTS, -1), "epoll_wait");

		for (int i = 0; i < nr_events; i++)
			serve_event(events[i].data.ptr, events[i].events);
	}
}
