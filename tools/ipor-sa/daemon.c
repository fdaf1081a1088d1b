// SPDX-License-Identifier: GPL-2.0
/* The event loop. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "control.h"
#include "daemon.h"
#include "show.h"
#include "transport.h"
#include "util.h"

enum { WATCH_SIGNALS, WATCH_CONTROL, WATCH_MADS, WATCHES };

struct daemon {
	struct options *options;
	struct transport transport;
	struct pollfd watches[WATCHES];
	struct sa sa;
};

/* The default file may be absent, but once it has been seen, losing it is an error. */
bool options_read_config(struct options *options, struct config *config, FILE *errors)
{
	if (!options->config && (!access(DEFAULT_CONFIG, F_OK) || errno != ENOENT))
		options->config = DEFAULT_CONFIG;
	if (options->config)
		return config_read(config, options->config, errors);
	return config_parse(config, "", "", 0, errors);
}

/* Logs the outcome, and tells @client, if there is one, about a failure. */
static bool reload(struct daemon *daemon, FILE *client)
{
	struct config config;
	FILE *errors;
	size_t size;
	char *cause;
	bool good;

	errors = allocated(open_memstream(&cause, &size));
	good = options_read_config(daemon->options, &config, errors) &&
	       sa_configure(&daemon->sa, &config, errors);
	if (!good)
		fputs("ipor-sa: keeping the running configuration\n", errors);
	fclose(errors);

	fputs(good ? "ipor-sa: reloaded\n" : cause, stderr);
	if (client)
		fputs(cause, client);
	free(cause);
	return good;
}

/* A child prints its snapshot, so that neither a long list nor a slow reader delays the fabric. */
static void show(struct daemon *daemon, FILE *client, void (*print)(const struct sa *, FILE *))
{
	pid_t child = fork();

	if (child < 0) {
		fprintf(client, "ipor-sa: fork: %m\n");
		control_finish(client, false);
	} else if (child) {
		fclose(client);
	} else {
		for (int i = 0; i < WATCHES; i++)
			close(daemon->watches[i].fd);
		print(&daemon->sa, client);
		control_finish(client, true);
		_exit(EXIT_SUCCESS);
	}
}

static void serve_control(struct daemon *daemon)
{
	enum control_request request;
	FILE *client = control_accept(daemon->watches[WATCH_CONTROL].fd, &request);

	if (!client)
		return;
	switch (request) {
	case CONTROL_SHOW_TABLE:
		show(daemon, client, show_table);
		break;
	case CONTROL_SHOW_JSON:
		show(daemon, client, show_json);
		break;
	case CONTROL_RELOAD:
		control_finish(client, reload(daemon, client));
		break;
	default:
		fputs("ipor-sa: the daemon does not know this command\n", client);
		control_finish(client, false);
	}
}

static int watch_signals(void)
{
	sigset_t signals;
	int fd;

	signal(SIGCHLD, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&signals);
	sigaddset(&signals, SIGHUP);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0)
		err(EXIT_FAILURE, "signalfd");
	return fd;
}

/* Returns false when it is time to stop. */
static bool serve_signal(struct daemon *daemon)
{
	struct signalfd_siginfo info;

	if (read(daemon->watches[WATCH_SIGNALS].fd, &info, sizeof(info)) != sizeof(info))
		err(EXIT_FAILURE, "signalfd");
	if (info.ssi_signo != SIGHUP)
		return false;
	reload(daemon, NULL);
	return true;
}

static int64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static void serve(struct daemon *daemon)
{
	struct pollfd *watches = daemon->watches;

	/* No timer is needed: leases are settled before anyone can look at them. */
	for (;;) {
		if (poll(watches, WATCHES, -1) < 0) {
			if (errno == EINTR)
				continue;
			err(EXIT_FAILURE, "poll");
		}
		sa_advance(&daemon->sa, now_ms());
		if (watches[WATCH_SIGNALS].revents && !serve_signal(daemon))
			return;
		if (watches[WATCH_CONTROL].revents)
			serve_control(daemon);
		if (watches[WATCH_MADS].revents)
			transport_serve(&daemon->transport, &daemon->sa);
	}
}

int daemon_run(struct options *options)
{
	static struct daemon daemon;
	struct config config;

	daemon.options = options;
	daemon.watches[WATCH_SIGNALS].fd = watch_signals();
	if (!options_read_config(options, &config, stderr))
		return EXIT_FAILURE;
	transport_open(&daemon.transport, options->device, options->port);
	sa_init(&daemon.sa, &daemon.transport.fabric);
	if (!sa_configure(&daemon.sa, &config, stderr))
		return EXIT_FAILURE;
	daemon.watches[WATCH_MADS].fd = daemon.transport.fd;
	daemon.watches[WATCH_CONTROL].fd = control_listen(options->socket);
	for (int i = 0; i < WATCHES; i++)
		daemon.watches[i].events = POLLIN;

	warnx("serving %s/%d", daemon.transport.device, daemon.transport.port);
	serve(&daemon);
	unlink(options->socket);
	sa_destroy(&daemon.sa);
	return EXIT_SUCCESS;
}
