// SPDX-License-Identifier: GPL-2.0
/* MCMemberRecord: join, create, leave and query. */
#include <string.h>

#include "sa.h"
#include "scale.h"

#define HAS(name)	UMAD_SA_MCM_COMP_MASK_##name
#define HAS_TO_JOIN	(HAS(MGID) | HAS(PORT_GID) | HAS(JOIN_STATE))
#define HAS_TO_CREATE	(HAS(QKEY) | HAS(TCLASS) | HAS(PKEY) | HAS(SL) | HAS(FLOW_LABEL))

#define SCOPE_BITS	0xf0
#define JOIN_STATE_BITS	0x0f
#define PROXY_JOIN_BIT	0x80

/* A request's record, with a valid wish in each of mtu, rate and pkt_life. */
struct query {
	struct umad_sa_mcmember_record record;
	uint64_t mask;
	uint8_t join_state;
};

/* The bits of sl_flow_hop that the mask names. */
static __be32 sl_flow_hop_bits(uint64_t mask)
{
	return htobe32((mask & HAS(SL) ? 0xf0000000 : 0) |
		       (mask & HAS(FLOW_LABEL) ? 0x0fffff00 : 0) |
		       (mask & HAS(HOP_LIMIT) ? 0x000000ff : 0));
}

static bool pkeys_match(__be16 a, __be16 b)
{
	return !(be16toh(a ^ b) & ~PKEY_FULL_MEMBER) && be16toh(a | b) & PKEY_FULL_MEMBER;
}

/* The components that all the IPoIB groups of a domain have in common. */
static bool shares_link_with(const struct query *query, const struct group *group)
{
	const struct umad_sa_mcmember_record *asked = &query->record, *has = &group->record;

	return (!(query->mask & HAS(QKEY)) || asked->qkey == has->qkey) &&
	       (!(query->mask & HAS(PKEY)) || pkeys_match(asked->pkey, has->pkey)) &&
	       (!(query->mask & HAS(TCLASS)) || asked->tclass == has->tclass) &&
	       !((asked->sl_flow_hop ^ has->sl_flow_hop) & sl_flow_hop_bits(query->mask));
}

static bool group_matches(const struct query *query, const struct group *group)
{
	const struct umad_sa_mcmember_record *asked = &query->record, *has = &group->record;

	return shares_link_with(query, group) &&
	       (!(query->mask & HAS(MLID)) || asked->mlid == has->mlid) &&
	       (!(query->mask & HAS(SCOPE)) ||
		!((asked->scope_state ^ has->scope_state) & SCOPE_BITS)) &&
	       wish_accepts(&mtu_scale, asked->mtu, has->mtu) &&
	       wish_accepts(&rate_scale, asked->rate, has->rate) &&
	       wish_accepts(&lifetime_scale, asked->pkt_life, has->pkt_life);
}

/* With no @port_gid the record describes the group alone. */
static void answer_with(struct exchange *exchange, const struct group *group,
			const uint8_t *port_gid, uint8_t join_state)
{
	struct umad_sa_mcmember_record record = group->record;

	if (port_gid)
		memcpy(record.portgid, port_gid, GID_SIZE);
	umad_sa_mcm_set_join_state(&record, port_gid ? join_state : 0);
	exchange_add(exchange, &record, sizeof(record));
}

static uint16_t sender_lid(const struct sa *sa, const struct exchange *exchange)
{
	return sa->fabric.is_roce ? 0 : be16toh(exchange->sender->lid);
}

/*
 * A port speaks for itself alone. InfiniBand requests show only a LID, so
 * there a GID belongs to the LID that first joined with it.
 */
static uint16_t check_sender(const struct sa *sa, const struct exchange *exchange,
			     const uint8_t *port_gid)
{
	const struct port *port;

	if (sa->fabric.is_roce)
		return gid_compare(port_gid, exchange->sender->gid) ? SA_STATUS(REQ_INVALID) : 0;
	if (memcmp(port_gid, sa->fabric.subnet_prefix, sizeof(sa->fabric.subnet_prefix)))
		return SA_STATUS(INVALID_GID);
	port = port_find(&sa->registry, port_gid);
	return port && port->lid != sender_lid(sa, exchange) ? SA_STATUS(REQ_INVALID) : 0;
}

