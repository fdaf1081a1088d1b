// SPDX-License-Identifier: GPL-2.0
/* Completion queues and NAPI. */

#include <linux/filter.h>

#include "device.h"
#include "queue.h"

static void ipor_queue_interrupt(struct ib_cq *cq, void *context)
{
	struct ipor_queue *queue = context;

	napi_schedule(&queue->napi);
}

static void ipor_queue_event(struct ib_event *event, void *context)
{
	struct ipor_queue *queue = context;

	ipor_link_fault(queue->link);
}

static int ipor_queue_poll(struct napi_struct *napi, int budget)
{
	struct ipor_queue *queue = container_of(napi, struct ipor_queue, napi);
	int done = 0, asked, got, i;

	/* Netpoll wants send completions only, and they share the CQ. */
	if (unlikely(!budget))
		return 0;

	if (unlikely(!skb_queue_empty_lockless(&queue->too_big)))
		ipor_tx_report_too_big(queue);
	if (unlikely(!skb_queue_empty_lockless(&queue->diverted)))
		ipor_tx_send_diverted(queue);

	do {
		asked = min(budget - done, IPOR_POLL_BATCH);
		got = max(ib_poll_cq(queue->cq, asked, queue->wcs), 0);
		for (i = 0; i < got; i++)
			queue->wcs[i].wr_cqe->done(queue->cq, &queue->wcs[i]);
		ipor_rq_repost(queue);
		netif_receive_skb_list(&queue->received);
		INIT_LIST_HEAD(&queue->received);
		done += got;
	} while (got == asked && done < budget);

	if (queue->redirected)
		xdp_do_flush();
	queue->redirected = false;
	queue->completions += done;
	if (done == budget)
		return done;

	ipor_moderation_sample(queue);
	if (napi_complete_done(napi, done) &&
	    ib_req_notify_cq(queue->cq,
			     IB_CQ_NEXT_COMP | IB_CQ_REPORT_MISSED_EVENTS) > 0)
		napi_schedule(napi);
	return done;
}

/* NAPI is off and the queue pairs are gone, so entries point at freed memory. */
void ipor_queue_purge(struct ipor_queue *queue)
{
	while (ib_poll_cq(queue->cq, IPOR_POLL_BATCH, queue->wcs) > 0)
		;
}

static int ipor_queue_create(struct ipor_link *link, unsigned int index, unsigned int vector)
{
	struct ipor_queue *queue = &link->queues[index];
	struct ib_cq_init_attr attr = {
		.cqe		= link->limits.cq_size,
		.comp_vector	= vector,
	};

	queue->link = link;
	queue->index = index;
	if (index < link->dev->num_tx_queues)
		queue->txq = netdev_get_tx_queue(link->dev, index);
	skb_queue_head_init(&queue->too_big);
	skb_queue_head_init(&queue->diverted);
	INIT_LIST_HEAD(&queue->received);
	u64_stats_init(&queue->tx.sync);
	u64_stats_init(&queue->rx.sync);

	queue->cq = ib_create_cq(link->ibdev, ipor_queue_interrupt,
				 ipor_queue_event, queue, &attr);
	if (IS_ERR(queue->cq))
		return PTR_ERR(queue->cq);

	ipor_moderation_init(queue);
	netif_napi_add(link->dev, &queue->napi, ipor_queue_poll);
	return 0;
}

int ipor_queues_create(struct ipor_link *link)
{
	unsigned int vectors = link->ibdev->num_comp_vectors;
	struct net_device *dev = link->dev;
	unsigned int tx, rx, first;
	int err;

	/* More queues than interrupts gain nothing, unless the user knows better. */
	tx = link->config.tx_queues ?: min(dev->num_tx_queues, vectors);
	rx = link->config.rx_queues ?: min(dev->num_rx_queues, vectors);
	err = netif_set_real_num_queues(dev, tx, rx);
	if (err)
		return err;

	link->rx_channels = rx;
	link->queues = kvcalloc(max(tx, rx), sizeof(*link->queues), GFP_KERNEL);
	if (!link->queues)
		return -ENOMEM;

	/* All of a link's UD traffic arrives on queue 0, so each link starts elsewhere. */
	first = link->device->next_vector++;
	for (; link->nr_queues < max(tx, rx); link->nr_queues++) {
		err = ipor_queue_create(link, link->nr_queues, (first + link->nr_queues) % vectors);
		if (err) {
			ipor_queues_destroy(link);
			return err;
		}
	}
	return 0;
}

void ipor_queues_destroy(struct ipor_link *link)
{
	unsigned int i;

	for (i = 0; i < link->nr_queues; i++) {
		ipor_moderation_exit(&link->queues[i]);
		ib_destroy_cq(link->queues[i].cq);
		__netif_napi_del(&link->queues[i].napi);
	}
	synchronize_net();
	kvfree(link->queues);
}

unsigned int ipor_link_queues(const struct ipor_link *link)
{
	return link->nr_queues;
}
