// SPDX-License-Identifier: GPL-2.0
/* Teaches "ip link" the options and the details of the link kind ipor. */
#include <arpa/inet.h>
#include <string.h>

#include "if_ipor.h"
#include "iproute2.h"

#define COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define REQUEST_SIZE	1024	/* of the buffer in which ip builds a request */

static const char * const mode_names[] = IPOR_MODE_NAMES;
static const char * const state_names[] = IPOR_STATE_NAMES;
static const char * const datapath_names[] = IPOR_DATAPATH_NAMES;
static const char * const reason_names[] = IPOR_REASON_NAMES;
static const char * const refusal_names[] = IPOR_JOIN_REFUSAL_NAMES;
static const char * const membership_names[] = IPOR_MEMBERSHIP_NAMES;
static const char * const footprint_names[] = IPOR_FOOTPRINT_NAMES;

static int parse_string(struct nlmsghdr *n, int type, const char *arg)
{
	return addattr_l(n, REQUEST_SIZE, type, arg, strlen(arg) + 1);
}

static int parse_port(struct nlmsghdr *n, int type, const char *arg)
{
	__u32 port;

	if (get_u32(&port, arg, 10))
		invarg("port must be a number", arg);
	return addattr_l(n, REQUEST_SIZE, type, &port, sizeof(port));
}

static int parse_pkey(struct nlmsghdr *n, int type, const char *arg)
{
	__u16 pkey;

	if (get_u16(&pkey, arg, 0))
		invarg("pkey must be a 16-bit number, such as 0x8001", arg);
	return addattr_l(n, REQUEST_SIZE, type, &pkey, sizeof(pkey));
}

static int parse_number(struct nlmsghdr *n, int type, const char *arg,
			__u16 max, const char *complaint)
{
	__u16 number;
	__u8 value;

	if (get_u16(&number, arg, 0) || number > max)
		invarg(complaint, arg);
	value = number;
	return addattr_l(n, REQUEST_SIZE, type, &value, sizeof(value));
}

static int parse_tclass(struct nlmsghdr *n, int type, const char *arg)
{
	return parse_number(n, type, arg, 255, "tclass must be a number up to 255");
}

static int parse_sl(struct nlmsghdr *n, int type, const char *arg)
{
	return parse_number(n, type, arg, 7, "sl must be a number up to 7");
}

static int parse_enum(struct nlmsghdr *n, int type, const char *arg,
		      const char * const *names, size_t count, const char *complaint)
{
	for (__u8 value = 0; value < count; value++)
		if (!strcmp(arg, names[value]))
			return addattr_l(n, REQUEST_SIZE, type, &value, sizeof(value));
	invarg(complaint, arg);
	return -1;
}

static int parse_mode(struct nlmsghdr *n, int type, const char *arg)
{
	return parse_enum(n, type, arg, mode_names, COUNT(mode_names),
			  "mode must be auto, datagram or connected");
}

static int parse_datapath(struct nlmsghdr *n, int type, const char *arg)
{
	return parse_enum(n, type, arg, datapath_names, COUNT(datapath_names),
			  "datapath must be auto, verbs or vendor");
}

static int parse_footprint(struct nlmsghdr *n, int type, const char *arg)
{
	return parse_enum(n, type, arg, footprint_names, COUNT(footprint_names),
			  "footprint must be normal or small");
}

static int parse_address(struct nlmsghdr *n, int type, const char *arg)
{
	struct in6_addr addr = { .s6_addr32[2] = htonl(0xffff) };

	if (inet_pton(AF_INET, arg, &addr.s6_addr32[3]) != 1 &&
	    inet_pton(AF_INET6, arg, &addr) != 1)
		invarg("expected an IPv4 or IPv6 address, with no prefix or zone", arg);
	return addattr_l(n, REQUEST_SIZE, type, &addr, sizeof(addr));
}

static void show_text(const char *key, const char *text)
{
	char format[32];

	snprintf(format, sizeof(format), "%s %%s ", key);
	print_color_string(PRINT_ANY, COLOR_NONE, key, format, text);
}

static void show_number(const char *key, const char *conversion, unsigned int value)
{
	char format[32];

	snprintf(format, sizeof(format), "%s %s ", key, conversion);
	print_color_uint(PRINT_ANY, COLOR_NONE, key, format, value);
}

/* A newer driver may know values that have no name here. */
static void show_enum(const char *key, __u8 value, const char * const *names, size_t count)
{
	char number[4];

	snprintf(number, sizeof(number), "%u", value);
	show_text(key, value < count ? names[value] : number);
}

static void show_string(const char *key, const void *data)
{
	show_text(key, data);
}

static void show_u8(const char *key, const void *data)
{
	show_number(key, "%u", *(const __u8 *)data);
}

static void show_u32(const char *key, const void *data)
{
	show_number(key, "%u", *(const __u32 *)data);
}

static void show_status(const char *key, const void *data)
{
	show_number(key, "0x%04x", *(const __u16 *)data);
}

static void show_pkey(const char *key, const void *data)
{
	char text[sizeof("0xffff")];

	snprintf(text, sizeof(text), "0x%04x", *(const __u16 *)data);
	show_text(key, text);
}

static void show_mode(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, mode_names, COUNT(mode_names));
}

static void show_state(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, state_names, COUNT(state_names));
}

static void show_datapath(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, datapath_names, COUNT(datapath_names));
}

static void show_reason(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, reason_names, COUNT(reason_names));
}

static void show_refusal(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, refusal_names, COUNT(refusal_names));
}

