// SPDX-License-Identifier: GPL-2.0
/*
 * Chooses a link's datapath: the vendor's where possible, and else verbs. A
 * link can later go over to verbs, but never back. All of it runs under RTNL.
 */

#include <linux/if_arp.h>
#include <linux/module.h>
#include <linux/rtnetlink.h>

#include "ud/vendor.h"
#include "ud/verbs.h"

/* mlx5 gives its queue pair this Q_Key, whatever the group's. */
#define IPOR_VENDOR_QKEY	0x0b1b

static bool ipor_vendor_datapath = true;
module_param_named(vendor_datapath, ipor_vendor_datapath, bool, 0644);
MODULE_PARM_DESC(vendor_datapath,
		 "Let new links use the adapter's own datapath for UD");

/* Returns false if the port offers no datapath of its own. */
bool ipor_ud_netdev_needs(const struct ipor_port *port,
			  struct ipor_netdev_needs *needs)
{
	struct ib_device *ibdev = port->ibdev;
	struct rdma_netdev_alloc_params params;

	if (!ibdev->ops.rdma_netdev_get_params ||
	    ibdev->ops.rdma_netdev_get_params(ibdev, port->num,
					      RDMA_NETDEV_IPOIB, &params))
		return false;

	needs->priv_size = params.sizeof_priv;
	/* mlx5's transmit queues include traffic classes that it never uses. */
	needs->queues = ipor_vendor_owns_qp(ibdev) ? params.rxqs : params.txqs;
	needs->queues = min_t(unsigned int, needs->queues, IPOR_MAX_QUEUES);
	return true;
}

/* Does the device have its first netdev, of ours or of ib_ipoib's? */
static bool ipor_vendor_is_taken(const struct ipor_ud *ud,
				 const struct ipor_ctx *ctx)
{
	bool taken = ud->device->vendor_is_taken;
	struct net_device *other;
	struct net *net;

	rcu_read_lock();
	for_each_net_rcu(net)
		for_each_netdev_rcu(net, other)
			taken |= other->type == ARPHRD_INFINIBAND &&
				 other->dev.parent == ctx->ibdev->dev.parent &&
				 other->header_ops != ctx->dev->header_ops;
	rcu_read_unlock();
	return taken;
}

static bool ipor_ud_asks_for_vendor(const struct ipor_config *config,
				    bool owns_qp)
{
	if (config->datapath != IPOR_DATAPATH_AUTO)
		return config->datapath == IPOR_DATAPATH_VENDOR;
	/* ib_ipoib gets no link on an adapter whose datapath another has. */
	if (owns_qp && !config->dropin)
		return false;
	return config->footprint != IPOR_FOOTPRINT_SMALL &&
	       READ_ONCE(ipor_vendor_datapath);
}

static enum ipor_datapath_reason
ipor_ud_try_vendor(struct ipor_ud *ud, struct ipor_ctx *ctx,
		   struct ipor_config *config, struct ipor_ud *parent_ud)
{
	bool owns_qp = ipor_vendor_owns_qp(ctx->ibdev);
	struct ipor_vendor *parent = NULL;
	struct ipor_netdev_needs needs;
	unsigned int queues, fewest;

	if (!ipor_ud_netdev_needs(ctx->port, &needs))
		return IPOR_REASON_NOT_OFFERED;
	if (!ipor_ud_asks_for_vendor(config, owns_qp))
		return IPOR_REASON_OPTION;

	if (owns_qp && parent_ud && ipor_ud_wants_vendor(parent_ud))
		parent = parent_ud->vendor;
	else if (owns_qp && ipor_vendor_is_taken(ud, ctx))
		return IPOR_REASON_TAKEN;

	/* mlx5 counts a child's packets by the index of its parent's queue. */
	fewest = parent ? parent_ud->io->nr_queues : 0;
	queues = config->tx_queues ?: needs.queues;
	if (config->tx_queues != config->rx_queues || queues > needs.queues ||
	    queues < fewest)
		return IPOR_REASON_QUEUES;
	/* hfi1 sizes its rings by this. */
	if (!owns_qp && ctx->dev->tx_queue_len < IPOR_MIN_RING)
		return IPOR_REASON_QUEUES;

