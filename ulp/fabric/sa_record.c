// SPDX-License-Identifier: GPL-2.0
/* The records that a link exchanges with ipor-sa. A reply may hold anything. */

#include <linux/bitfield.h>

#include "fabric/sa_record.h"
#include "wire.h"

/* The SA's part of a MAD's status */
#define IPOR_SA_STATUS			0xff00

/* Seconds */
#define IPOR_LEASE_DEFAULT		60
#define IPOR_LEASE_MIN			3
#define IPOR_LEASE_MAX			3600

#define IPOR_MCMEMBER_SL		GENMASK(31, 28)
#define IPOR_MCMEMBER_FLOW_LABEL	GENMASK(27, 8)
#define IPOR_MCMEMBER_HOP_LIMIT		GENMASK(7, 0)

void ipor_sa_write_member(const struct ib_sa_mcmember_rec *record,
			  struct ipor_mcmember *wire)
{
	wire->mgid = record->mgid;
	wire->port_gid = record->port_gid;
	wire->qkey = record->qkey;
	wire->traffic_class = record->traffic_class;
	wire->pkey = record->pkey;
	wire->sl_flow_hop =
		be32_encode_bits(record->sl, IPOR_MCMEMBER_SL) |
		be32_encode_bits(be32_to_cpu(record->flow_label),
				 IPOR_MCMEMBER_FLOW_LABEL) |
		be32_encode_bits(record->hop_limit, IPOR_MCMEMBER_HOP_LIMIT);
	wire->scope_state = record->join_state;
}

/* Returns -EINVAL only if the SA refused. */
int ipor_sa_check_reply(const struct ib_sa_mad *reply, u16 attribute)
{
	const struct ib_mad_hdr *header = &reply->mad_hdr;
	u16 status = be16_to_cpu(header->status);

	if (header->class_version != IB_SA_CLASS_VERSION ||
	    header->method != IB_MGMT_METHOD_GET_RESP ||
	    be16_to_cpu(header->attr_id) != attribute)
		return -EPROTO;

	/*
	 * A host whose daemon is not running says that the method is
	 * unsupported.
	 */
	if (status & ~IPOR_SA_STATUS)
		return -ECONNREFUSED;
	return status ? -EINVAL : 0;
}

/* Complete the request in @record. The link checks the MTU and the rate. */
int ipor_sa_read_member(const struct ib_sa_mad *reply,
			struct ib_sa_mcmember_rec *record)
{
	const struct ipor_mcmember *wire = (const void *)reply->data;
	u32 flow_label;

	if (memcmp(&wire->mgid, &record->mgid, sizeof(record->mgid)) ||
	    memcmp(&wire->port_gid, &record->port_gid,
		   sizeof(record->port_gid)) ||
	    be16_to_cpu(wire->pkey ^ record->pkey) & IPOR_PKEY_MASK ||
	    !(wire->scope_state & record->join_state))
		return -EPROTO;

	record->qkey = wire->qkey;
	record->mtu = wire->mtu & IPOR_MCMEMBER_VALUE;
	record->traffic_class = wire->traffic_class;
	record->rate = wire->rate & IPOR_MCMEMBER_VALUE;
	record->sl = be32_get_bits(wire->sl_flow_hop, IPOR_MCMEMBER_SL);
	flow_label = be32_get_bits(wire->sl_flow_hop, IPOR_MCMEMBER_FLOW_LABEL);
	record->flow_label = cpu_to_be32(flow_label);
	record->hop_limit =
		be32_get_bits(wire->sl_flow_hop, IPOR_MCMEMBER_HOP_LIMIT);
	return 0;
}

/* A join's reply has the lease, in seconds, as its attribute modifier. */
unsigned int ipor_sa_read_lease(const struct ib_sa_mad *reply)
{
	return clamp_t(u32,
		       be32_to_cpu(reply->mad_hdr.attr_mod) ?:
		       IPOR_LEASE_DEFAULT,
		       IPOR_LEASE_MIN, IPOR_LEASE_MAX);
}

/* Complete the request in @path, except for the next hop. */
int ipor_sa_read_path(const struct ib_sa_mad *reply, struct sa_path_rec *path)
{
	struct sa_path_rec answer = {};

	ib_sa_unpack_path((void *)reply->data, &answer);
	if (memcmp(&answer.dgid, &path->dgid, sizeof(path->dgid)) ||
	    memcmp(&answer.sgid, &path->sgid, sizeof(path->sgid)) ||
	    !answer.mtu)
		return -EPROTO;

	path->reversible = 1;
	path->sl = answer.sl;
	path->traffic_class = answer.traffic_class;
	path->flow_label = answer.flow_label;
	path->mtu_selector = IB_SA_EQ;
	path->mtu = answer.mtu;
	path->rate_selector = IB_SA_EQ;
	path->rate = answer.rate;
	path->packet_life_time_selector = IB_SA_EQ;
	path->packet_life_time = answer.packet_life_time;
	return 0;
}
