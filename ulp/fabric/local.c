// SPDX-License-Identifier: GPL-2.0
/* RoCE without an SA: every host derives the same records by itself. */

#include "fabric/roce.h"

/* Ethernet enforces no partition, so the Q_Key keeps the domains apart. */
#define IPOR_LOCAL_QKEY(pkey)	(((pkey) & IPOR_PKEY_MASK) << 16 | 0x0b1b)
#define IPOR_LOCAL_HOP_LIMIT	64
/* 4.096 us * 2^13 is 34 ms. ib_cm adds the peer's ACK delay. */
#define IPOR_LOCAL_LIFETIME	13

static int ipor_local_join(struct ipor_join *join)
{
	const struct ipor_port_info *info = &join->binding->port_info;
	struct ib_sa_mcmember_rec record = join->request;

	record.qkey = cpu_to_be32(IPOR_LOCAL_QKEY(info->pkey));
	record.mtu_selector = IB_SA_EQ;
	record.mtu = ib_mtu_int_to_enum(info->mtu);
	record.rate_selector = IB_SA_EQ;
	record.rate = IB_RATE_PORT_CURRENT;
	record.traffic_class = join->binding->config->tclass;
	record.sl = join->binding->config->sl;
	record.hop_limit = IPOR_LOCAL_HOP_LIMIT;
	join->done(join, 0, 0, &record);
	return 0;
}

static void ipor_local_leave(struct ipor_join *join)
{
}

static int ipor_local_resolve(struct ipor_query *query)
{
	struct sa_path_rec *path = &query->path;
	struct rdma_dev_addr *route;
	int err;

	route = kzalloc(sizeof(*route), GFP_KERNEL);
	if (!route)
		return -ENOMEM;

	path->reversible = 1;
	path->sl = query->binding->record.sl;
	path->mtu_selector = IB_SA_EQ;
	path->mtu = query->binding->record.mtu;
	path->rate_selector = IB_SA_EQ;
	path->rate = IB_RATE_PORT_CURRENT;
	path->packet_life_time_selector = IB_SA_EQ;
	path->packet_life_time = IPOR_LOCAL_LIFETIME;
	query->priv = route;
	err = ipor_roce_resolve(query, route);
	if (err)
		kfree(route);
	return err;
}

static void ipor_local_release(struct ipor_query *query)
{
	rdma_addr_cancel(query->priv);
	kfree(query->priv);
}

const struct ipor_fabric ipor_fabric_local = {
	/* Requests load no SA here, only the underlay's table of neighbours. */
	.max_requests	= 64,
	.join		= ipor_local_join,
	.leave		= ipor_local_leave,
	.resolve	= ipor_local_resolve,
	.release	= ipor_local_release,
};
