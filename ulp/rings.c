// SPDX-License-Identifier: GPL-2.0
/* Resizes and repairs a live link's UD rings, and leaves its connections alone. */

#include <linux/iopoll.h>
#include <linux/rtnetlink.h>
#include <linux/sched/mm.h>

#include "queue.h"

#define IPOR_FLUSH_TIME		(10 * HZ)
/* How long a resize waits, under RTNL, for the rings that the last one replaced */
#define IPOR_FLUSH_WAIT_US	USEC_PER_SEC

static void ipor_queue_replace_sq(struct ipor_queue *queue, struct ipor_sq *sq)
{
	queue->old_sq = queue->ud_sq;
	queue->replaced_at = jiffies;

	__netif_tx_lock_bh(queue->txq);
	ipor_sq_drop_backlog(queue->old_sq);
	queue->ud_sq = sq;
	WRITE_ONCE(queue->ud_qpn, sq->qp->qp_num);
	if (READ_ONCE(queue->link->live))
		netif_tx_wake_queue(queue->txq);
	__netif_tx_unlock_bh(queue->txq);

	if (ipor_sq_flush(queue->old_sq))
		ipor_link_fault(queue->link);
	ipor_wake(queue->link, IPOR_EVENT_RINGS);
}

/* Free the queue's old send ring if it has flushed. Returns false if it remains. */
static bool ipor_queue_reap_sq(struct ipor_queue *queue)
{
	struct ipor_sq *sq = queue->old_sq;

	if (sq && READ_ONCE(sq->tail) == sq->head) {
		/* NAPI may still be on its way out of the last completion. */
		synchronize_net();
		ipor_sq_destroy(sq);
		queue->old_sq = NULL;
	}
	return !queue->old_sq;
}

static void ipor_queue_repair(struct ipor_queue *queue)
{
	struct ipor_link *link = queue->link;
	struct ipor_sq *sq;

	if (!ipor_queue_reap_sq(queue)) {
		link->rings_flushing = true;
		if (ipor_due(link, queue->replaced_at + IPOR_FLUSH_TIME))
			ipor_link_fault(link);
	} else if (READ_ONCE(queue->ud_sq->failed)) {
		sq = ipor_ud_create_sq(queue, link->limits.ud_send_depth);
		if (sq)
			ipor_queue_replace_sq(queue, sq);
		else
			ipor_link_fault(link);
	}
}

/*
 * One failed send ends a UD queue pair, and rxe fails a send whenever its
 * underlay drops the packet. Replace that queue pair and leave the rest alone.
 */
void ipor_rings_repair(struct ipor_link *link)
{
	unsigned int i;

	link->rings_flushing = false;
	mutex_lock(&link->rings_lock);
	for (i = 0; i < link->nr_queues && link->queues[i].txq; i++)
		ipor_queue_repair(&link->queues[i]);
	mutex_unlock(&link->rings_lock);
}

static int ipor_rings_prepare_tx(struct ipor_link *link, u32 depth, struct ipor_sq **sqs)
{
	unsigned int i;
	bool reaped;

	if (depth == link->limits.ud_send_depth)
		return 0;

	for (i = 0; i < link->nr_queues && link->queues[i].txq; i++) {
		/* The CQ has room for two rings. */
		if (read_poll_timeout(ipor_queue_reap_sq, reaped, reaped, USEC_PER_MSEC,
				      IPOR_FLUSH_WAIT_US, false, &link->queues[i]))
			return -EBUSY;

		sqs[i] = ipor_ud_create_sq(&link->queues[i], depth);
		if (!sqs[i])
			return -ENOMEM;
	}
	return 0;
}

static int ipor_rings_resize_rx(struct ipor_link *link, u32 depth)
{
	struct napi_struct *napi = &link->queues[0].napi;
	int err;

	if (depth == link->ud_rq->depth)
		return 0;

	napi_disable(napi);
	err = ipor_rq_resize(link->ud_rq, depth);
	napi_enable(napi);

	/* The CQ's interrupt may have come meanwhile. */
	local_bh_disable();
	napi_schedule(napi);
	local_bh_enable();
	return err;
}

/* The link is live, and RTNL keeps it so. A failure changes nothing. */
static int ipor_rings_resize(struct ipor_link *link, const struct ipor_sizes *sizes)
{
	struct ipor_sq *sqs[IPOR_MAX_QUEUES] = {};
	unsigned int noio, i;
	int err;

	/* Reclaim may be writing over this very link. */
	noio = memalloc_noio_save();
	mutex_lock(&link->rings_lock);
	err = ipor_rings_prepare_tx(link, sizes->tx, sqs) ?: ipor_rings_resize_rx(link, sizes->rx);
	for (i = 0; i < link->nr_queues && sqs[i]; i++) {
		if (err)
			ipor_sq_destroy(sqs[i]);
		else
			ipor_queue_replace_sq(&link->queues[i], sqs[i]);
	}
	if (!err) {
		link->limits.ud_send_depth = sizes->tx;
		WRITE_ONCE(link->limits.ud_recv_depth, sizes->rx);
	}
	mutex_unlock(&link->rings_lock);
	memalloc_noio_restore(noio);
	return err;
}

/* The link has just gone live, and the sizes may have changed since it was built. */
void ipor_rings_catch_up(struct ipor_link *link)
{
	ASSERT_RTNL();
	if (!ipor_rings_resize(link, &link->rings))
		return;

	netdev_warn(link->dev, "no resources for the new rings, so the old ones stay\n");
	link->rings.tx = link->limits.ud_send_depth;
	link->rings.rx = link->limits.ud_recv_depth;
}

void ipor_link_get_rings(const struct ipor_link *link, struct ipor_sizes *now,
			 struct ipor_sizes *most)
{
	*now = link->rings;
	most->tx = link->limits.ud_max_send_depth;
	most->rx = link->limits.ud_max_recv_depth;
}

int ipor_link_set_rings(struct ipor_link *link, const struct ipor_sizes *sizes)
{
	int err;

	ASSERT_RTNL();
	err = link->live ? ipor_rings_resize(link, sizes) : 0;
	if (err)
		return err;

	WRITE_ONCE(link->rings.tx, sizes->tx);
	WRITE_ONCE(link->rings.rx, sizes->rx);
	return 0;
}
