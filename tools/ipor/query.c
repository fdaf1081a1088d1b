// SPDX-License-Identifier: GPL-2.0
/* Asks the driver through generic netlink, and turns its answers into JSON. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <linux/genetlink.h>
#include <stdlib.h>

#include "if_ipor.h"
#include "ipor.h"
#include "ipor_genl.h"

enum format { NUMBER, HEX, STRING, ADDRESS, IP, FLAG, NAME, NEST };

struct field {
	int		type;
	const char	*key;
	enum format	format;
	const void	*detail;	/* NAME: its names; NEST: its fields */
	size_t		count;		/* of names */
};

static const char * const modes[] = IPOR_MODE_NAMES;
static const char * const states[] = IPOR_STATE_NAMES;
static const char * const transports[] = IPOR_TRANSPORT_NAMES;
static const char * const errors[] = IPOR_ERROR_NAMES;
static const char * const datapaths[] = IPOR_DATAPATH_NAMES;
static const char * const reasons[] = IPOR_REASON_NAMES;
static const char * const refusals[] = IPOR_JOIN_REFUSAL_NAMES;
static const char * const memberships[] = IPOR_MEMBERSHIP_NAMES;
static const char * const footprints[] = IPOR_FOOTPRINT_NAMES;
static const char * const no_lanes[] = IPOR_NO_LANE_NAMES;

static const struct field info_fields[] = {
	{ IFLA_IPOR_DEVICE,	"device",	STRING },
	{ IFLA_IPOR_PORT,	"port",		NUMBER },
	{ IFLA_IPOR_PKEY,	"pkey",		HEX },
	{ IFLA_IPOR_MODE,	"mode",		NAME, modes, MNL_ARRAY_SIZE(modes) },
	{ IFLA_IPOR_LOCAL,	"local",	ADDRESS },
	{ IFLA_IPOR_SA,		"sa",		ADDRESS },
	{ IFLA_IPOR_TCLASS,	"tclass",	NUMBER },
	{ IFLA_IPOR_SL,		"sl",		NUMBER },
	{ IFLA_IPOR_FOOTPRINT,	"footprint",	NAME, footprints, MNL_ARRAY_SIZE(footprints) },
	{ IFLA_IPOR_STATE,	"state",	NAME, states, MNL_ARRAY_SIZE(states) },
	{ IFLA_IPOR_SA_STATUS,	"sa_status",	HEX },
	{ IFLA_IPOR_REFUSAL,	"refusal",	NAME, refusals, MNL_ARRAY_SIZE(refusals) },
	{ IFLA_IPOR_MEMBERSHIP,	"membership",	NAME, memberships, MNL_ARRAY_SIZE(memberships) },
	{ IFLA_IPOR_MCAST_MTU,	"mcast_mtu",	NUMBER },
	{ IFLA_IPOR_DATAPATH,	"datapath",	NAME, datapaths, MNL_ARRAY_SIZE(datapaths) },
	{ IFLA_IPOR_DATAPATH_REASON, "datapath_reason", NAME, reasons, MNL_ARRAY_SIZE(reasons) },
	{}
};

static const struct field fields[] = {
	{ IPOR_A_IFINDEX,	"ifindex",	NUMBER },
	{ IPOR_A_IFNAME,	"ifname",	STRING },
	{ IPOR_A_LINK_INFO,	"",		NEST, info_fields },
	{ IPOR_A_GID,		"gid",		ADDRESS },
	{ IPOR_A_LID,		"lid",		NUMBER },
	{ IPOR_A_SL,		"sl",		NUMBER },
	{ IPOR_A_RATE,		"rate",		NUMBER },
	{ IPOR_A_RESOLVED,	"resolved",	FLAG },
	{ IPOR_A_ERROR,		"last_error",	NAME, errors, MNL_ARRAY_SIZE(errors) },
	{ IPOR_A_ERROR_AGE,	"error_age",	NUMBER },
	{ IPOR_A_SEND_ONLY,	"send_only",	FLAG },
	{ IPOR_A_QPN,		"qpn",		HEX },
	{ IPOR_A_PATH_MTU,	"path_mtu",	NUMBER },
	{ IPOR_A_TRANSPORT,	"transport",	NAME, transports, MNL_ARRAY_SIZE(transports) },
	{ IPOR_A_CONNECTIONS,	"connections",	NUMBER },
	{ IPOR_A_MTU,		"mtu",		NUMBER },
	{ IPOR_A_FIRST_IP,	"first_ip",	IP },
	{ IPOR_A_IDLE,		"idle",		NUMBER },
	{ IPOR_A_TX_BYTES,	"tx_bytes",	NUMBER },
	{ IPOR_A_TX_CONNECTION_BYTES, "tx_connection_bytes", NUMBER },
	{ IPOR_A_NO_LANE,	"no_lane",	NAME, no_lanes, MNL_ARRAY_SIZE(no_lanes) },
	{ IPOR_A_VERB,		"failed_verb",	STRING },
	{ IPOR_A_VERB_ERRNO,	"errno",	NUMBER },
	{}
};

