// SPDX-License-Identifier: GPL-2.0
/* Resizes and repairs a live link's UD rings, and leaves the rest alone. */

#include <linux/iopoll.h>
#include <linux/rtnetlink.h>
#include <linux/sched/mm.h>

#include "ud/verbs.h"

/* A device that has not flushed a replaced ring by then has hung. */
#define IPOR_FLUSH_TIMEOUT	(10 * HZ)
/* How long a resize waits, under RTNL, for the rings that the last one left */
#define IPOR_DRAIN_WAIT_US	USEC_PER_SEC

static void ipor_verbs_replace_rings(struct ipor_verbs *verbs,
				     struct ipor_verbs_sender *sender)
{
	struct ipor_verbs_rings *rings = &sender->next;
	struct ipor_queue *queue = rings->sq->queue;

	lockdep_assert_held(&verbs->rings_lock);
	sender->old = sender->rings;
	sender->replaced_at = jiffies;
	if (rings->rq)
		verbs->new_qpns = true;
	if (ipor_verbs_fill_rings(rings))
		ipor_io_fault(queue->io);

	__netif_tx_lock_bh(queue->txq);
	sender->rings = *rings;
	WRITE_ONCE(sender->qpn, rings->sq->qp->qp_num);
	if (ipor_io_is_live(queue->io))
		ipor_verbs_wake_queue(verbs, queue);
	__netif_tx_unlock_bh(queue->txq);
	*rings = (struct ipor_verbs_rings) {};

	if (ipor_sq_drain(sender->old.sq))
		ipor_io_fault(queue->io);
	ipor_wake(verbs->ctx, IPOR_EVENT_UD);
}

/* Free the old rings if they have drained. Returns false if they remain. */
static bool ipor_verbs_reap(struct ipor_verbs_sender *sender)
{
	struct ipor_verbs_rings *old = &sender->old;

	if (old->sq && ipor_sq_completed(old->sq) == ipor_sq_posted(old->sq) &&
	    (!old->rq || ipor_rq_is_flushed(old->rq))) {
		/* NAPI may still be on its way out of the last completion. */
		synchronize_net();
		ipor_verbs_destroy_rings(old);
	}
	return !old->sq;
}

/*
 * One failed send ends a UD queue pair, and rxe fails a send whenever its
 * underlay drops the packet. So replacing a queue pair has to be cheap.
 */
static void ipor_verbs_repair_sender(struct ipor_verbs *verbs,
				     struct ipor_queue *queue)
{
	struct ipor_verbs_sender *sender = &verbs->senders[queue->index];

	if (!ipor_verbs_reap(sender)) {
		verbs->draining = true;
		if (ipor_worker_due(&verbs->ctx->worker,
				    sender->replaced_at + IPOR_FLUSH_TIMEOUT))
			ipor_io_fault(queue->io);
	} else if (ipor_sq_failure(sender->rings.sq) ||
		   (sender->rings.rq && ipor_rq_has_failed(sender->rings.rq))) {
		if (ipor_verbs_create_rings(verbs, queue,
					    verbs->ud->built_rings.tx,
					    &sender->next))
			ipor_io_fault(queue->io);
		else
			ipor_verbs_replace_rings(verbs, sender);
	}
}

void ipor_verbs_service(struct ipor_verbs *verbs, bool event)
{
	struct ipor_io *io = verbs->ud->io;
	struct ipor_queue *queue;
	bool announce;

	if (!event && !verbs->draining)
		return;

	verbs->draining = false;
	mutex_lock(&verbs->rings_lock);
	ipor_for_each_queue(queue, io)
		if (ipor_verbs_sends_on(verbs, queue))
			ipor_verbs_repair_sender(verbs, queue);
	announce = verbs->new_qpns;
	verbs->new_qpns = false;
	mutex_unlock(&verbs->rings_lock);
	if (!announce)
		return;

	/* Hosts that reply to a source QPN must hear that it has changed. */
	rtnl_lock();
	if (ipor_io_is_live(io))
		__netdev_notify_peers(verbs->ctx->dev);
	rtnl_unlock();
}

static int ipor_verbs_prepare_tx(struct ipor_verbs *verbs, u32 depth)
{
	struct ipor_verbs_sender *sender;
	struct ipor_queue *queue;
	bool reaped;
	int err;

	if (depth == verbs->ud->built_rings.tx)
		return 0;

	ipor_for_each_queue(queue, verbs->ud->io) {
		if (!ipor_verbs_sends_on(verbs, queue))
			break;

		/* The CQ has room for two senders, but not for three. */
		sender = &verbs->senders[queue->index];
		if (read_poll_timeout(ipor_verbs_reap, reaped, reaped,
				      USEC_PER_MSEC, IPOR_DRAIN_WAIT_US, false,
				      sender))
			return -EBUSY;

		err = ipor_verbs_create_rings(verbs, queue, depth,
					      &sender->next);
		if (err)
			return err;
	}
	return 0;
}

/* Under RTNL: change a live link's rings, or fail and change nothing. */
int ipor_verbs_resize(struct ipor_verbs *verbs,
		      const struct ipor_ring_sizes *sizes)
{
	struct ipor_verbs_sender *sender;
	struct ipor_ud *ud = verbs->ud;
	unsigned int noio, i;
	int err;

	/* Memory reclaim may be writing pages out over this link. */
	noio = memalloc_noio_save();
	mutex_lock(&verbs->rings_lock);
	err = ipor_verbs_prepare_tx(verbs, sizes->tx);
	if (!err && sizes->rx != ud->built_rings.rx) {
		ipor_queue_pause(verbs->rq->queue);
		err = ipor_rq_resize(verbs->rq, sizes->rx);
		ipor_queue_resume(verbs->rq->queue);
	}
	for (i = 0; i < ud->io->nr_queues; i++) {
		sender = &verbs->senders[i];
		if (err)
			ipor_verbs_destroy_rings(&sender->next);
		else if (sender->next.sq)
			ipor_verbs_replace_rings(verbs, sender);
	}
	if (!err)
		ud->built_rings = *sizes;
	mutex_unlock(&verbs->rings_lock);
	memalloc_noio_restore(noio);
	return err;
}