static void show_membership(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, membership_names, COUNT(membership_names));
}

static void show_footprint(const char *key, const void *data)
{
	show_enum(key, *(const __u8 *)data, footprint_names, COUNT(footprint_names));
}

static void show_address(const char *key, const void *data)
{
	const struct in6_addr *addr = data;
	char text[INET6_ADDRSTRLEN];

	if (IN6_IS_ADDR_V4MAPPED(addr))
		inet_ntop(AF_INET, &addr->s6_addr32[3], text, sizeof(text));
	else
		inet_ntop(AF_INET6, addr, text, sizeof(text));
	show_text(key, text);
}

/* In the order shown. Those with no parser are read-only. */
static const struct attribute {
	const char *name;
	int type;
	void (*show)(const char *key, const void *data);
	int (*parse)(struct nlmsghdr *n, int type, const char *arg);
} attributes[] = {
	{ "device",	IFLA_IPOR_DEVICE,	show_string,	parse_string },
	{ "port",	IFLA_IPOR_PORT,		show_u32,	parse_port },
	{ "pkey",	IFLA_IPOR_PKEY,		show_pkey,	parse_pkey },
	{ "mode",	IFLA_IPOR_MODE,		show_mode,	parse_mode },
	{ "local",	IFLA_IPOR_LOCAL,	show_address,	parse_address },
	{ "sa",		IFLA_IPOR_SA,		show_address,	parse_address },
	{ "tclass",	IFLA_IPOR_TCLASS,	show_u8,	parse_tclass },
	{ "sl",		IFLA_IPOR_SL,		show_u8,	parse_sl },
	{ "footprint",	IFLA_IPOR_FOOTPRINT,	show_footprint,	parse_footprint },
	{ "state",	IFLA_IPOR_STATE,	show_state,	NULL },
	{ "sa_status",	IFLA_IPOR_SA_STATUS,	show_status,	NULL },
	{ "refusal",	IFLA_IPOR_REFUSAL,	show_refusal,	NULL },
	{ "membership",	IFLA_IPOR_MEMBERSHIP,	show_membership, NULL },
	{ "mcast_mtu",	IFLA_IPOR_MCAST_MTU,	show_u32,	NULL },
	{ "datapath",	IFLA_IPOR_DATAPATH,	show_datapath,	parse_datapath },
	{ "datapath_reason", IFLA_IPOR_DATAPATH_REASON, show_reason, NULL },
};

static const struct attribute *find_option(const char *name)
{
	for (size_t i = 0; i < COUNT(attributes); i++)
		if (attributes[i].parse && !strcmp(name, attributes[i].name))
			return &attributes[i];
	return NULL;
}

static void ipor_print_help(struct link_util *lu, int argc, char **argv, FILE *f)
{
	fputs("Usage: ip link add NAME { parentdev RDMA_DEVICE | link NETDEV } type ipor\n"
	      "               [ device RDMA_DEVICE ] [ port PORT ] [ pkey PKEY ] [ mode MODE ]\n"
	      "               [ local ADDR ] [ sa ADDR ] [ tclass TCLASS ] [ sl SL ]\n"
	      "               [ datapath DATAPATH ] [ footprint FOOTPRINT ]\n"
	      "       ip link set NAME type ipor mode MODE\n"
	      "\n"
	      "device    in place of parentdev, which needs Linux 5.14\n"
	      "port      the RDMA device's port (default: 1)\n"
	      "pkey      the partition, such as 0x8001 (default: the port's first)\n"
	      "mode      auto (default), datagram or connected\n"
	      "local     on RoCE, the address of NETDEV to use as the GID\n"
	      "sa        on RoCE, the IPv6 address of an ipor-sa to join through\n"
	      "tclass    on RoCE, the IP traffic class, such as 106 for DSCP 26 with ECN\n"
	      "sl        on RoCE, the priority in a VLAN's tag, from 0 to 7\n"
	      "datapath  for UD: auto (default), verbs, or vendor for the adapter's own\n"
	      "footprint normal (default), or small for one of many links on a host\n", f);
}

static int ipor_parse_opt(struct link_util *lu, int argc, char **argv, struct nlmsghdr *n)
{
	unsigned int seen = 0;

	for (int i = 0; i < argc; i += 2) {
		const struct attribute *option = find_option(argv[i]);

		if (!option) {
			if (strcmp(argv[i], "help"))
				fprintf(stderr, "ipor: unknown option \"%s\"\n", argv[i]);
			ipor_print_help(lu, argc, argv, stderr);
			return -1;
		}
		if (i + 1 == argc) {
			fprintf(stderr, "ipor: \"%s\" needs a value\n", argv[i]);
			return -1;
		}
		if (seen & 1U << option->type)
			duparg(argv[i], argv[i + 1]);
		seen |= 1U << option->type;
		if (option->parse(n, option->type, argv[i + 1]))
			return -1;
	}
	return 0;
}

static void ipor_print_opt(struct link_util *lu, FILE *f, struct rtattr *tb[])
{
	if (!tb)
		return;

	for (size_t i = 0; i < COUNT(attributes); i++)
		if (tb[attributes[i].type])
			attributes[i].show(attributes[i].name, RTA_DATA(tb[attributes[i].type]));
}

struct link_util ipor_link_util = {
	.id		= IPOR_LINK_KIND,
	.maxattr	= IFLA_IPOR_MAX,
	.parse_opt	= ipor_parse_opt,
	.print_opt	= ipor_print_opt,
	.print_help	= ipor_print_help,
};
