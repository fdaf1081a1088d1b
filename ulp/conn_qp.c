// SPDX-License-Identifier: GPL-2.0
/* A connection's queue pair and buffers, and its share of a CQ. */

#include "conn.h"
#include "queue.h"

static void ipor_conn_qp_event(struct ib_event *event, void *context)
{
	switch (event->event) {
	case IB_EVENT_COMM_EST:
		ipor_conn_notify(context, IPOR_SAW_DATA);
		break;
	case IB_EVENT_QP_LAST_WQE_REACHED:
		ipor_conn_notify(context, IPOR_SAW_LAST_WQE);
		fallthrough;
	case IB_EVENT_QP_FATAL:
	case IB_EVENT_QP_REQ_ERR:
	case IB_EVENT_QP_ACCESS_ERR:
		ipor_conn_notify(context, IPOR_SAW_ERROR);
		break;
	default:
		break;
	}
}

static void ipor_srq_event(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_SRQ_ERR)
		ipor_link_fault(context);
}

static void ipor_srq_destroy(struct ipor_queue *queue)
{
	if (queue->shared_rq && queue->shared_rq->srq)
		ib_destroy_srq(queue->shared_rq->srq);
	ipor_rq_destroy(queue->shared_rq);
	queue->shared_rq = NULL;
}

static struct ipor_rq *ipor_conn_create_rq(struct ipor_queue *queue)
{
	struct ipor_rq_attr attr = {
		.depth		= queue->link->limits.rc_recv_depth,
		.nr_pages	= queue->link->limits.rc_pages,
		.done		= ipor_rx_conn_done,
	};

	return ipor_rq_create(queue, &attr);
}

/* It is large, so a queue has one only while it has inbound connections. */
static int ipor_srq_create(struct ipor_queue *queue)
{
	struct ipor_link *link = queue->link;
	struct ib_srq_init_attr init = {
		.event_handler	= ipor_srq_event,
		.srq_context	= link,
		.srq_type	= IB_SRQT_BASIC,
		.attr.max_wr	= link->limits.rc_recv_depth,
		.attr.max_sge	= link->limits.rc_pages,
	};
	struct ib_srq *srq;

	queue->shared_rq = ipor_conn_create_rq(queue);
	if (!queue->shared_rq)
		return -ENOMEM;

	srq = ib_create_srq(link->pd, &init);
	if (IS_ERR(srq))
		return PTR_ERR(srq);

	queue->shared_rq->srq = srq;
	return ipor_rq_fill(queue->shared_rq);
}

/* Flushing completes every request, signalled or not, and then the marker. */
static unsigned int ipor_conn_completions(const struct ipor_conn *conn)
{
	const struct ipor_limits *limits = &conn->link->limits;

	if (!conn->inbound)
		return limits->rc_send_depth + 1;
	return limits->srq ? 1 : limits->rc_recv_depth + 1;
}

static int ipor_conn_join_queue(struct ipor_conn *conn, struct ipor_queue *queue)
{
	/* Outbound connections take far more room, and must leave some for callers. */
	unsigned int kept = conn->inbound ? 0 : conn->link->limits.cq_size / 16;

	if (queue->cq_room < ipor_conn_completions(conn) + kept)
		return -ENOSPC;

	queue->cq_room -= ipor_conn_completions(conn);
	queue->nr_inbound += conn->inbound;
	conn->queue = queue;
	return 0;
}

/* Unlike ib_cm's attributes, these give the peer no access to our memory. */
static int ipor_conn_init_qp(struct ipor_conn *conn)
{
	struct ib_qp_attr attr = {
		.qp_state	= IB_QPS_INIT,
		.port_num	= conn->link->port,
		.pkey_index	= conn->link->view.pkey_index,
	};

	return ib_modify_qp(conn->qp, &attr, IB_QP_STATE | IB_QP_PORT |
					     IB_QP_PKEY_INDEX | IB_QP_ACCESS_FLAGS);
}

int ipor_conn_create_outbound(struct ipor_conn *conn, struct ipor_queue *queue)
{
	u32 depth = conn->link->limits.rc_send_depth;
	struct ib_qp_init_attr init = {
		.qp_type		= IB_QPT_RC,
		.event_handler		= ipor_conn_qp_event,
		.qp_context		= conn,
		.cap.max_send_wr	= depth + 1,
	};
	int err;

	err = ipor_conn_join_queue(conn, queue);
	if (err)
		return err;

	conn->sq = ipor_sq_create(queue, &init, depth);
	if (!conn->sq)
		return -ENOMEM;

	conn->sq->conn = conn;
	conn->sq->transport = conn->transport;
	conn->qp = conn->sq->qp;
	return ipor_conn_init_qp(conn);
}

/* The least busy queue. Among equals, the one that the lane left from. */
static struct ipor_queue *ipor_conn_pick_queue(const struct ipor_conn *conn)
{
	struct ipor_link *link = conn->link;
	unsigned int count = READ_ONCE(link->rx_channels), i;
	struct ipor_queue *best = link->queues;

