// SPDX-License-Identifier: GPL-2.0
/* Has the device's driver set its datapath up in a netdev, and undoes that. */

#include <linux/rtnetlink.h>

#include "ud/vendor.h"

static int ipor_vendor_succeed(struct net_device *dev)
{
	return 0;
}

static void ipor_vendor_ignore(struct net_device *dev)
{
}

/* hfi1's operations call those that it finds in the netdev. */
static const struct net_device_ops ipor_vendor_inner_ops = {
	.ndo_init	= ipor_vendor_succeed,
	.ndo_uninit	= ipor_vendor_ignore,
	.ndo_open	= ipor_vendor_succeed,
	.ndo_stop	= ipor_vendor_succeed,
};

/* The vendor overwrites parts of the netdev. Keep its values apart. */
static int ipor_vendor_setup_netdev(struct ipor_vendor *vendor)
{
	static const struct ipor_addr no_address;
	struct ipor_ctx *ctx = vendor->ctx;
	struct net_device *dev = ctx->dev;
	int err;

	/* mlx5 may ask for the QPN in the address, which the user could set. */
	dev_addr_set(dev, (const u8 *)&no_address);
	vendor->ops.netdev = &ipor_vendor_inner_ops;
	swap(dev->netdev_ops, vendor->ops.netdev);
	swap(dev->ethtool_ops, vendor->ops.ethtool);
	swap(dev->hw_features, vendor->features);
	err = ipor_verb(ctx, rdma_init_netdev, ctx->ibdev, ctx->port->num,
			RDMA_NETDEV_IPOIB, dev->name, NET_NAME_UNKNOWN, NULL,
			dev);
	swap(dev->netdev_ops, vendor->ops.netdev);
	swap(dev->ethtool_ops, vendor->ops.ethtool);
	swap(dev->hw_features, vendor->features);
	swap(dev->priv_destructor, vendor->destructor);
	vendor->ops.lock = compat_decline_ops_lock(dev);
	return err;
}

/* Under RTNL, before the netdev is registered or has queues of ours. */
int ipor_vendor_create(struct ipor_ud *ud, struct ipor_ctx *ctx,
		       struct ipor_vendor *parent)
{
	unsigned int queues = max(ctx->dev->num_tx_queues,
				  ctx->dev->num_rx_queues);
	struct ipor_vendor *vendor;
	int err;

	vendor = kzalloc(struct_size(vendor, senders, queues), GFP_KERNEL);
	if (!vendor)
		return -ENOMEM;

	vendor->ud = ud;
	vendor->ctx = ctx;
	vendor->rn = netdev_priv(ctx->dev);
	vendor->owns_qp = ipor_vendor_owns_qp(ctx->ibdev);
	vendor->parent = parent;
	INIT_LIST_HEAD(&vendor->children);
	INIT_LIST_HEAD(&vendor->sibling);
	err = ipor_vendor_setup_netdev(vendor);
	if (err) {
		/* hfi1 would take its half-made receive queues for whole. */
		ctx->port->vendor_is_broken = !vendor->owns_qp;
		kfree(vendor);
		return err;
	}

	if (vendor->owns_qp && !parent) {
		ctx->port->vendor_is_taken = true;
		WRITE_ONCE(ctx->port->vendor_has_rules, false);
	}
	ud->vendor = vendor;
	return 0;
}

/* After ipor_vendor_uninit(), and after the last child has been destroyed */
void ipor_vendor_destroy(struct ipor_vendor *vendor)
{
	/* Neither vendor guards what its netdevs share against a new one. */
	ASSERT_RTNL();
	vendor->destructor(vendor->ctx->dev);
	if (vendor->owns_qp && !vendor->parent)
		vendor->ctx->port->vendor_is_taken = false;
	kfree(vendor);
}

/* hfi1 reads the QPN from the netdev's address, and mlx5 writes it there. */
static int ipor_vendor_init_netdev(struct ipor_vendor *vendor)
{
	struct ipor_addr addr = { cpu_to_be32(vendor->ud->qpn) };
	struct net_device *dev = vendor->ctx->dev;
	struct net *net = dev_net(dev);
	int err;

	dev_addr_set(dev, (const u8 *)&addr);
	/* mlx5 takes any netdev with the parent's index for the parent. */
	if (vendor->parent)
		dev_net_set(dev, dev_net(vendor->parent->ctx->dev));
	err = ipor_verb_check(vendor->ctx, "the vendor's ndo_init",
			      vendor->ops.netdev->ndo_init(dev));
	dev_net_set(dev, net);

	memcpy(&addr, dev->dev_addr, sizeof(addr));
	vendor->ud->qpn = ipor_addr_qpn(&addr);
	return err;
}

