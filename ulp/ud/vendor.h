/* SPDX-License-Identifier: GPL-2.0 */
/*
 * UD by the vendor's datapath, which the device's driver sets up in the link's
 * own netdev (struct rdma_netdev). It comes in two flavours:
 *
 * mlx5 owns the queue pair. Only a device's first netdev has receive queues,
 * and each later one is a child that receives through those.
 *
 * hfi1 sends by a verbs queue pair of ours, and takes its unicast packets away.
 * Multicast still arrives by verbs.
 */
#ifndef _IPOR_UD_VENDOR_H
#define _IPOR_UD_VENDOR_H

#include "ud/ud.h"

struct ipor_vendor {
	/* Constant */
	struct ipor_ud			*ud;
	struct ipor_ctx			*ctx;
	struct rdma_netdev		*rn;
	struct ipor_vendor_ops		ops;
	void				(*destructor)(struct net_device *dev);
	netdev_features_t		features;
	bool				owns_qp;	/* mlx5's flavour */
	struct ipor_vendor		*parent;	/* has our queues */
	struct packet_type		tap;

	/* Under RTNL */
	bool				plugged;	/* read under RCU too */
	struct rtnl_link_stats64	last_stats;	/* once it is not */
	struct list_head		children;
	struct list_head		sibling;
	bool				in_use;		/* by its own link */
	unsigned int			users;	/* that, and children in use */
	bool				is_open;
	bool				deaf;	/* to its own QPN */
	u16				pkey_index;	/* while open */

	/* Written under RTNL, and read anywhere */
	bool				has_rules;	/* for children too */
	bool				stamps_all;	/* received packets */

	bool				stalled;	/* any context */
};

/* vendor.c */
int ipor_vendor_create(struct ipor_ud *ud, struct ipor_ctx *ctx,
		       struct ipor_vendor *parent);
void ipor_vendor_destroy(struct ipor_vendor *vendor);
int ipor_vendor_plug(struct ipor_vendor *vendor);
void ipor_vendor_unplug(struct ipor_vendor *vendor);

/* vendor_open.c */
int ipor_vendor_open(struct ipor_vendor *vendor);
void ipor_vendor_service(struct ipor_vendor *vendor);
void ipor_vendor_down(struct ipor_vendor *vendor);

/* vendor_tx.c */
void ipor_vendor_send(struct ipor_ud_sender *sender, struct sk_buff *skb,
		      const struct ipor_target *to);

/* vendor_rx.c */
void ipor_vendor_add_tap(struct ipor_vendor *vendor);

static inline bool ipor_vendor_owns_qp(const struct ib_device *ibdev)
{
	return !(ibdev->attrs.kernel_cap_flags & IBK_RDMA_NETDEV_OPA);
}

/* "ethtool -L" frees the rings of queues that it leaves running. */
static inline bool ipor_vendor_has_ring(const struct ipor_queue *queue)
{
	return queue->index < READ_ONCE(queue->txq->dev->real_num_tx_queues);
}

static inline bool ipor_ud_uses_vendor(const struct ipor_ud *ud)
{
	return READ_ONCE(ud->datapath) == IPOR_DATAPATH_VENDOR;
}

/* False from the decision to leave the vendor, which takes a restart */
static inline bool ipor_ud_wants_vendor(const struct ipor_ud *ud)
{
	return READ_ONCE(ud->reason) == IPOR_REASON_OFFERED;
}

#endif /* _IPOR_UD_VENDOR_H */