static const struct field family_fields[] = {
	{ CTRL_ATTR_FAMILY_ID,	"id",		NUMBER },
	{}
};

static uint64_t number(const struct nlattr *attr)
{
	switch (mnl_attr_get_payload_len(attr)) {
	case sizeof(uint8_t):
		return mnl_attr_get_u8(attr);
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	default:
		return mnl_attr_get_u32(attr);
	}
}

static json_object *convert(const struct field *field, const struct nlattr *attr)
{
	const struct in6_addr *address = mnl_attr_get_payload(attr);
	const char * const *names = field->detail;
	char text[INET6_ADDRSTRLEN];

	switch (field->format) {
	case STRING:
		return json_object_new_string(mnl_attr_get_str(attr));
	case FLAG:
		return json_object_new_boolean(true);
	case ADDRESS:
	case IP:
		if (field->format == IP && IN6_IS_ADDR_V4MAPPED(address))
			inet_ntop(AF_INET, &address->s6_addr32[3], text, sizeof(text));
		else
			inet_ntop(AF_INET6, address, text, sizeof(text));
		return json_object_new_string(text);
	case HEX:
		snprintf(text, sizeof(text), HEX_FORMAT, (uint32_t)number(attr));
		return json_object_new_string(text);
	case NAME:
		/* A newer driver may know values that have no name here. */
		if (number(attr) < field->count)
			return json_object_new_string(names[number(attr)]);
		break;
	default:
		break;
	}
	return json_object_new_int64(number(attr));
}

static void add_attribute(json_object *object, const struct field *field,
			  const struct nlattr *attr)
{
	const struct nlattr *inner;

	while (field->key && field->type != mnl_attr_get_type(attr))
		field++;

	if (field->format == NEST)
		mnl_attr_for_each_nested(inner, attr)
			add_attribute(object, field->detail, inner);
	else if (field->key)
		json_object_object_add(object, field->key, convert(field, attr));
}

static int add_message(const struct nlmsghdr *message, void *array)
{
	const struct field *known = message->nlmsg_type == GENL_ID_CTRL ? family_fields : fields;
	json_object *object = json_object_new_object();
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, GENL_HDRLEN)
		add_attribute(object, known, attr);
	json_object_array_add(array, object);
	return MNL_CB_OK;
}

/* Send a request with at most one attribute. Returns the answers, or NULL and errno. */
static json_object *ask(struct mnl_socket *socket, uint16_t family, uint8_t command,
			uint16_t type, size_t len, const void *value)
{
	json_object *answers = json_object_new_array();
	struct genlmsghdr *header;
	struct nlmsghdr *request;

	request = netlink_request(family, family == GENL_ID_CTRL ? NLM_F_ACK : NLM_F_DUMP);
	header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	header->cmd = command;
	header->version = IPOR_GENL_VERSION;
	if (len)
		mnl_attr_put(request, type, len, value);

	return netlink_ask(socket, request, add_message, answers) ? NULL : answers;
}

static json_object *dump(struct mnl_socket *socket, uint16_t family, uint8_t command,
			 uint32_t ifindex)
{
	json_object *answers = ask(socket, family, command, IPOR_A_IFINDEX,
				   ifindex ? sizeof(ifindex) : 0, &ifindex);

	if (!answers)
		err(EXIT_FAILURE, "cannot ask the driver");
	return answers;
}

static int find_family(struct mnl_socket *socket)
{
	json_object *answers = ask(socket, GENL_ID_CTRL, CTRL_CMD_GETFAMILY, CTRL_ATTR_FAMILY_NAME,
				   sizeof(IPOR_GENL_NAME), IPOR_GENL_NAME);

	if (!answers && errno == ENOENT)
		errx(EXIT_FAILURE, "the module ipor is not loaded");
	if (!answers)
		err(EXIT_FAILURE, "cannot find the driver");
	return json_object_get_int(json_object_object_get(json_object_array_get_idx(answers, 0),
							  "id"));
}

json_object *query_links(unsigned int ifindex)
{
	struct mnl_socket *socket = netlink_open(NETLINK_GENERIC);
	json_object *all, *chosen = json_object_new_array();
	uint16_t family;

	family = find_family(socket);
	all = dump(socket, family, IPOR_CMD_LINK_GET, 0);
	for (size_t i = 0; i < json_object_array_length(all); i++) {
		json_object *link = json_object_array_get_idx(all, i);
		uint32_t index = json_object_get_int(json_object_object_get(link, "ifindex"));

		if (ifindex && index != ifindex)
			continue;

		json_object_object_add(link, "groups",
				       dump(socket, family, IPOR_CMD_GROUP_GET, index));
		json_object_object_add(link, "peers",
				       dump(socket, family, IPOR_CMD_PEER_GET, index));
		add_neighbours(json_object_object_get(link, "peers"), index);
		json_object_array_add(chosen, link);
	}
	return chosen;
}
