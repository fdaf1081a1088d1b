// SPDX-License-Identifier: GPL-2.0
/* Prints a link for people. */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "ipor.h"
#include "ipor_genl.h"

#define GROUP_COLUMNS	"  %-39s %-9s %-6s "
#define LAST_COLUMNS	"%-2s %-7s %s"
#define PEER_COLUMNS	"  %-28s %-8s %-6s %-9s %-5s %-5s %-8s "

static const char *text(json_object *object, const char *key)
{
	return string_of(object, key) ?: "-";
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

static const char *explain_no_lane(const char *name)
{
	static const char * const names[] = IPOR_NO_LANE_NAMES;
	static const char * const sentences[MNL_ARRAY_SIZE(names)] = {
		[IPOR_NO_LANE_DEVICE]		= "the device has no connection manager",
		[IPOR_NO_LANE_MODE]		= "this link is in datagram mode",
		[IPOR_NO_LANE_DATAPATH]		= "this datapath opens none in auto mode",
		[IPOR_NO_LANE_PEER_ADDRESS]	= "the peer's address offers no connections",
		[IPOR_NO_LANE_PEER_REFUSED]	= "the peer's mode or settings refuse lanes",
		[IPOR_NO_LANE_PEER_NOT_IPOR]	= "the peer does not run IPoR",
		[IPOR_NO_LANE_PEER_VERSION]	= "the peer has another version of lanes",
		[IPOR_NO_LANE_BUSY]		= "one end has no room for a connection",
		[IPOR_NO_LANE_FAILED]		= "connections to the peer have failed",
		[IPOR_NO_LANE_CONNECTING]	= "a connection is being opened",
		[IPOR_NO_LANE_NO_BULK]		= "too little bulk TCP was sent lately",
		[IPOR_NO_LANE_LONG_PATH]	= "the path is too long, so flows use UD",
		[IPOR_NO_LANE_STUCK]		= "it got stuck, so flows use UD",
	};

	for (size_t i = 0; i < MNL_ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return sentences[i] ?: name;
	return name;
}

static void print_traffic(json_object *peer)
{
	double by_conn = json_object_get_double(json_object_object_get(peer,
								       "tx_connection_bytes"));
	double bytes = json_object_get_double(json_object_object_get(peer, "tx_bytes"));
	const char *prefix = " KMGTPE";
	double scaled = bytes;

	for (; scaled >= 1024; scaled /= 1024)
		prefix++;
	if (*prefix == ' ')
		printf("; sent %.0f bytes", scaled);
	else
		printf("; sent %.1f %ciB", scaled, *prefix);
	if (by_conn)
		printf(", %.0f%% on connections", 100 * by_conn / bytes);
}

/* These have a line of their own, since a peer may have many addresses. */
static void print_peer_details(json_object *peer)
{
	json_object *addresses = json_object_object_get(peer, "addresses");
	const char *no_lane = string_of(peer, "no_lane");

	fputs(json_object_array_length(addresses) ? "   " : "    no known address", stdout);
	for (size_t i = 0; i < json_object_array_length(addresses); i++)
		printf(" %s", json_object_get_string(json_object_array_get_idx(addresses, i)));
	print_traffic(peer);
	printf("; idle %s s", text(peer, "idle"));
	if (json_object_object_get(peer, "gone"))
		fputs("; gone", stdout);
	else if (no_lane)
		printf("; no lane: %s", explain_no_lane(no_lane));
	putchar('\n');
}

static void print_peer(json_object *peer)
{
	printf(PEER_COLUMNS, text(peer, "gid"), text(peer, "qpn"), text(peer, "lid"),
	       text(peer, "transport"), text(peer, "connections"), text(peer, "mtu"),
	       text(peer, "path_mtu"));
	print_last_columns(peer);
	print_peer_details(peer);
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