	if (ud->device->vendor_is_broken || ipor_vendor_create(ud, ctx, parent))
		return IPOR_REASON_FAILED;

	/* On an adapter with port timestamps, mlx5 keeps a queue back. */
	queues = min(queues, ctx->dev->real_num_tx_queues);
	if (queues < fewest) {
		ipor_ud_exit(ud);
		return IPOR_REASON_QUEUES;
	}

	config->tx_queues = queues;
	config->rx_queues = queues;
	return IPOR_REASON_OFFERED;
}

/**
 * ipor_ud_choose() - choose a new link's datapath
 * @ud: the link's UD, zeroed
 * @device: shared with the device's other links
 * @ctx: the link's context
 * @config: gets the vendor's number of queues, if that is chosen
 * @parent: the UD of the link's parent, or NULL
 * @extack: gets the reason for a failure
 *
 * This comes before the link has queues. ipor_ud_exit() must follow, also if
 * the link gets no further.
 *
 * Return: 0, or a negative errno.
 */
int ipor_ud_choose(struct ipor_ud *ud, struct ipor_ud_device *device,
		   struct ipor_ctx *ctx, struct ipor_config *config,
		   struct ipor_ud *parent, struct netlink_ext_ack *extack)
{
	ud->device = device;
	ud->reason = ipor_ud_try_vendor(ud, ctx, config, parent);
	if (parent)
		ud->as_enhanced = parent->as_enhanced;
	else if (config->dropin && ipor_vendor_owns_qp(ctx->ibdev))
		ud->as_enhanced = ud->reason != IPOR_REASON_NOT_OFFERED &&
				  ud->reason != IPOR_REASON_OPTION;
	if (ud->vendor || config->datapath != IPOR_DATAPATH_VENDOR)
		return 0;

	if (ud->reason == IPOR_REASON_NOT_OFFERED)
		NL_SET_ERR_MSG(extack, "The device has no datapath of its own");
	else if (ud->reason == IPOR_REASON_TAKEN)
		NL_SET_ERR_MSG(extack,
			       "Another link, or ib_ipoib, has the device's datapath");
	else if (ud->reason == IPOR_REASON_QUEUES)
		NL_SET_ERR_MSG(extack,
			       "The device's datapath cannot have these numbers of queues");
	else
		NL_SET_ERR_MSG(extack, "The device's datapath failed to start");
	return -EOPNOTSUPP;
}

/* Part the vendor from the netdev, which must precede unregistering that. */
void ipor_ud_unplug(struct ipor_ud *ud)
{
	if (ud->vendor)
		ipor_vendor_unplug(ud->vendor);
}

/* Give up the QPN in the link's address, whether the vendor's or ours. */
static void ipor_ud_release_qpn(struct ipor_ud *ud)
{
	ipor_ud_unplug(ud);
	ipor_verbs_destroy(ud);
}

/* Create what verbs lack. A new queue pair gives the link a new QPN. */
static int ipor_ud_use_verbs(struct ipor_ud *ud)
{
	struct ipor_queue *queue;
	int err;

	if (ipor_ud_uses_vendor(ud))
		ipor_ud_release_qpn(ud);

	ipor_for_each_queue(queue, ud->io) {
		err = ipor_queue_create_cq(queue);
		if (err)
			return err;
	}
	if (!ud->verbs) {
		err = ipor_verbs_create(ud, false);
		if (err)
			return err;
	}

	WRITE_ONCE(ud->datapath, IPOR_DATAPATH_VERBS);
	WRITE_ONCE(ud->outruns_lanes, false);
	ipor_io_share_txqs(ud->io, false);
	return 0;
}

