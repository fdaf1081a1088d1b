// SPDX-License-Identifier: GPL-2.0
/* Completion queues and NAPI. */

#include <linux/rtnetlink.h>

#include "io/queue.h"

/* Any context: restart the link after a failure that no part can repair. */
void ipor_io_fault(struct ipor_io *io)
{
	if (READ_ONCE(io->live))
		ipor_wake(io->ctx, IPOR_EVENT_FAULT);
}

static void ipor_queue_interrupt(struct ib_cq *cq, void *context)
{
	struct ipor_queue *queue = context;

	napi_schedule(&queue->napi);
}

/* A CQ's only event is an error, after which it takes no more completions. */
static void ipor_queue_event(struct ib_event *event, void *context)
{
	struct ipor_queue *queue = context;

	WRITE_ONCE(queue->cq_failed, true);
	/* Pairs with ipor_io_start(): one of the two restarts the link. */
	smp_mb();
	ipor_io_fault(queue->io);
}

static int ipor_queue_poll(struct napi_struct *napi, int budget)
{
	struct ipor_queue *queue = container_of(napi, struct ipor_queue, napi);
	int done = 0, asked, got, i;

	/* Netpoll wants send completions only, but receives share their CQ. */
	if (unlikely(!budget))
		return 0;

	if (unlikely(!skb_queue_empty_lockless(&queue->tx.too_big)))
		ipor_tx_report_too_big(queue);

	/* Pairs with ipor_queue_create_cq(). */
	if (unlikely(!smp_load_acquire(&queue->cq))) {
		napi_complete(napi);
		return 0;
	}

	ipor_moderation_sample(queue);
	do {
		asked = min(budget - done, IPOR_POLL_BATCH);
		got = max(ib_poll_cq(queue->cq, asked, queue->wcs), 0);
		for (i = 0; i < got; i++)
			queue->wcs[i].wr_cqe->done(queue->cq, &queue->wcs[i]);
		ipor_rq_repost(queue);
		ipor_rx_flush_list(&queue->rx);
		done += got;
	} while (got == asked && done + queue->rx.segments < budget);

	queue->rx.segments = 0;
	ipor_rx_flush_xdp(&queue->rx);
	if (got == asked)
		return budget;

	/* A socket that polls the queue waits for no interrupt. */
	if (!test_bit(NAPI_STATE_IN_BUSY_POLL, &napi->state))
		ipor_moderation_note_armed(&queue->moderation);
	if (napi_complete_done(napi, done) &&
	    ib_req_notify_cq(queue->cq,
			     IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		napi_schedule(napi);
	return done;
}

/*
 * In the worker, while the link is not live: discard a CQ's entries unread.
 * Their queue pairs are gone or reset, so they point at freed memory.
 */
void ipor_queue_purge(struct ipor_queue *queue)
{
	while (queue->cq &&
	       ib_poll_cq(queue->cq, IPOR_POLL_BATCH, queue->wcs) > 0)
		;
}

/* A poll finds what came while NAPI was off, and arms the CQ. */
static void ipor_queue_kick(struct ipor_queue *queue)
{
	local_bh_disable();
	napi_schedule(&queue->napi);
	local_bh_enable();
}

/*
 * Under RTNL: give a queue its CQ, unless it has one. A CQ is large, and a
 * queue whose datagrams the vendor carries needs one only for connections.
 */
int ipor_queue_create_cq(struct ipor_queue *queue)
{
	struct ipor_ctx *ctx = queue->ctx;
	struct ib_cq_init_attr attr = {
		.cqe		= ctx->limits.cq_size,
		.comp_vector	= (queue->io->first_vector + queue->index) %
				  ctx->ibdev->num_comp_vectors,
	};
	struct ib_cq *cq;

	ASSERT_RTNL();
	if (queue->cq)
		return 0;

	cq = ipor_verb_ptr(ctx, ib_create_cq, ctx->ibdev, ipor_queue_interrupt,
			   ipor_queue_event, queue, &attr);
	if (IS_ERR(cq))
		return PTR_ERR(cq);

	ipor_moderation_init(queue, cq);
	/* NAPI may be running for the queue's other work. */
	smp_store_release(&queue->cq, cq);
	ipor_queue_kick(queue);
	return 0;
}

/*
 * Destroy a queue's CQ, if it has one, once no queue pair uses that. The link
 * is not live, and RTNL is held unless the link is being freed.
 */
void ipor_queue_destroy_cq(struct ipor_queue *queue)
{
	if (!queue->cq)
		return;

	ipor_moderation_exit(queue);
	ib_destroy_cq(queue->cq);
	queue->cq = NULL;
	WRITE_ONCE(queue->cq_failed, false);
}

/* Stop a live queue's NAPI, and wait for it. */
void ipor_queue_pause(struct ipor_queue *queue)
{
	ASSERT_RTNL();
	napi_disable(&queue->napi);
}

void ipor_queue_resume(struct ipor_queue *queue)
{
	napi_enable(&queue->napi);
	ipor_queue_kick(queue);
}

/* Start NAPI and the transmit queues, and raise the carrier. */
void ipor_io_start(struct ipor_io *io)
{
	struct ipor_queue *queue;

	ASSERT_RTNL();
	ipor_for_each_queue(queue, io) {
		if (queue->txq && !io->shared_txqs)
			netdev_tx_reset_queue(queue->txq);
		napi_enable(&queue->napi);
	}

	/* Pairs with ipor_io_is_live(). */
	smp_store_release(&io->live, true);
	if (!io->shared_txqs)
		netif_tx_wake_all_queues(io->ctx->dev);
	netif_carrier_on(io->ctx->dev);

	/* Pairs with ipor_queue_event(), whose fault may have been early. */
	smp_mb();
	ipor_for_each_queue(queue, io) {
		if (ipor_queue_has_failed(queue))
			ipor_io_fault(io);
		ipor_queue_kick(queue);
	}
}

/*
 * Undo ipor_io_start(), if it has run. Afterwards neither the stack nor a
 * completion reaches the rings.
 */
void ipor_io_stop(struct ipor_io *io)
{
	struct ipor_queue *queue;

	ASSERT_RTNL();
	if (!io->live)
		return;

	netif_carrier_off(io->ctx->dev);
	WRITE_ONCE(io->live, false);

	/* NAPI stops first, or it could wake a transmit queue again. */
	ipor_for_each_queue(queue, io) {
		napi_disable(&queue->napi);
		/* The watchdog must not take the stop for a hang. */
		if (queue->txq)
			txq_trans_cond_update(queue->txq);
	}
	/* Either way, this waits for senders that saw the link live. */
	if (io->shared_txqs)
		synchronize_net();
	else
		netif_tx_disable(io->ctx->dev);
	ipor_for_each_queue(queue, io)
		ipor_drop_all(io->ctx, &queue->tx.too_big,
			      IPOR_STAT_TX_TOO_BIG);
}

static void ipor_queue_init(struct ipor_io *io, unsigned int index)
{
	struct ipor_queue *queue = &io->queues[index];
	struct net_device *dev = io->ctx->dev;

	queue->ctx = io->ctx;
	queue->io = io;
	queue->index = index;
	ipor_tx_init(&queue->tx);
	ipor_rx_init(&queue->rx);

	netif_napi_add(dev, &queue->napi, ipor_queue_poll);
	if (index < dev->num_rx_queues)
		netif_queue_set_napi(dev, index, NETDEV_QUEUE_TYPE_RX,
				     &queue->napi);
	if (index < dev->num_tx_queues) {
		netif_queue_set_napi(dev, index, NETDEV_QUEUE_TYPE_TX,
				     &queue->napi);
		queue->txq = netdev_get_tx_queue(dev, index);
	}
}

/*
 * Under RTNL, before the netdev is registered: create a link's queues, and set
 * the netdev's number of them.
 */
int ipor_io_init(struct ipor_io *io, struct ipor_ctx *ctx,
		 const struct ipor_config *config)
{
	unsigned int vectors = ctx->ibdev->num_comp_vectors;
	struct net_device *dev = ctx->dev;
	unsigned int usual = 1, tx, rx;
	int err;

	/* More queues than interrupts gain nothing, unless the user says so. */
	if (config->footprint == IPOR_FOOTPRINT_NORMAL)
		usual = min(ipor_default_queues(), vectors);
	tx = config->tx_queues ?: usual;
	rx = config->rx_queues ?: usual;
	err = netif_set_real_num_queues(dev, tx, rx);
	if (err)
		return err;

	io->ctx = ctx;
	io->queues = kvcalloc(max(tx, rx), sizeof(*io->queues), GFP_KERNEL);
	if (!io->queues)
		return -ENOMEM;

	ipor_moderation_set_defaults(io);
	io->first_vector = ipor_budget_next_vector(ctx->port->budget);
	for (; io->nr_queues < max(tx, rx); io->nr_queues++)
		ipor_queue_init(io, io->nr_queues);
	return 0;
}

/* No queue pair uses the CQs any more. @io may still be zeroed. */
void ipor_io_exit(struct ipor_io *io)
{
	struct ipor_queue *queue;

	ipor_for_each_queue(queue, io) {
		ipor_queue_destroy_cq(queue);
		__netif_napi_del(&queue->napi);
	}
	synchronize_net();
	kvfree(io->queues);
}
