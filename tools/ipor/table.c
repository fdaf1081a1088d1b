// SPDX-License-Identifier: GPL-2.0
/* Prints a link for people. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "ipor.h"

#define GROUP_COLUMNS	"  %-39s %-9s %-6s "
#define LAST_COLUMNS	"%-2s %-7s %s"
#define PEER_COLUMNS	"  %-28s %-8s %-6s %-9s %-5s %-5s %-8s "

static const char *text(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key)) ?: "-";
}

static void print_last_columns(json_object *dest)
{
	printf(LAST_COLUMNS, text(dest, "sl"), text(dest, "rate"), text(dest, "last_error"));
	if (json_object_object_get(dest, "last_error"))
		printf(", %s s ago", text(dest, "error_age"));
	putchar('\n');
}

static void print_group(json_object *group)
{
	const char *state = "member";

	if (!json_object_object_get(group, "resolved"))
		state = "joining";
	else if (json_object_object_get(group, "send_only"))
		state = "send-only";
	printf(GROUP_COLUMNS, text(group, "gid"), state, text(group, "lid"));
	print_last_columns(group);
}

static void print_peer(json_object *peer)
{
	printf(PEER_COLUMNS, text(peer, "gid"), text(peer, "qpn"), text(peer, "lid"),
	       text(peer, "transport"), text(peer, "connections"), text(peer, "mtu"),
	       text(peer, "path_mtu"));
	print_last_columns(peer);
}

static bool is_on_first_line(const char *key)
{
	static const char * const elsewhere[] = {
		"ifindex", "ifname", "groups", "peers", "failed_verb", "errno", "error_age",
	};

	for (size_t i = 0; i < sizeof(elsewhere) / sizeof(*elsewhere); i++)
		if (!strcmp(key, elsewhere[i]))
			return false;
	return true;
}

void print_link(json_object *link)
{
	json_object *groups = json_object_object_get(link, "groups");
	json_object *peers = json_object_object_get(link, "peers");

	printf("%s:", text(link, "ifname"));
	json_object_object_foreach(link, key, value)
		if (is_on_first_line(key))
			printf(" %s %s", key, json_object_get_string(value));
	putchar('\n');
	if (json_object_object_get(link, "failed_verb"))
		printf("  %s failed %s s ago: %s\n", text(link, "failed_verb"),
		       text(link, "error_age"),
		       strerror(json_object_get_int(json_object_object_get(link, "errno"))));

	for (size_t i = 0; i < json_object_array_length(groups); i++) {
		if (!i)
			printf(GROUP_COLUMNS LAST_COLUMNS "\n", "GROUP", "STATE", "LID", "SL",
			       "MBIT/S", "LAST ERROR");
		print_group(json_object_array_get_idx(groups, i));
	}
	for (size_t i = 0; i < json_object_array_length(peers); i++) {
		if (!i)
			printf(PEER_COLUMNS LAST_COLUMNS "\n", "PEER", "QPN", "LID", "TRANSPORT",
			       "CONNS", "MTU", "PATH MTU", "SL", "MBIT/S", "LAST ERROR");
		print_peer(json_object_array_get_idx(peers, i));
	}
}
