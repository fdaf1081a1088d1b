// SPDX-License-Identifier: GPL-2.0
/*
 * Sets the UD queue pairs up, and starts and stops the datapath.
 *
 * The queue pair in the link's address only receives, and lives as long as the
 * link so that the address does too. Each queue sends through one of its own.
 */

#include <linux/rtnetlink.h>

#include "queue.h"

static void ipor_ud_event(struct ib_event *event, void *context)
{
	struct ipor_link *link = context;

	/* A send queue pair's completions tell us the same. */
	if (event->event == IB_EVENT_QP_FATAL && event->element.qp == link->qp)
		ipor_link_fault(link);
}

static void ipor_ud_init_attr(struct ipor_link *link, struct ib_qp_init_attr *init)
{
	*init = (struct ib_qp_init_attr) {
		.qp_type	= IB_QPT_UD,
		.event_handler	= ipor_ud_event,
		.qp_context	= link,
		.create_flags	= link->ud_tx_offload ? IB_QP_CREATE_IPOIB_UD_LSO : 0,
	};
}

int ipor_datapath_init(struct ipor_link *link)
{
	struct ib_qp_init_attr init;

	ipor_ud_init_attr(link, &init);
	init.send_cq = link->queues[0].cq;
	init.recv_cq = link->queues[0].cq;
	init.cap.max_send_wr = 1;
	init.cap.max_send_sge = 1;
	init.cap.max_recv_wr = link->limits.ud_max_recv_depth;
	init.cap.max_recv_sge = link->limits.ud_pages + 1;
	link->qp = ib_create_qp(link->pd, &init);
	return PTR_ERR_OR_ZERO(link->qp);
}

void ipor_datapath_exit(struct ipor_link *link)
{
	ib_destroy_qp(link->qp);
	ipor_rq_destroy(link->ud_rq);
}

static int ipor_ud_reset(struct ipor_link *link)
{
	/* In Linux 6.1, rxe's reset frees a packet that another CPU is delivering. */
	if (link->ud_rq && link->ibdev->ops.driver_id == RDMA_DRIVER_RXE) {
		ipor_qp_move(link->qp, IB_QPS_ERR);
		synchronize_net();
	}
	return ipor_qp_move(link->qp, IB_QPS_RESET);
}

static int ipor_ud_activate(struct ipor_link *link, struct ib_qp *qp)
{
	struct ib_qp_attr attr = {
		.qp_state	= IB_QPS_INIT,
		.port_num	= link->port,
		.pkey_index	= link->view.pkey_index,
		.qkey		= be32_to_cpu(link->record.qkey),
	};
	int err;

	err = ib_modify_qp(qp, &attr,
			   IB_QP_STATE | IB_QP_PORT | IB_QP_PKEY_INDEX | IB_QP_QKEY);
	if (err)
		return err;

	err = ipor_qp_move(qp, IB_QPS_RTR);
	if (err)
		return err;

	attr.qp_state = IB_QPS_RTS;
	return ib_modify_qp(qp, &attr, IB_QP_STATE | IB_QP_SQ_PSN);
}

struct ipor_sq *ipor_ud_create_sq(struct ipor_queue *queue, u32 depth)
{
	struct ipor_link *link = queue->link;
	struct ib_qp_init_attr init;
	struct ipor_sq *sq;

	ipor_ud_init_attr(link, &init);
	init.cap.max_send_wr = depth;
	sq = ipor_sq_create(queue, &init, depth);
	if (!sq || ipor_ud_activate(link, sq->qp)) {
		ipor_sq_destroy(sq);
		return NULL;
	}
	return sq;
}

static int ipor_datapath_build_queue(struct ipor_queue *queue)
{
	const struct ipor_limits *limits = &queue->link->limits;

	/* Rings may grow, and a send ring may still be flushing beside its successor. */
	queue->cq_room = limits->cq_size - 2 * limits->ud_max_send_depth;
	if (!queue->index)
		queue->cq_room -= limits->ud_max_recv_depth;
	if (limits->srq)
		queue->cq_room -= limits->rc_recv_depth;
	if (!queue->txq)
		return 0;

	queue->ud_sq = ipor_ud_create_sq(queue, limits->ud_send_depth);
	if (!queue->ud_sq)
		return -ENOMEM;

	WRITE_ONCE(queue->ud_qpn, queue->ud_sq->qp->qp_num);
	return 0;
}

