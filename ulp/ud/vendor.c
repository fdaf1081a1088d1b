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
	struct ipor_vendor *vendor;
	int err;

	vendor = kzalloc(sizeof(*vendor), GFP_KERNEL);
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
		ud->device->vendor_is_broken = !vendor->owns_qp;
		kfree(vendor);
		return err;
	}

	if (vendor->owns_qp && !parent)
		ud->device->vendor_is_taken = true;
	ud->vendor = vendor;
	return 0;
}

/* After ipor_vendor_unplug(), and after the last child has been destroyed */
void ipor_vendor_destroy(struct ipor_vendor *vendor)
{
	/* Neither vendor guards what its netdevs share against a new one. */
	ASSERT_RTNL();
	vendor->destructor(vendor->ctx->dev);
	if (vendor->owns_qp && !vendor->parent)
		vendor->ud->device->vendor_is_taken = false;
	kfree(vendor);
}

/* Under RTNL, before the netdev is registered: run the vendor's ndo_init. */
int ipor_vendor_plug(struct ipor_vendor *vendor)
{
	struct net_device *dev = vendor->ctx->dev;
	struct ipor_ud *ud = vendor->ud;
	struct net *net = dev_net(dev);
	struct ipor_addr addr = {};
	int err;

	/* hfi1 reads the QPN from the address, and mlx5 writes it there. */
	addr.flags_qpn = cpu_to_be32(ud->qpn);
	dev_addr_set(dev, (const u8 *)&addr);
	/* mlx5 takes any netdev with the parent's index for the parent. */
	if (vendor->parent)
		dev_net_set(dev, dev_net(vendor->parent->ctx->dev));
	err = vendor->ops.netdev->ndo_init(dev);
	dev_net_set(dev, net);
	if (ipor_verb_check(vendor->ctx, "the vendor's ndo_init", err))
		return err;

	memcpy(&addr, dev->dev_addr, sizeof(addr));
	ud->qpn = ipor_addr_qpn(&addr);
	ud->offloads = vendor->features;
	ipor_vendor_add_tap(vendor);
	vendor->plugged = true;
	if (vendor->parent)
		list_add(&vendor->sibling, &vendor->parent->children);
	return 0;
}

/* Undo ipor_vendor_plug(), if it has run. */
void ipor_vendor_unplug(struct ipor_vendor *vendor)
{
	struct net_device *dev = vendor->ctx->dev;

	if (!vendor->plugged)
		return;

	ASSERT_RTNL();
	ipor_vendor_down(vendor);
	/* A failed register_netdevice() has freed hfi1's counters. */
	if (dev->reg_state == NETREG_REGISTERED ||
	    dev->reg_state == NETREG_UNREGISTERING)
		ipor_ud_vendor_stats(vendor->ud, &vendor->last_stats);
	/* hfi1 may free its counters, so their readers must have left. */
	smp_store_release(&vendor->plugged, false);
	__dev_remove_pack(&vendor->tap);
	synchronize_net();
	if (!vendor->deaf)
		vendor->ops.netdev->ndo_uninit(dev);
	list_del(&vendor->sibling);
}

/* Any context: read what a vendor has counted, and zeroes for the rest. */
void ipor_ud_vendor_stats(const struct ipor_ud *ud,
			  struct rtnl_link_stats64 *stats)
{
	const struct ipor_vendor *vendor = ud->vendor;
	struct net_device *dev = ud->io->ctx->dev;

	memset(stats, 0, sizeof(*stats));
	if (!vendor)
		return;

	rcu_read_lock();
	/* Pairs with ipor_vendor_unplug(). */
	if (!smp_load_acquire(&vendor->plugged))
		*stats = vendor->last_stats;
	else if (vendor->ops.netdev->ndo_get_stats64)
		vendor->ops.netdev->ndo_get_stats64(dev, stats);
	else if (dev->tstats)
		dev_get_tstats64(dev, stats);
	rcu_read_unlock();
}

/* The operations that the netdev passes its controls on to, or NULL */
const struct ipor_vendor_ops *ipor_ud_vendor_ops(const struct ipor_ud *ud)
{
	return ipor_ud_uses_vendor(ud) ? &ud->vendor->ops : NULL;
}
