// SPDX-License-Identifier: GPL-2.0
/* The flow tables that lead an underlay QP's packets to a TIR. Only outer headers count. */
#include "hca.h"

#define KEY_SIZE		BYTES(fte_match_set_lyr_2_4)
#define MATCH_OUTER_HEADERS	BIT(0)
#define MAX_TABLE_DEPTH		255

struct flow_table {
	struct object object;
	u32 miss_table;
	GTree *rules;		/* by index */
};

struct rule {
	u8 mask[KEY_SIZE], value[KEY_SIZE];
	u32 next_table, tir;	/* with neither, it drops */
};

static int compare_indexes(const void *a, const void *b, void *unused)
{
	return (a > b) - (a < b);
}

static void take_context(struct flow_table *table, const u8 *context)
{
	table->miss_table = GET(flow_table_context, context, table_miss_action) ?
			    GET(flow_table_context, context, table_miss_id) : 0;
}

static enum command_status table_init(struct object *object)
{
	struct flow_table *table = container_of(object, struct flow_table, object);

	table->rules = g_tree_new_full(compare_indexes, NULL, NULL, g_free);
	take_context(table, AT(create_flow_table_in, object->command, flow_table_context));
	return STATUS_OK;
}

static void table_exit(struct object *object)
{
	g_tree_unref(container_of(object, struct flow_table, object)->rules);
}

const struct object_ops flow_table_ops = {
	.size = sizeof(struct flow_table),
	.init = table_init,
	.exit = table_exit,
};

static enum command_status group_init(struct object *object)
{
	u32 criteria = GET(create_flow_group_in, object->command, match_criteria_enable);

	if (criteria & ~MATCH_OUTER_HEADERS)
		return refuse(object->hca, STATUS_BAD_PARAMETER, "rules match only outer headers");
	if (!object_hold(object, FLOW_TABLE, GET(create_flow_group_in, object->command, table_id)))
		return STATUS_BAD_RESOURCE;
	return STATUS_OK;
}

const struct object_ops flow_group_ops = { .size = sizeof(struct object), .init = group_init };

enum command_status steering_modify_table(struct command *cmd)
{
	struct flow_table *table = object_need(cmd->hca, FLOW_TABLE,
					       GET(modify_flow_table_in, cmd->in, table_id));

	if (!table)
		return STATUS_BAD_RESOURCE;
	take_context(table, AT(modify_flow_table_in, cmd->in, flow_table_context));
	return STATUS_OK;
}

/* A modifier of 1 takes the root away. */
enum command_status steering_set_root(struct command *cmd)
{
	u32 qpn = GET(set_flow_table_root_in, cmd->in, underlay_qpn);
	struct qp *qp = object_need(cmd->hca, QP, qpn);

	if (!qp)
		return STATUS_BAD_RESOURCE;
	qp->root_table = cmd->modifier ? 0 : GET(set_flow_table_root_in, cmd->in, table_id);
	return STATUS_OK;
}

static bool take_destination(struct rule *rule, const u8 *flow)
{
	const u8 *destination = AT(flow_context, flow, destination);
	u32 number = GET(dest_format_struct, destination, destination_id);
	unsigned int count = GET(flow_context, flow, destination_list_size);

	if (count != 1)
		return !count;
	switch (GET(dest_format_struct, destination, destination_type)) {
	case MLX5_IFC_FLOW_DESTINATION_TYPE_TIR:
		rule->tir = number;
		return true;
	case MLX5_IFC_FLOW_DESTINATION_TYPE_FLOW_TABLE:
		rule->next_table = number;
		return true;
	}
	return false;
}

enum command_status steering_set_rule(struct command *cmd)
{
	const u8 *flow = AT(set_fte_in, cmd->in, flow_context);
	struct flow_table *table;
	struct rule rule = { };
	struct object *group;

	table = object_need(cmd->hca, FLOW_TABLE, GET(set_fte_in, cmd->in, table_id));
	group = object_need(cmd->hca, FLOW_GROUP, GET(flow_context, flow, group_id));
	if (!table || !group)
		return STATUS_BAD_RESOURCE;
	if (!take_destination(&rule, flow))
		return refuse(cmd->hca, STATUS_BAD_PARAMETER, "a rule leads to one TIR or table");
	memcpy(rule.mask, AT(create_flow_group_in, group->command, match_criteria), KEY_SIZE);
	memcpy(rule.value, AT(flow_context, flow, match_value), KEY_SIZE);
	g_tree_replace(table->rules, GUINT_TO_POINTER(GET(set_fte_in, cmd->in, flow_index)),
		       g_memdup2(&rule, sizeof(rule)));
	return STATUS_OK;
}

enum command_status steering_delete_rule(struct command *cmd)
{
	unsigned int index = GET(delete_fte_in, cmd->in, flow_index);
	struct flow_table *table = object_need(cmd->hca, FLOW_TABLE,
					       GET(delete_fte_in, cmd->in, table_id));

	if (!table)
		return STATUS_BAD_RESOURCE;
	if (!g_tree_remove(table->rules, GUINT_TO_POINTER(index)))
		return refuse(cmd->hca, STATUS_BAD_RESOURCE, "no rule %u", index);
	return STATUS_OK;
}

static void make_key(u8 *key, const struct packet *packet, const struct ip_packet *ip)
{
	size_t padding = sizeof(struct in6_addr) - ip->address_len;
	const u8 *ports = packet->payload + ip->transport;

	if (packet->len >= sizeof(__be16))
		SET(fte_match_set_lyr_2_4, key, ethertype, lduw_be_p(packet->payload));
	if (!ip->version)
		return;
	SET(fte_match_set_lyr_2_4, key, ip_version, ip->version);
	SET(fte_match_set_lyr_2_4, key, ip_protocol, ip->protocol);
	memcpy(AT(fte_match_set_lyr_2_4, key, src_ipv4_src_ipv6) + padding,
	       ip->addresses, ip->address_len);
	memcpy(AT(fte_match_set_lyr_2_4, key, dst_ipv4_dst_ipv6) + padding,
	       ip->addresses + ip->address_len, ip->address_len);
	if (ip->protocol == IPPROTO_TCP)
		memcpy(AT(fte_match_set_lyr_2_4, key, tcp_sport), ports, 2 * sizeof(__be16));
	else if (ip->protocol == IPPROTO_UDP)
		memcpy(AT(fte_match_set_lyr_2_4, key, udp_sport), ports, 2 * sizeof(__be16));
}

static const struct rule *first_match(const struct flow_table *table, const u8 *key)
{
	for (GTreeNode *node = g_tree_node_first(table->rules); node;
	     node = g_tree_node_next(node)) {
		const struct rule *rule = g_tree_node_value(node);
		u8 differs = 0;

		for (size_t i = 0; i < KEY_SIZE; i++)
			differs |= (key[i] ^ rule->value[i]) & rule->mask[i];
		if (!differs)
			return rule;
	}
	return NULL;
}

struct tir *steering_find_tir(struct qp *qp, const struct packet *packet,
			      const struct ip_packet *ip)
{
	struct hca *hca = qp->object.hca;
	struct flow_table *table = object_find(hca, FLOW_TABLE, qp->root_table);
	u8 key[KEY_SIZE] = { };

	make_key(key, packet, ip);
	for (int depth = 0; table && depth < MAX_TABLE_DEPTH; depth++) {
		const struct rule *rule = first_match(table, key);

		if (rule && rule->tir)
			return object_find(hca, TIR, rule->tir);
		table = object_find(hca, FLOW_TABLE, rule ? rule->next_table : table->miss_table);
	}
	return NULL;
}
