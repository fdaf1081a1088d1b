// SPDX-License-Identifier: GPL-2.0
/* RoCE without an SA: every host derives the same records by itself. */

#include "fabric.h"
#include "roce.h"
#include "ulp.h"

/* Ethernet enforces no partition, so the Q_Key keeps the domains apart. */
#define IPOR_LOCAL_QKEY(pkey)	(((pkey) & IPOR_PKEY_MASK) << 16 | 0x0b1b)
#define IPOR_LOCAL_HOP_LIMIT	64
/* 4.096 us * 2^13 is 34 ms. ib_cm adds the peer's ACK delay. */
#define IPOR_LOCAL_LIFETIME	13

static int ipor_local_join(struct ipor_join *join)
{
	const struct ipor_port_view *view = &join->link->view;
	struct ib_sa_mcmember_rec record = join->request;

	record.qkey = cpu_to_be32(IPOR_LOCAL_QKEY(view->pkey));
	record.mtu_selector = IB_SA_EQ;
	record.mtu = ib_mtu_int_to_enum(view->mtu);
	record.rate_selector = IB_SA_EQ;
	record.rate = IB_RATE_PORT_CURRENT;
	record.hop_limit = IPOR_LOCAL_HOP_LIMIT;
	ipor_join_done(join, 0, 0, &record);
	return 0;
}

static void ipor_local_leave(struct ipor_join *join)
{
}

static int ipor_local_resolve(struct ipor_query *query)
{
	struct sa_path_rec *path = &query->path;

	path->reversible = 1;
	path->mtu_selector = IB_SA_EQ;
	path->mtu = query->link->record.mtu;
	path->rate_selector = IB_SA_EQ;
	path->rate = IB_RATE_PORT_CURRENT;
	path->packet_life_time_selector = IB_SA_EQ;
	path->packet_life_time = IPOR_LOCAL_LIFETIME;
	return ipor_roce_resolve(query);
}

const struct ipor_fabric ipor_fabric_local = {
	/* There is no SA to spare, only the underlay's table of neighbours. */
	.turns		= 64,
	.join		= ipor_local_join,
	.leave		= ipor_local_leave,
	.resolve	= ipor_local_resolve,
	.release	= ipor_roce_release,
};