static int ipor_ud_use_vendor(struct ipor_ud *ud)
{
	int err;

	ud->datapath = IPOR_DATAPATH_VENDOR;
	ud->outruns_lanes = !ud->vendor->owns_qp;
	ipor_io_share_txqs(ud->io, true);
	if (!ud->vendor->owns_qp) {
		err = ipor_queue_create_cq(&ud->io->queues[0]);
		if (err)
			return err;

		err = ipor_verbs_create(ud, true);
		if (err)
			return err;
	}
	return ipor_vendor_plug(ud->vendor);
}

/* After ipor_ud_choose(): set the datapath up, and so give the link its QPN. */
int ipor_ud_init(struct ipor_ud *ud, struct ipor_io *io,
		 const struct ipor_binding *binding,
		 ipor_discovered_fn *discovered)
{
	int err;

	ud->io = io;
	ud->binding = binding;
	ud->discovered = discovered;
	ud->rings.tx = io->ctx->limits.ud_send_depth;
	ud->rings.rx = io->ctx->limits.ud_recv_depth;
	err = ipor_ud_create_senders(ud);
	if (err)
		return err;

	if (ud->vendor) {
		err = ipor_ud_use_vendor(ud);
		if (!err || binding->config->datapath == IPOR_DATAPATH_VENDOR)
			return err;

		ud->reason = IPOR_REASON_FAILED;
	}
	return ipor_ud_use_verbs(ud);
}

/* Undo ipor_ud_choose() and ipor_ud_init(). A second call does nothing. */
void ipor_ud_exit(struct ipor_ud *ud)
{
	ipor_ud_unplug(ud);
	if (ud->vendor)
		ipor_vendor_destroy(ud->vendor);
	ud->vendor = NULL;
	ipor_verbs_destroy(ud);
	kfree(ud->senders);
	ud->senders = NULL;
}

/*
 * Decide that a link will use verbs from its next start. It stops now, and the
 * caller must see that it restarts. Children that receive through its queues
 * stop too, and restart with verbs.
 */
static void ipor_ud_leave_vendor(struct ipor_ud *ud,
				 enum ipor_datapath_reason reason)
{
	struct ipor_vendor *child;

	ASSERT_RTNL();
	WRITE_ONCE(ud->reason, reason);
	ipor_io_stop(ud->io);
	ipor_vendor_down(ud->vendor);
	list_for_each_entry(child, &ud->vendor->children, sibling) {
		if (ipor_ud_wants_vendor(child->ud))
			WRITE_ONCE(child->ud->reason, reason);
		ipor_io_stop(child->ud->io);
		ipor_vendor_down(child);
		ipor_wake(child->ctx, IPOR_EVENT_RESTART);
	}
}

/* A queue pair cannot change its CQ, so the address's goes with queue 0's. */
static void ipor_ud_drop_failed_cq(struct ipor_ud *ud, struct ipor_queue *queue)
{
	if (!queue->index && ud->verbs) {
		/* hfi1 has tied its datapath to that queue pair. */
		if (ipor_ud_wants_vendor(ud))
			ipor_ud_leave_vendor(ud, IPOR_REASON_FAILED);
		ipor_ud_release_qpn(ud);
	}
	ipor_queue_destroy_cq(queue);
}

/**
 * ipor_ud_prepare() - settle a link's datapath and QPN for its next start
 * @ud: the link's UD
 * @qkey: the broadcast group's
 *
 * This replaces failed CQs, and goes over to verbs if the vendor will not do.
 * Either may change the QPN.
 *
 * Context: RTNL, while UD is not open. After a failure it must not be opened.
 * Return: 0, or a negative errno.
 */
int ipor_ud_prepare(struct ipor_ud *ud, __be32 qkey)
{
	struct ipor_queue *queue;

	if (ipor_ud_wants_vendor(ud) && ud->vendor->owns_qp &&
	    qkey != cpu_to_be32(IPOR_VENDOR_QKEY))
		ipor_ud_leave_vendor(ud, IPOR_REASON_QKEY);

	ipor_for_each_queue(queue, ud->io)
		if (ipor_queue_has_failed(queue))
			ipor_ud_drop_failed_cq(ud, queue);
	return ipor_ud_wants_vendor(ud) ? 0 : ipor_ud_use_verbs(ud);
}
