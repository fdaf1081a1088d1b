// SPDX-License-Identifier: GPL-2.0
/* ipor: shows IPoR links, with their groups and peers. */
#include <err.h>
#include <getopt.h>
#include <net/if.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "if_ipor.h"
#include "ipor.h"

static int usage(FILE *to)
{
	fputs("Usage: ipor show [-j | --json] [LINK]\n"
	      "       ipor --version\n"
	      "\n"
	      "List IPoR links, each with its state, groups and peers.\n", to);
	return to == stdout ? EXIT_SUCCESS : 2;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{}
	};
	unsigned int ifindex = 0;
	json_object *links;
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, "jhV", options, NULL)) != -1) {
		if (option == 'V')
			return puts("ipor " IPOR_VERSION) == EOF;
		if (option != 'j')
			return usage(option == 'h' ? stdout : stderr);
		json = true;
	}
	argc -= optind;
	argv += optind;
	if (argc < 1 || argc > 2 || strcmp(argv[0], "show"))
		return usage(stderr);
	if (argc == 2) {
		ifindex = if_nametoindex(argv[1]);
		if (!ifindex)
			errx(EXIT_FAILURE, "no link is named %s", argv[1]);
	}

	links = query_links(ifindex);
	if (ifindex && !json_object_array_length(links))
		errx(EXIT_FAILURE, "%s is not an IPoR link", argv[1]);

	if (json)
		puts(json_object_to_json_string_ext(links, JSON_C_TO_STRING_PRETTY));
	for (size_t i = 0; !json && i < json_object_array_length(links); i++) {
		if (i)
			putchar('\n');
		print_link(json_object_array_get_idx(links, i));
	}
	if (fclose(stdout))
		err(EXIT_FAILURE, "cannot write");
	return EXIT_SUCCESS;
}
