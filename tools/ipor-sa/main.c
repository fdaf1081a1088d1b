// SPDX-License-Identifier: GPL-2.0
/* The command line. */
#include <getopt.h>
#include <string.h>

#include "control.h"
#include "daemon.h"
#include "if_ipor.h"
#include "util.h"

#define EXIT_USAGE 2

static const char usage[] =
	"Usage: ipor-sa [OPTION...]          serve as the subnet administrator\n"
	"       ipor-sa show [--json]        list the groups, members and counters\n"
	"       ipor-sa reload               make the daemon read its file again\n"
	"       ipor-sa check [-c FILE]      check a file and print its settings\n"
	"\n"
	"  -c, --config FILE   configuration (" DEFAULT_CONFIG ", if it exists)\n"
	"  -d, --device NAME   RDMA device to serve (the host's only one)\n"
	"  -p, --port NUMBER   its port (1)\n"
	"  -s, --socket PATH   control socket (" DEFAULT_SOCKET ")\n"
	"  -j, --json          show JSON instead of a table\n"
	"  -V, --version       print the version\n"
	"  -h, --help          print this text\n";

static const struct option long_options[] = {
	{ "config", required_argument, NULL, 'c' },
	{ "device", required_argument, NULL, 'd' },
	{ "port", required_argument, NULL, 'p' },
	{ "socket", required_argument, NULL, 's' },
	{ "json", no_argument, NULL, 'j' },
	{ "version", no_argument, NULL, 'V' },
	{ "help", no_argument, NULL, 'h' },
	{}
};

static int parse_port(const char *text)
{
	char *end;
	long port = strtol(text, &end, 10);

	if (*end || port < 1 || port > UINT8_MAX)
		errx(EXIT_USAGE, "port \"%s\" is not a number from 1 to %d", text, UINT8_MAX);
	return port;
}

/* "reload --config FILE" must not seem to have read FILE. */
static void allow_only(const char *command, const char *allowed, const bool *given)
{
	for (const struct option *option = long_options; option->name; option++)
		if (given[option->val] && !strchr(allowed, option->val))
			errx(EXIT_USAGE, "--%s does not apply to %s", option->name, command);
}

static int run(const char *command, struct options *options, const bool *given)
{
	struct config config;

	if (!command) {
		allow_only("the daemon", "cdps", given);
		return daemon_run(options);
	}
	if (!strcmp(command, "show")) {
		allow_only(command, "js", given);
		return control_call(options->socket,
				    given['j'] ? CONTROL_SHOW_JSON : CONTROL_SHOW_TABLE);
	}
	if (!strcmp(command, "reload")) {
		allow_only(command, "s", given);
		return control_call(options->socket, CONTROL_RELOAD);
	}
	if (strcmp(command, "check"))
		errx(EXIT_USAGE, "unknown command \"%s\"; see --help", command);
	allow_only(command, "c", given);
	if (!options_read_config(options, &config, stderr))
		return EXIT_FAILURE;
	config_print(&config, stdout);
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	struct options options = { .socket = DEFAULT_SOCKET, .port = 1 };
	bool given[UINT8_MAX] = {};
	int option, status;

	while ((option = getopt_long(argc, argv, "c:d:p:s:jVh", long_options, NULL)) != -1) {
		given[option] = true;
		switch (option) {
		case 'c':
			options.config = optarg;
			break;
		case 'd':
			options.device = optarg;
			break;
		case 'p':
			options.port = parse_port(optarg);
			break;
		case 's':
			options.socket = optarg;
			break;
		case 'j':
			break;
		case 'V':
			return puts("ipor-sa " IPOR_VERSION) == EOF;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		default:
			fputs(usage, stderr);
			return EXIT_USAGE;
		}
	}
	if (argc - optind > 1)
		errx(EXIT_USAGE, "unexpected argument \"%s\"; see --help", argv[optind + 1]);

	status = run(argv[optind], &options, given);
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
	return status;
}
