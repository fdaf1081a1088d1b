// SPDX-License-Identifier: GPL-2.0
/* PathRecord: the one path between two GIDs, with the values of its domain. */
#include <string.h>
#include <infiniband/sa.h>

#include "sa.h"
#include "scale.h"
#include "util.h"

#define HAS_SERVICE_ID	(BIT(0) | BIT(1))
#define HAS_DGID	BIT(2)
#define HAS_SGID	BIT(3)
#define HAS_DLID	BIT(4)
#define HAS_SLID	BIT(5)
#define HAS_FLOW_LABEL	BIT(8)
#define HAS_HOP_LIMIT	BIT(9)
#define HAS_TCLASS	BIT(10)
#define HAS_PKEY	BIT(13)
#define HAS_SL		BIT(15)
#define HAS_MTU		(BIT(16) | BIT(17))
#define HAS_RATE	(BIT(18) | BIT(19))
#define HAS_LIFETIME	(BIT(20) | BIT(21))

#define FLOW_LABEL_BITS	0x0fffff00
#define HOP_LIMIT_BITS	0x000000ff
#define SL_BITS		0x000f
#define REVERSIBLE	0x80

/* Without a subnet manager, a port's LID is known only from its joins. */
static bool find_lid(const struct sa *sa, const union ibv_gid *gid, __be16 *lid)
{
	const struct port *port = port_find(&sa->registry, gid->raw);

	*lid = port ? htobe16(port->lid) : 0;
	return port || sa->fabric.is_roce;
}

static void take_group_values(struct ibv_path_record *path, const struct group *group)
{
	uint32_t sl_flow_hop = be32toh(group->record.sl_flow_hop);

	path->flowlabel_hoplimit = htobe32(sl_flow_hop & (FLOW_LABEL_BITS | HOP_LIMIT_BITS));
	path->tclass = group->record.tclass;
	path->pkey = group->record.pkey;
	path->qosclass_sl = htobe16(sl_flow_hop >> 28);
	path->mtu = group->record.mtu;
	path->rate = group->record.rate;
	path->packetlifetime = group->record.pkt_life;
}

static void take_asked_values(struct ibv_path_record *path, const struct ibv_path_record *asked,
			      uint64_t mask)
{
	__be32 given = htobe32((mask & HAS_FLOW_LABEL ? FLOW_LABEL_BITS : 0) |
			       (mask & HAS_HOP_LIMIT ? HOP_LIMIT_BITS : 0));

	path->flowlabel_hoplimit = (asked->flowlabel_hoplimit & given) |
				   (path->flowlabel_hoplimit & ~given);
	if (mask & HAS_TCLASS)
		path->tclass = asked->tclass;
	if (mask & HAS_PKEY)
		path->pkey = asked->pkey;
	if (mask & HAS_SL)
		path->qosclass_sl = asked->qosclass_sl & htobe16(SL_BITS);
}

static bool find_unicast(const struct sa *sa, const struct ibv_path_record *asked, uint64_t mask,
			 struct ibv_path_record *path)
{
	uint16_t pkey = mask & HAS_PKEY ? be16toh(asked->pkey) : sa->config.domains[0].pkey;
	const struct group *broadcast = domain_broadcast_group(sa, pkey);

	if (!broadcast || !find_lid(sa, &asked->dgid, &path->dlid))
		return false;
	take_group_values(path, broadcast);
	take_asked_values(path, asked, mask);
	if (!gid_compare(&asked->sgid, &asked->dgid))
		path->packetlifetime = exactly(0);
	if (!wish_grant(&mtu_scale, asked->mtu, &path->mtu) ||
	    !wish_grant(&rate_scale, asked->rate, &path->rate) ||
	    !wish_grant(&lifetime_scale, asked->packetlifetime, &path->packetlifetime))
		return false;
	path->reversible_numpath = REVERSIBLE;
	return true;
}

/* A group's values are fixed: the request can only match them. */
static bool find_multicast(const struct sa *sa, const struct ibv_path_record *asked, uint64_t mask,
			   struct ibv_path_record *path)
{
	const struct group *group = group_find(&sa->registry, asked->dgid.raw);
	struct ibv_path_record wanted;

	if (!group || !member_find(group, asked->sgid.raw))
		return false;
	path->dlid = group->record.mlid;
	take_group_values(path, group);
	wanted = *path;
	take_asked_values(&wanted, asked, mask);
	return !memcmp(&wanted, path, sizeof(wanted)) &&
	       wish_accepts(&mtu_scale, asked->mtu, path->mtu) &&
	       wish_accepts(&rate_scale, asked->rate, path->rate) &&
	       wish_accepts(&lifetime_scale, asked->packetlifetime, path->packetlifetime);
}

uint16_t path_serve(struct sa *sa, struct exchange *exchange)
{
	struct ibv_path_record asked, path = {};
	uint64_t mask = exchange->mask;
	bool found;

	if (!method_is_query(exchange->method))
		return UMAD_STATUS_ATTR_NOT_SUPPORTED;

	memcpy(&asked, exchange->record, sizeof(asked));
	asked.mtu = wish_from_request(asked.mtu, mask, HAS_MTU);
	asked.rate = wish_from_request(asked.rate, mask, HAS_RATE);
	asked.packetlifetime = wish_from_request(asked.packetlifetime, mask, HAS_LIFETIME);
	if (!wish_is_valid(&mtu_scale, asked.mtu) || !wish_is_valid(&rate_scale, asked.rate))
		return SA_STATUS(REQ_INVALID);
	if (!(mask & HAS_DGID) || !(mask & HAS_SGID) ||
	    (mask & HAS_SERVICE_ID && ~mask & HAS_SERVICE_ID))
		return SA_STATUS(INSUF_COMPS);

	path.dgid = asked.dgid;
	path.sgid = asked.sgid;
	if (mask & HAS_SERVICE_ID)
		path.service_id = asked.service_id;
	if (asked.dgid.raw[0] == 0xff)
		found = find_multicast(sa, &asked, mask, &path);
	else
		found = find_unicast(sa, &asked, mask, &path);
	if (found && find_lid(sa, &asked.sgid, &path.slid) &&
	    (!(mask & HAS_DLID) || asked.dlid == path.dlid) &&
	    (!(mask & HAS_SLID) || asked.slid == path.slid))
		exchange_add(exchange, &path, sizeof(path));
	return 0;
}