/* Under RTNL, before the netdev is registered */
int ipor_vendor_init(struct ipor_vendor *vendor)
{
	struct ipor_ud *ud = vendor->ud;
	int err = 0;

	if (!vendor->owns_qp)
		err = ipor_queue_create_cq(&ud->io->queues[0]) ?:
		      ipor_verbs_init(ud, true);
	if (err)
		return err;

	ipor_vendor_init_senders(vendor);
	err = ipor_vendor_init_netdev(vendor);
	if (err)
		return err;

	ipor_vendor_add_tap(vendor);
	vendor->initialized = true;
	if (vendor->parent)
		list_add(&vendor->sibling, &vendor->parent->children);
	ud->offloads = vendor->features;
	return 0;
}

/* Any context */
void ipor_vendor_stats(const struct ipor_vendor *vendor,
		       struct rtnl_link_stats64 *stats)
{
	struct net_device *dev = vendor->ctx->dev;

	rcu_read_lock();
	/* Pairs with ipor_vendor_uninit(). */
	if (!smp_load_acquire(&vendor->initialized))
		*stats = vendor->last_stats;
	else if (vendor->ops.netdev->ndo_get_stats64)
		vendor->ops.netdev->ndo_get_stats64(dev, stats);
	else if (dev->tstats)
		dev_get_tstats64(dev, stats);
	rcu_read_unlock();
}

/* Undo ipor_vendor_init(), if need be, except for hfi1's queue pair. */
void ipor_vendor_uninit(struct ipor_vendor *vendor)
{
	struct net_device *dev = vendor->ctx->dev;

	if (!vendor->initialized)
		return;

	ASSERT_RTNL();
	ipor_vendor_down(vendor->ud);
	/* A failed register_netdevice() has freed hfi1's counters. */
	if (dev->reg_state == NETREG_REGISTERED ||
	    dev->reg_state == NETREG_UNREGISTERING)
		ipor_vendor_stats(vendor, &vendor->last_stats);
	/* hfi1 may free its counters, so their readers must have left. */
	smp_store_release(&vendor->initialized, false);
	__dev_remove_pack(&vendor->tap);
	synchronize_net();
	if (!vendor->deaf)
		vendor->ops.netdev->ndo_uninit(dev);
	list_del(&vendor->sibling);
}

/* This is also the only way to tell the vendor the Q_Key for sending. */
static int ipor_vendor_attach(struct ipor_ud *ud,
			      const struct ipor_mcast *mcast)
{
	u32 qkey = be32_to_cpu(ud->binding->record.qkey);
	struct ipor_ctx *ctx = ud->vendor->ctx;
	union ib_gid gid = mcast->gid;
	int err;

	err = ud->vendor->rn->attach_mcast(ctx->dev, ctx->ibdev, &gid,
					   mcast->lid, true, qkey);
	return ipor_verb_check(ctx, "the vendor's attach_mcast", err);
}

static void ipor_vendor_detach(struct ipor_ud *ud,
			       const struct ipor_mcast *mcast)
{
	struct ipor_ctx *ctx = ud->vendor->ctx;
	union ib_gid gid = mcast->gid;

	/* hfi1 would not find a queue pair that has been reset. */
	if (ud->verbs)
		ipor_verbs_ops.detach(ud, mcast);
	else
		ud->vendor->rn->detach_mcast(ctx->dev, ctx->ibdev, &gid,
					     mcast->lid);
}

static int ipor_vendor_resize(struct ipor_ud *ud,
			      const struct ipor_sizes *sizes)
{
	return ud->verbs ? ipor_verbs_ops.resize(ud, sizes) : 0;
}

static void ipor_vendor_timeout(struct ipor_ud *ud, unsigned int queue)
{
	struct ipor_vendor *vendor = ud->vendor;

	if (!compat_vendor_tx_timeout(vendor->ctx->dev, queue))
		WRITE_ONCE(vendor->stalled, true);
}

const struct ipor_ud_ops ipor_vendor_ud_ops = {
	.open		= ipor_vendor_open,
	.down		= ipor_vendor_down,
	.stop		= ipor_vendor_stop,
	.send		= ipor_vendor_send,
	.flush		= ipor_vendor_flush,
	.attach		= ipor_vendor_attach,
	.detach		= ipor_vendor_detach,
	.resize		= ipor_vendor_resize,
	.timeout	= ipor_vendor_timeout,
	.service	= ipor_vendor_service,
};