static bool may_create_mgid(const struct sa *sa, const struct query *query)
{
	const uint8_t *mgid = query->record.mgid;
	uint8_t broadcast_mgid[GID_SIZE];
	const struct group *broadcast;

	if (mgid[0] != 0xff)
		return false;
	if (mgid_is_ipoib(mgid)) {
		mgid_to_broadcast(mgid, broadcast_mgid);
		broadcast = group_find(&sa->registry, broadcast_mgid);
		return broadcast && shares_link_with(query, broadcast);
	}
	/* Three flags are reserved, and so are the link-local MGIDs that an SA assigns. */
	return !(mgid[1] & 0xe0) && !(mgid[2] == 0xa0 && mgid[3] == 0x1b &&
				      (mgid[1] & 0x0f) == UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL);
}

static void assign_mgid(struct sa *sa, const struct query *query, uint8_t *mgid)
{
	uint8_t scope = query->mask & HAS(SCOPE) ? query->record.scope_state >> 4 :
						   UMAD_SA_MCM_ADDR_SCOPE_LINK_LOCAL;

	memcpy(mgid, (uint8_t[]){ 0xff, 0x10 | scope, 0xa0, 0x1b }, 4);
	memcpy(&mgid[4], sa->fabric.subnet_prefix, sizeof(sa->fabric.subnet_prefix));
	do {
		__be32 id = htobe32(++sa->mgids_assigned);

		memcpy(&mgid[12], &id, sizeof(id));
	} while (group_find(&sa->registry, mgid));
}

/* Describes the group that @query would create. Its domain fills the gaps and sets the limits. */
static uint16_t plan_group(struct sa *sa, const struct query *query,
			   struct umad_sa_mcmember_record *plan)
{
	const struct umad_sa_mcmember_record *asked = &query->record;
	__be32 given = sl_flow_hop_bits(query->mask);
	static const uint8_t no_mgid[GID_SIZE];
	const struct group *broadcast;

	if (!(query->join_state & JOIN_STATE_FULL))
		return SA_STATUS(REQ_INVALID);
	if ((query->mask & HAS_TO_CREATE) != HAS_TO_CREATE)
		return SA_STATUS(INSUF_COMPS);
	broadcast = domain_broadcast_group(sa, be16toh(asked->pkey));
	if (!broadcast)
		return SA_STATUS(REQ_INVALID);

	*plan = broadcast->record;
	if (!gid_compare(asked->mgid, no_mgid))
		assign_mgid(sa, query, plan->mgid);
	else if (may_create_mgid(sa, query))
		memcpy(plan->mgid, asked->mgid, GID_SIZE);
	else
		return SA_STATUS(REQ_INVALID);

	plan->qkey = asked->qkey;
	plan->mlid = query->mask & HAS(MLID) ? asked->mlid : 0;
	plan->tclass = asked->tclass;
	plan->pkey = asked->pkey;
	plan->sl_flow_hop = (asked->sl_flow_hop & given) | (plan->sl_flow_hop & ~given);
	plan->scope_state = umad_sa_mcm_set_scope_state(plan->mgid[1] & 0x0f, query->join_state);
	if (!wish_grant(&mtu_scale, asked->mtu, &plan->mtu) ||
	    !wish_grant(&rate_scale, asked->rate, &plan->rate) ||
	    !wish_grant(&lifetime_scale, asked->pkt_life, &plan->pkt_life))
		return SA_STATUS(REQ_INVALID);
	return 0;
}

static bool has_room(const struct sa *sa, const struct group *group, const uint8_t *port_gid)
{
	const struct port *port = port_find(&sa->registry, port_gid);

	if (group && member_find(group, port_gid))
		return true;
	return (group || sa->registry.group_count < sa->config.max_groups) &&
	       sa->registry.member_count < sa->config.max_members &&
	       (!port || port->group_count < sa->config.max_groups_per_port);
}

static uint16_t join(struct sa *sa, struct exchange *exchange, const struct query *query)
{
	struct group *group = group_find(&sa->registry, query->record.mgid);
	const uint8_t *port_gid = query->record.portgid;
	struct umad_sa_mcmember_record plan;
	uint8_t held;

	if (query->mask & HAS(PKEY) && !(be16toh(query->record.pkey) & ~PKEY_FULL_MEMBER))
		return SA_STATUS(REQ_INVALID);
	if (!group) {
		uint16_t status = plan_group(sa, query, &plan);

		if (status)
			return status;
	} else if (!query->join_state || !group_matches(query, group)) {
		return SA_STATUS(REQ_INVALID);
	}
	if (!has_room(sa, group, port_gid)) {
		sa->counters[COUNT_OVER_LIMIT]++;
		return SA_STATUS(NO_RESOURCES);
	}

	if (!group)
		group = group_add(&sa->registry, &plan);
	held = member_join(&sa->registry, group, port_gid, sender_lid(sa, exchange),
			   query->join_state, sa->now_ms);
	answer_with(exchange, group, port_gid, held);
	if (sa->fabric.is_roce)
		exchange->answer_modifier = sa->config.lease;
	return 0;
}

