// SPDX-License-Identifier: GPL-2.0
/* The two forms of "ipor-sa show". */
#include <json.h>

#include "scale.h"
#include "show.h"
#include "util.h"

static const char *const counter_names[COUNTERS] = {
	[COUNT_RECEIVED] = "received",
	[COUNT_REFUSED] = "refused",
	[COUNT_MALFORMED] = "malformed",
	[COUNT_WRONG_KEY] = "wrong_key",
	[COUNT_THROTTLED] = "throttled",
	[COUNT_OVER_LIMIT] = "over_limit",
	[COUNT_UNDELIVERED] = "undelivered",
	[COUNT_EXPIRED] = "expired",
};

/* By JoinState bit. */
static const char *const join_state_names[] = {
	"full", "non-member", "send-only", "send-only-full"
};

/* Valid until the next call. */
static const char *gid_text(const uint8_t *gid)
{
	static char text[INET6_ADDRSTRLEN];

	return inet_ntop(AF_INET6, gid, text, sizeof(text));
}

static int seconds_left(const struct sa *sa, const struct member *member)
{
	return sa->config.lease - (sa->now_ms - member->renewed_ms) / 1000;
}

static void print_member(const struct sa *sa, const struct member *member, FILE *out)
{
	const char *separator = "";

	fprintf(out, "  %-37s ", gid_text(member->gid));
	for (unsigned int bit = 0; bit < ARRAY_SIZE(join_state_names); bit++) {
		if (member->join_state & BIT(bit)) {
			fprintf(out, "%s%s", separator, join_state_names[bit]);
			separator = ",";
		}
	}
	if (sa->fabric.is_roce)
		fprintf(out, ", expires in %d s\n", seconds_left(sa, member));
	else
		fprintf(out, ", LID %u\n", member->port->lid);
}

void show_table(const struct sa *sa, FILE *out)
{
	const struct member *member;
	const struct group *group;

	fprintf(out, "%-39s %-6s %-6s %-10s %5s %4s %2s %6s %7s\n", "GROUP", "MLID", "PKEY", "QKEY",
		"MTU", "RATE", "SL", "TCLASS", "MEMBERS");
	TAILQ_FOREACH(group, &sa->registry.groups, in_registry) {
		const struct umad_sa_mcmember_record *record = &group->record;

		fprintf(out, "%-39s 0x%04x 0x%04x 0x%08x %5s %4s %2u %6u %7u\n",
			gid_text(record->mgid), be16toh(record->mlid), be16toh(record->pkey),
			be32toh(record->qkey), scale_name(&mtu_scale, record->mtu),
			scale_name(&rate_scale, record->rate), be32toh(record->sl_flow_hop) >> 28,
			record->tclass, group->member_count);
		TAILQ_FOREACH(member, &group->members, in_group)
			print_member(sa, member, out);
	}
	for (int i = 0; i < COUNTERS; i++)
		fprintf(out, "%s%s %llu", i ? ", " : "\n", counter_names[i],
			(unsigned long long)sa->counters[i]);
	fputc('\n', out);
}

static struct json_object *put(struct json_object *object, const char *name,
			       struct json_object *value)
{
	json_object_object_add(object, name, allocated(value));
	return value;
}

static void put_number(struct json_object *object, const char *name, uint64_t value)
{
	put(object, name, json_object_new_uint64(value));
}

static struct json_object *member_json(const struct sa *sa, const struct member *member)
{
	struct json_object *object = allocated(json_object_new_object()), *states;

	put(object, "gid", json_object_new_string(gid_text(member->gid)));
	states = put(object, "join_state", json_object_new_array_ext(1));
	for (unsigned int bit = 0; bit < ARRAY_SIZE(join_state_names); bit++)
		if (member->join_state & BIT(bit))
			json_object_array_add(states,
					      json_object_new_string(join_state_names[bit]));
	if (sa->fabric.is_roce)
		put_number(object, "expires_in", seconds_left(sa, member));
	else
		put_number(object, "lid", member->port->lid);
	return object;
}

static struct json_object *group_json(const struct sa *sa, const struct group *group)
{
	struct json_object *object = allocated(json_object_new_object()), *members;
	const struct umad_sa_mcmember_record *record = &group->record;
	const struct member *member;
	uint32_t flow_label;
	uint8_t sl, hop_limit;

	umad_sa_mcm_get_sl_flow_hop(record->sl_flow_hop, &sl, &flow_label, &hop_limit);
	put(object, "mgid", json_object_new_string(gid_text(record->mgid)));
	put_number(object, "mlid", be16toh(record->mlid));
	put_number(object, "pkey", be16toh(record->pkey));
	put_number(object, "qkey", be32toh(record->qkey));
	put(object, "mtu", json_tokener_parse(scale_name(&mtu_scale, record->mtu)));
	put(object, "rate", json_tokener_parse(scale_name(&rate_scale, record->rate)));
	put_number(object, "sl", sl);
	put_number(object, "tclass", record->tclass);
	put_number(object, "flow_label", flow_label);
	put_number(object, "hop_limit", hop_limit);
	put(object, "configured", json_object_new_boolean(group->configured));
	members = put(object, "members", json_object_new_array());
	TAILQ_FOREACH(member, &group->members, in_group)
		json_object_array_add(members, member_json(sa, member));
	return object;
}

void show_json(const struct sa *sa, FILE *out)
{
	struct json_object *root = allocated(json_object_new_object()), *groups, *counters;
	const struct group *group;

	groups = put(root, "groups", json_object_new_array());
	TAILQ_FOREACH(group, &sa->registry.groups, in_registry)
		json_object_array_add(groups, group_json(sa, group));
	counters = put(root, "counters", json_object_new_object());
	for (int i = 0; i < COUNTERS; i++)
		put_number(counters, counter_names[i], sa->counters[i]);
	fprintf(out, "%s\n", json_object_to_json_string_ext(root, JSON_C_TO_STRING_PLAIN));
	json_object_put(root);
}
