// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a link's UD. Each operation goes to verbs, to the vendor, or on hfi1 to
 * both. The worker calls them, unless a comment says otherwise.
 */

#include <linux/rtnetlink.h>

#include "ud/vendor.h"
#include "ud/verbs.h"

/* Get ready to send and receive, by the binding's record. */
int ipor_ud_open(struct ipor_ud *ud)
{
	int err;

	ud->built_rings.tx = READ_ONCE(ud->rings.tx);
	ud->built_rings.rx = READ_ONCE(ud->rings.rx);
	ipor_moderation_fit_ring(ud->io, ud->built_rings.rx);
	if (ud->verbs) {
		err = ipor_verbs_open(ud->verbs);
		if (err)
			return err;
	}
	if (!ipor_ud_uses_vendor(ud))
		return 0;

	err = ipor_vendor_open(ud->vendor);
	if (err && ud->verbs)
		ipor_verbs_stop(ud->verbs);
	return err;
}

/* Under RTNL, once the link is not live: close what cannot outlast ndo_stop. */
void ipor_ud_down(struct ipor_ud *ud)
{
	if (ipor_ud_uses_vendor(ud))
		ipor_vendor_down(ud->vendor);
}

/*
 * Undo ipor_ud_open() without waiting for the fabric, and empty the CQs. The
 * link is not live, and has no connections. The vendor's queues stay open.
 */
void ipor_ud_stop(struct ipor_ud *ud)
{
	struct ipor_queue *queue;

	ipor_ud_stop_senders(ud);
	if (ud->verbs)
		ipor_verbs_stop(ud->verbs);
	else
		ipor_for_each_queue(queue, ud->io)
			ipor_queue_purge(queue);
}

/*
 * After ipor_ud_stop(): the link's P_Key has left its place in the port's
 * table. mlx5's queues would hear whichever partition comes there next.
 */
void ipor_ud_leave_partition(struct ipor_ud *ud)
{
	if (!ipor_ud_uses_vendor(ud) || !ud->vendor->owns_qp)
		return;

	rtnl_lock();
	ipor_vendor_down(ud->vendor);
	rtnl_unlock();
}

/* Do what is due on a live link, and with @event what IPOR_EVENT_UD asked. */
void ipor_ud_service(struct ipor_ud *ud, bool event)
{
	if (ipor_ud_uses_vendor(ud))
		ipor_vendor_service(ud->vendor);
	else
		ipor_verbs_service(ud->verbs, event);
}

/* From the netdev's watchdog: restart the link, since @queue has hung. */
void ipor_ud_timeout(struct ipor_ud *ud, unsigned int queue)
{
	if (ipor_ud_uses_vendor(ud) &&
	    !compat_vendor_tx_timeout(ud->io->ctx->dev, queue))
		WRITE_ONCE(ud->vendor->stalled, true);
	ipor_io_fault(ud->io);
}

int ipor_ud_attach(struct ipor_ud *ud, const struct ipor_mcast *mcast)
{
	u32 qkey = be32_to_cpu(ud->binding->record.qkey);
	struct ipor_ctx *ctx = ud->io->ctx;
	union ib_gid gid = mcast->gid;
	int err;

	if (!ipor_ud_uses_vendor(ud))
		return ipor_verbs_attach(ud->verbs, &gid, mcast->lid);

	/* This is also the only way to tell the vendor the Q_Key to send by. */
	err = ud->vendor->rn->attach_mcast(ctx->dev, ctx->ibdev, &gid,
					   mcast->lid, true, qkey);
	return ipor_verb_check(ctx, "the vendor's attach_mcast", err);
}

void ipor_ud_detach(struct ipor_ud *ud, const struct ipor_mcast *mcast)
{
	struct ipor_ctx *ctx = ud->io->ctx;
	union ib_gid gid = mcast->gid;

	/* hfi1 would not find a queue pair that has been reset. */
	if (ud->verbs)
		ipor_verbs_detach(ud->verbs, &gid, mcast->lid);
	else
		ud->vendor->rn->detach_mcast(ctx->dev, ctx->ibdev, &gid,
					     mcast->lid);
}

static int ipor_ud_resize(struct ipor_ud *ud,
			  const struct ipor_ring_sizes *sizes)
{
	int err = ud->verbs ? ipor_verbs_resize(ud->verbs, sizes) : 0;

	if (!err)
		ipor_moderation_fit_ring(ud->io, sizes->rx);
	return err;
}

/*
 * Under RTNL, just after the link has gone live: apply sizes that were set
 * after ipor_ud_open() read them.
 */
void ipor_ud_sync_rings(struct ipor_ud *ud)
{
	ASSERT_RTNL();
	if (!ipor_ud_resize(ud, &ud->rings))
		return;

	netdev_warn(ud->io->ctx->dev,
		    "no resources for the new rings, so the old ones stay\n");
	ud->rings = ud->built_rings;
}

/* Under RTNL: resize the rings, or fail and change nothing. */
int ipor_ud_set_rings(struct ipor_ud *ud, const struct ipor_ring_sizes *sizes)
{
	int err;

	ASSERT_RTNL();
	err = ipor_io_is_live(ud->io) ? ipor_ud_resize(ud, sizes) : 0;
	if (err)
		return err;

	WRITE_ONCE(ud->rings.tx, sizes->tx);
	WRITE_ONCE(ud->rings.rx, sizes->rx);
	return 0;
}

/* The longest IP packet that UD can send, whatever the group allows */
u32 ipor_ud_max_mtu(const struct ipor_ud *ud)
{
	if (ipor_ud_uses_vendor(ud))
		return U32_MAX;
	return ipor_limits_send_mtu(ud->io->ctx->port->quirks, U32_MAX);
}

/* The vendor has a queue for each CPU, too many to have connections each. */
unsigned int ipor_ud_max_rc_channels(const struct ipor_ud *ud)
{
	return ipor_ud_uses_vendor(ud) ? IPOR_USUAL_QUEUES : IPOR_MAX_QUEUES;
}

/* Any context: does ipor_discovery lack the port that a packet came from? */
bool ipor_ud_hides_source(const struct ipor_ud *ud)
{
	return ipor_ud_uses_vendor(ud);
}