static uint16_t leave(struct sa *sa, struct exchange *exchange, const struct query *query)
{
	struct group *group = group_find(&sa->registry, query->record.mgid);
	struct member *member = group ? member_find(group, query->record.portgid) : NULL;
	struct umad_sa_mcmember_record reply;

	if (!member || !query->join_state || query->join_state & ~member->join_state)
		return SA_STATUS(REQ_INVALID);

	memcpy(&reply, exchange->record, sizeof(reply));
	reply.mtu = exactly(reply.mtu);
	reply.rate = exactly(reply.rate);
	reply.pkt_life = exactly(reply.pkt_life);
	reply.scope_state = group->record.scope_state;
	umad_sa_mcm_set_join_state(&reply, member_leave(&sa->registry, member, query->join_state));
	exchange_add(exchange, &reply, sizeof(reply));
	return 0;
}

/* Only a request with the SA key learns who the members are. */
static void list_one(struct exchange *exchange, const struct query *query,
		     const struct group *group, const uint8_t *port_gid, uint8_t join_state)
{
	if (!(query->mask & HAS(JOIN_STATE)) || query->join_state == join_state)
		answer_with(exchange, group, exchange->trusted ? port_gid : NULL, join_state);
}

/* Returns how many members it walked. */
static unsigned int list_group(struct exchange *exchange, const struct query *query,
			       const struct group *group)
{
	const struct member *member;

	if (!group_matches(query, group) ||
	    (query->mask & HAS(PROXY_JOIN) && query->record.proxy_join & PROXY_JOIN_BIT))
		return 0;

	if (query->mask & HAS(PORT_GID)) {
		member = member_find(group, query->record.portgid);
		if (member)
			list_one(exchange, query, group, member->gid, member->join_state);
		return 0;
	}
	if (!exchange->trusted) {
		list_one(exchange, query, group, NULL, group->record.scope_state & JOIN_STATE_BITS);
		return 0;
	}
	TAILQ_FOREACH(member, &group->members, in_group)
		list_one(exchange, query, group, member->gid, member->join_state);
	return group->member_count;
}

static uint16_t list(struct sa *sa, struct exchange *exchange, const struct query *query)
{
	const struct group *group;

	if (query->mask & HAS(MGID)) {
		group = group_find(&sa->registry, query->record.mgid);
		if (group)
			exchange->records_walked += list_group(exchange, query, group);
	} else {
		TAILQ_FOREACH(group, &sa->registry.groups, in_registry)
			exchange->records_walked += 1 + list_group(exchange, query, group);
	}
	return 0;
}

static bool parse_query(const struct exchange *exchange, struct query *query)
{
	struct umad_sa_mcmember_record *record = &query->record;
	uint64_t mask = exchange->mask;

	memcpy(record, exchange->record, sizeof(*record));
	query->mask = mask;
	query->join_state = record->scope_state & JOIN_STATE_BITS;
	record->mtu = wish_from_request(record->mtu, mask, HAS(MTU_SEL) | HAS(MTU));
	record->rate = wish_from_request(record->rate, mask, HAS(RATE_SEL) | HAS(RATE));
	record->pkt_life = wish_from_request(record->pkt_life, mask,
					     HAS(LIFE_TIME_SEL) | HAS(LIFE_TIME));
	return wish_is_valid(&mtu_scale, record->mtu) && wish_is_valid(&rate_scale, record->rate);
}

uint16_t mcmember_serve(struct sa *sa, struct exchange *exchange)
{
	bool is_query = method_is_query(exchange->method);
	struct query query;
	uint16_t status;

	if (!is_query && (exchange->mask & HAS_TO_JOIN) != HAS_TO_JOIN)
		return SA_STATUS(INSUF_COMPS);
	if (!parse_query(exchange, &query))
		return SA_STATUS(REQ_INVALID);
	if (is_query)
		return list(sa, exchange, &query);

	status = check_sender(sa, exchange, query.record.portgid);
	if (status)
		return status;
	if (exchange->method == UMAD_METHOD_SET)
		return join(sa, exchange, &query);
	return leave(sa, exchange, &query);
}