	if (conn->transport == IPOR_LANE)
		best += conn->hello.lane % count;
	for (i = 0; i < count; i++)
		if (link->queues[i].nr_inbound < best->nr_inbound)
			best = &link->queues[i];
	return best;
}

int ipor_conn_create_inbound(struct ipor_conn *conn)
{
	const struct ipor_limits *limits = &conn->link->limits;
	struct ipor_queue *queue = ipor_conn_pick_queue(conn);
	struct ib_qp_init_attr init = {
		.qp_type		= IB_QPT_RC,
		.event_handler		= ipor_conn_qp_event,
		.qp_context		= conn,
		.send_cq		= queue->cq,
		.recv_cq		= queue->cq,
		.sq_sig_type		= IB_SIGNAL_REQ_WR,
		.cap.max_send_wr	= 1,
		.cap.max_send_sge	= 1,
	};
	struct ib_qp *qp;
	int err;

	err = ipor_conn_join_queue(conn, queue);
	if (err)
		return err;

	if (limits->srq) {
		err = queue->shared_rq ? 0 : ipor_srq_create(queue);
		if (err)
			return err;
		init.srq = queue->shared_rq->srq;
	} else {
		conn->rq = ipor_conn_create_rq(queue);
		if (!conn->rq)
			return -ENOMEM;
		init.cap.max_recv_wr = limits->rc_recv_depth;
		init.cap.max_recv_sge = limits->rc_pages;
	}

	qp = ib_create_qp(conn->link->pd, &init);
	if (IS_ERR(qp))
		return PTR_ERR(qp);

	conn->qp = qp;
	err = ipor_conn_init_qp(conn);
	if (err || !conn->rq)
		return err;

	conn->rq->qp = qp;
	return ipor_rq_fill(conn->rq);
}

static int ipor_conn_cm_attr(struct ipor_conn *conn, enum ib_qp_state state,
			     struct ib_qp_attr *attr, int *mask)
{
	int err;

	*attr = (struct ib_qp_attr){ .qp_state = state };
	err = ib_cm_init_qp_attr(conn->cm_id, attr, mask);

	/* ib_cm would learn it only from a REP that is yet to be sent. */
	attr->rq_psn = conn->psn;
	attr->max_dest_rd_atomic = 0;
	attr->max_rd_atomic = 0;
	/* NAPI refills a ring in microseconds. ib_cm asks for 655 ms. */
	attr->min_rnr_timer = IB_RNR_TIMER_000_04;
	return err;
}

/*
 * Take the queue pair to RTS, with the timeout that ib_cm derives. ib_cm stops
 * answering when the peer gives up, so it is asked before the first step:
 * firmware may flush no marker from a queue pair that stopped short of RTS.
 */
int ipor_conn_activate(struct ipor_conn *conn)
{
	struct ib_qp_attr rtr, rts;
	int rtr_mask, rts_mask, err;

	err = ipor_conn_cm_attr(conn, IB_QPS_RTR, &rtr, &rtr_mask) ?:
	      ipor_conn_cm_attr(conn, IB_QPS_RTS, &rts, &rts_mask) ?:
	      ib_modify_qp(conn->qp, &rtr, rtr_mask);
	if (err)
		return err;

	conn->may_receive = true;
	conn->stall_time = ipor_limits_stall_time(rts.timeout);
	return ib_modify_qp(conn->qp, &rts, rts_mask);
}

void ipor_conn_flush(struct ipor_conn *conn)
{
	if (conn->rq && !READ_ONCE(conn->rq->active))
		set_bit(IPOR_SAW_RQ_EMPTY, &conn->events);
	ipor_qp_move(conn->qp, IB_QPS_ERR);
}

static void ipor_conn_marker_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_conn *conn = container_of(wc->wr_cqe, struct ipor_conn, marker);

	/* The worker may free the SRQ as soon as it hears. */
	ipor_rq_repost(conn->queue);
	ipor_conn_notify(conn, IPOR_SAW_MARKER);
}

/* It completes after all else, on the same CQ. The caller has a deadline. */
void ipor_conn_post_marker(struct ipor_conn *conn)
{
	struct ib_send_wr wr = {
		.wr_cqe		= &conn->marker,
		.opcode		= IB_WR_SEND,
		.send_flags	= IB_SEND_SIGNALED,
	};

	conn->marker.done = ipor_conn_marker_done;
	ib_post_send(conn->qp, &wr, NULL);
}

/* Undoes any part of creating. NAPI has seen the marker, is off, or never saw the QP. */
void ipor_conn_destroy_qp(struct ipor_conn *conn)
{
	struct ipor_queue *queue = conn->queue;

	if (!queue)
		return;

	if (conn->sq)
		ipor_sq_destroy(conn->sq);
	else if (conn->qp)
		ib_destroy_qp(conn->qp);
	ipor_rq_destroy(conn->rq);

	queue->cq_room += ipor_conn_completions(conn);
	if (conn->inbound && !--queue->nr_inbound)
		ipor_srq_destroy(queue);
}