/* If the reset fails the device may still fill the ring, which then has to stay. */
static int ipor_datapath_destroy_receiver(struct ipor_link *link)
{
	int err = ipor_ud_reset(link);

	if (err)
		return err;

	ipor_queue_purge(&link->queues[0]);
	ipor_rq_destroy(link->ud_rq);
	link->ud_rq = NULL;
	return 0;
}

static int ipor_datapath_build_receiver(struct ipor_link *link)
{
	struct ipor_rq_attr attr = {
		.depth		= link->limits.ud_recv_depth,
		.max_depth	= link->limits.ud_max_recv_depth,
		.head_len	= IPOR_UD_HEAD_LEN,
		.nr_pages	= link->limits.ud_pages,
		.done		= ipor_rx_ud_done,
	};
	int err;

	/* The device may have moved even an idle queue pair to the error state. */
	err = ipor_datapath_destroy_receiver(link);
	if (err)
		return err;

	link->ud_rq = ipor_rq_create(&link->queues[0], &attr);
	if (!link->ud_rq)
		return -ENOMEM;

	link->ud_rq->qp = link->qp;
	return ipor_ud_activate(link, link->qp) ?: ipor_rq_fill(link->ud_rq);
}

int ipor_datapath_build(struct ipor_link *link)
{
	unsigned int i;
	int err;

	link->limits.ud_send_depth = READ_ONCE(link->rings.tx);
	link->limits.ud_recv_depth = READ_ONCE(link->rings.rx);
	err = ipor_datapath_build_receiver(link);
	for (i = 0; i < link->nr_queues && !err; i++)
		err = ipor_datapath_build_queue(&link->queues[i]);
	if (err)
		ipor_datapath_destroy(link);
	return err;
}

/* Waits for no completion, so a dead fabric cannot hold it up. */
void ipor_datapath_destroy(struct ipor_link *link)
{
	struct ipor_queue *queue;
	unsigned int i;

	ipor_datapath_destroy_receiver(link);
	for (i = 0; i < link->nr_queues; i++) {
		queue = &link->queues[i];
		ipor_sq_destroy(queue->ud_sq);
		ipor_sq_destroy(queue->old_sq);
		queue->ud_sq = NULL;
		queue->old_sq = NULL;
		ipor_queue_purge(queue);
	}
}

void ipor_datapath_start(struct ipor_link *link)
{
	struct ipor_queue *queue;
	unsigned int i;

	ASSERT_RTNL();
	for (i = 0; i < link->nr_queues; i++) {
		queue = &link->queues[i];
		if (queue->txq)
			netdev_tx_reset_queue(queue->txq);
		napi_enable(&queue->napi);
	}

	/* Pairs with ipor_tx_route(), which may not have seen the rings yet. */
	smp_store_release(&link->live, true);
	netif_tx_wake_all_queues(link->dev);
	netif_carrier_on(link->dev);

	/* The first poll arms the CQ. */
	local_bh_disable();
	for (i = 0; i < link->nr_queues; i++)
		napi_schedule(&link->queues[i].napi);
	local_bh_enable();
}

/* After this, neither the stack nor the device reaches the rings through us. */
void ipor_datapath_stop(struct ipor_link *link)
{
	unsigned int i;

	ASSERT_RTNL();
	if (!link->live)
		return;

	WRITE_ONCE(link->live, false);

	/* NAPI first, or it could wake a queue again. */
	for (i = 0; i < link->nr_queues; i++) {
		napi_disable(&link->queues[i].napi);
		/* The carrier may stay on, and then the watchdog is looking. */
		if (link->queues[i].txq)
			txq_trans_cond_update(link->queues[i].txq);
	}
	netif_tx_disable(link->dev);

	for (i = 0; i < link->nr_queues; i++) {
		ipor_drop_all(link, &link->queues[i].too_big, IPOR_TX_TOO_BIG);
		ipor_drop_all(link, &link->queues[i].diverted, IPOR_TX_NO_CARRIER);
	}
}
