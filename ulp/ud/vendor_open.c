// SPDX-License-Identifier: GPL-2.0
/*
 * Opens and closes the vendor's queues. A parent's stay open for as long as a
 * child receives through them, whether the parent's own link is up or not.
 *
 * They also stay open while a link restarts. mlx5 would hold RTNL for dozens of
 * firmware commands for each queue. hfi1 does not wait for its sends when it
 * closes, and their late completions would damage a reopened ring.
 */

#include <linux/rtnetlink.h>

#include "ud/vendor.h"

static void ipor_vendor_close_queues(struct ipor_vendor *vendor)
{
	struct net_device *dev = vendor->ctx->dev;

	if (!vendor->is_open)
		return;

	vendor->is_open = false;
	ipor_vendor_lock(&vendor->ops);
	vendor->ops.netdev->ndo_stop(dev);
	ipor_vendor_unlock(&vendor->ops);
}

static int ipor_vendor_open_queues(struct ipor_vendor *vendor)
{
	struct net_device *dev = vendor->ctx->dev;
	int err;

	if (vendor->is_open)
		return 0;

	ipor_vendor_lock(&vendor->ops);
	err = vendor->ops.netdev->ndo_open(dev);
	ipor_vendor_unlock(&vendor->ops);
	if (err)
		return ipor_verb_check(vendor->ctx, "the vendor's ndo_open",
				       err);

	vendor->is_open = true;
	netif_tx_start_all_queues(dev);
	return 0;
}

/*
 * The vendor sizes its buffers by the MTU. They must hold what the group
 * allows, whatever the user has set, and what each child's group allows.
 */
static int ipor_vendor_fit_buffers(struct ipor_vendor *vendor, int mtu)
{
	const struct net_device_ops *ops = vendor->ops.netdev;
	struct net_device *dev = vendor->ctx->dev;
	unsigned int link_mtu = dev->mtu;
	int err = 0;

	if (vendor->users && mtu <= vendor->rn->mtu)
		return 0;

	if (ops->ndo_change_mtu) {
		ipor_vendor_lock(&vendor->ops);
		err = ops->ndo_change_mtu(dev, mtu);
		ipor_vendor_end_change(dev, &vendor->ops);
		WRITE_ONCE(dev->mtu, link_mtu);
	}
	if (!err)
		vendor->rn->mtu = mtu;
	return ipor_verb_check(vendor->ctx, "the vendor's ndo_change_mtu", err);
}

static int ipor_vendor_get(struct ipor_vendor *vendor, int mtu)
{
	int err;

	err = ipor_vendor_fit_buffers(vendor, mtu);
	if (err)
		return err;

	err = ipor_vendor_open_queues(vendor);
	if (err)
		return err;

	vendor->users++;
	return 0;
}

static void ipor_vendor_put(struct ipor_vendor *vendor)
{
	if (vendor && !--vendor->users)
		ipor_vendor_close_queues(vendor);
}

/*
 * A parent's queues open for a child. mlx5 would pass the parent's own packets
 * up too, unless its ndo_uninit has made it forget the parent's QPN.
 */
static int ipor_vendor_get_parent(struct ipor_vendor *parent, int mtu)
{
	if (!parent->is_open && !parent->deaf) {
		parent->ops.netdev->ndo_uninit(parent->ctx->dev);
		parent->deaf = true;
	}
	return ipor_vendor_get(parent, mtu);
}

/* Undo that for a parent's own link, without disturbing its children. */
static int ipor_vendor_listen(struct ipor_vendor *vendor)
{
	int err = 0;

	if (vendor->deaf)
		err = vendor->ops.netdev->ndo_init(vendor->ctx->dev);
	vendor->deaf = err;
	return ipor_verb_check(vendor->ctx, "the vendor's ndo_init", err);
}

static int ipor_vendor_use(struct ipor_vendor *vendor)
{
	const struct ipor_binding *binding = vendor->ud->binding;
	u16 pkey_index = binding->port_info.pkey_index;
	struct ipor_vendor *child;
	int err;

	/* mlx5 reads the P_Key's index only when it opens. */
	if (vendor->owns_qp &&
	    (READ_ONCE(vendor->stalled) || pkey_index != vendor->pkey_index))
		ipor_vendor_close_queues(vendor);
	WRITE_ONCE(vendor->stalled, false);
	vendor->pkey_index = pkey_index;
	vendor->rn->set_id(vendor->ctx->dev, pkey_index);

	if (vendor->parent) {
		err = ipor_vendor_get_parent(vendor->parent,
					     binding->group_mtu);
		if (err)
			return err;
	}

	err = ipor_vendor_listen(vendor);
	if (err)
		goto put_parent;

	err = ipor_vendor_get(vendor, binding->group_mtu);
	if (err)
		goto put_parent;

	/* A link that restarts now holds the queues twice. */
	ipor_vendor_down(vendor);
	vendor->in_use = true;
	return 0;

put_parent:
	ipor_vendor_put(vendor->parent);
	/* Children that have lost these queues open them when they restart. */
	if (!vendor->is_open)
		list_for_each_entry(child, &vendor->children, sibling)
			ipor_io_fault(child->ud->io);
	return err;
}

int ipor_vendor_open(struct ipor_vendor *vendor)
{
	int err = 0;

	rtnl_lock();
	/* Otherwise a restart is on its way. */
	if (netif_running(vendor->ctx->dev) && ipor_ud_wants_vendor(vendor->ud))
		err = ipor_vendor_use(vendor);
	rtnl_unlock();
	return err;
}

/* hfi1 keeps the P_Key's value, whose membership bit may have changed. */
void ipor_vendor_service(struct ipor_vendor *vendor)
{
	if (!vendor->owns_qp)
		vendor->rn->set_id(vendor->ctx->dev, vendor->pkey_index);
}

void ipor_vendor_down(struct ipor_vendor *vendor)
{
	ASSERT_RTNL();
	if (!vendor->in_use)
		return;

	vendor->in_use = false;
	ipor_vendor_put(vendor);
	ipor_vendor_put(vendor->parent);
}
