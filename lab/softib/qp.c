// SPDX-License-Identifier: GPL-2.0
/* The life and the states of a queue pair. */
#include <linux/wait_bit.h>
#include <rdma/ib_mad.h>

#include "aip.h"

#define FIRST_QPN	2
#define MAD_QP_DEPTH	SZ_8K

static const char * const state_names[] = {
	[IB_QPS_RESET] = "RESET",
	[IB_QPS_INIT] = "INIT",
	[IB_QPS_RTR] = "RTR",
	[IB_QPS_RTS] = "RTS",
	[IB_QPS_SQD] = "SQD",
	[IB_QPS_SQE] = "SQE",
	[IB_QPS_ERR] = "ERR",
};

/* The caller initializes the lock, which gives each kind its own class. */
int softib_queue_init(struct softib_queue *queue, u32 depth, u32 max_sge,
		      size_t slot_size)
{
	u32 slots = roundup_pow_of_two(max(depth, 1U));

	queue->depth = depth;
	queue->max_sge = max_sge;
	queue->mask = slots - 1;
	queue->stride = ALIGN(slot_size, sizeof(u64));
	queue->slots = kvmalloc_array(slots, queue->stride, GFP_KERNEL);
	return queue->slots ? 0 : -ENOMEM;
}

static void queue_empty(struct softib_queue *queue)
{
	queue->posted = 0;
	queue->done = 0;
	atomic_set(&queue->released, 0);
}

void softib_qp_event(struct softib_qp *qp, enum ib_event_type type)
{
	set_bit(type, &qp->events);
	irq_work_queue(&qp->event_irq);
}

static void qp_event_irq(struct irq_work *work)
{
	struct softib_qp *qp = container_of(work, struct softib_qp, event_irq);
	unsigned long events = xchg(&qp->events, 0);
	unsigned int type;

	/* A responder that fails cannot take its own send queue's lock. */
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		softib_sq_kick(qp);

	for_each_set_bit(type, &events, BITS_PER_LONG) {
		struct ib_event event = {
			.device = qp->ibqp.device,
			.element.qp = &qp->ibqp,
			.event = type,
		};

		if (qp->ibqp.event_handler)
			qp->ibqp.event_handler(&event, qp->ibqp.qp_context);
	}
}

static void qp_enter_error(struct softib_qp *qp)
{
	lockdep_assert_held(&qp->rq.lock);
	if (qp->state == IB_QPS_ERR)
		return;
	WRITE_ONCE(qp->state, IB_QPS_ERR);
	if (qp->ibqp.srq)
		softib_qp_event(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	else
		softib_rq_flush(qp);
}

void softib_qp_fail(struct softib_qp *qp)
{
	qp->faulted = true;
	qp_enter_error(qp);
	irq_work_queue(&qp->event_irq);
}

static void qp_enter_reset(struct softib_qp *qp)
{
	WRITE_ONCE(qp->state, IB_QPS_RESET);
	softib_cq_purge(qp->ibqp.send_cq, &qp->ibqp);
	softib_cq_purge(qp->ibqp.recv_cq, &qp->ibqp);
	queue_empty(&qp->sq);
	queue_empty(&qp->rq);
	qp->reported = 0;
	qp->waiting = false;
	qp->timeouts = 0;
	qp->rnr_naks = 0;
	qp->faulted = false;
	qp->established = false;
}

static void qp_lock(struct softib_qp *qp)
	__acquires(&qp->sq.lock) __acquires(&qp->rq.lock)
{
	spin_lock_irq(&qp->sq.lock);
	spin_lock(&qp->rq.lock);
}

static void qp_unlock(struct softib_qp *qp)
	__releases(&qp->rq.lock) __releases(&qp->sq.lock)
{
	spin_unlock(&qp->rq.lock);
	spin_unlock_irq(&qp->sq.lock);
}

static int qp_check_transition(struct softib_qp *qp, enum ib_qp_state next,
			       const struct ib_qp_attr *attr, int mask)
{
	if (ib_modify_qp_is_ok(qp->state, next, qp->ibqp.qp_type, mask) &&
	    (!(mask & IB_QP_CUR_STATE) || attr->cur_qp_state == qp->state))
		return 0;
	/*
	 * A consumer cannot know that the device has just failed the QP, and
	 * many stop a QP without asking whether it ever started.
	 */
	if (qp->faulted || (qp->state == IB_QPS_RESET && next == IB_QPS_ERR))
		return -EINVAL;
	return softib_violation(qp->hca, "QP %#x cannot go from %s to %s with mask %#x",
				qp->ibqp.qp_num, state_names[qp->state],
				state_names[next], mask);
}

static int qp_check_attr(struct softib_qp *qp, const struct ib_qp_attr *attr,
			 int mask)
{
	const struct softib_limits *limits = &softib_config.limits;
	const struct {
		int bit;
		const char *name;
		u32 value, min, max;
	} ranges[] = {
		{ IB_QP_PORT, "port", attr->port_num, 1, softib_config.ports },
		{ IB_QP_PKEY_INDEX, "pkey_index", attr->pkey_index, 0,
		  limits->pkeys - 1 },
		{ IB_QP_PATH_MTU, "path_mtu", attr->path_mtu, IB_MTU_256,
		  softib_config.opa ? (u32)OPA_MTU_10240 : (u32)IB_MTU_4096 },
		{ IB_QP_DEST_QPN, "dest_qp_num", attr->dest_qp_num, 0, IB_QPN_MASK },
		{ IB_QP_MAX_QP_RD_ATOMIC, "max_rd_atomic", attr->max_rd_atomic,
		  0, limits->rd_atomic },
		{ IB_QP_MAX_DEST_RD_ATOMIC, "max_dest_rd_atomic",
		  attr->max_dest_rd_atomic, 0, limits->rd_atomic },
		{ IB_QP_TIMEOUT, "timeout", attr->timeout, 0, 31 },
		{ IB_QP_MIN_RNR_TIMER, "min_rnr_timer", attr->min_rnr_timer, 0, 31 },
		{ IB_QP_RETRY_CNT, "retry_cnt", attr->retry_cnt, 0, 7 },
		{ IB_QP_RNR_RETRY, "rnr_retry", attr->rnr_retry, 0, 7 },
	};

	for (int i = 0; i < ARRAY_SIZE(ranges); i++)
		if ((mask & ranges[i].bit) && (ranges[i].value < ranges[i].min ||
					       ranges[i].value > ranges[i].max))
			return softib_refuse(qp->hca, "%s %u on QP %#x",
					     ranges[i].name, ranges[i].value,
					     qp->ibqp.qp_num);
	return mask & IB_QP_AV ? softib_check_address(qp->hca, &attr->ah_attr) : 0;
}

static void qp_store_attr(struct softib_qp *qp, const struct ib_qp_attr *attr,
			  int mask)
{
	if (mask & IB_QP_PORT)
		qp->port = &qp->hca->ports[attr->port_num - 1];
	if (mask & IB_QP_PKEY_INDEX)
		qp->attr.pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		qp->attr.qkey = attr->qkey;
	if (mask & IB_QP_ACCESS_FLAGS)
		qp->attr.qp_access_flags = attr->qp_access_flags;
	if (mask & IB_QP_AV) {
		qp->attr.ah_attr = attr->ah_attr;
		qp->attr.ah_attr.grh.sgid_attr = NULL;
	}
	if (mask & IB_QP_PATH_MTU) {
		qp->attr.path_mtu = attr->path_mtu;
		qp->path_mtu = opa_mtu_enum_to_int((enum opa_mtu)attr->path_mtu);
	}
	if (mask & IB_QP_DEST_QPN)
		qp->attr.dest_qp_num = attr->dest_qp_num;
	if (mask & IB_QP_RQ_PSN)
		qp->expected_psn = attr->rq_psn;
	if (mask & IB_QP_SQ_PSN)
		qp->send_psn = attr->sq_psn;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		qp->attr.max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		qp->attr.max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_TIMEOUT)
		qp->attr.timeout = attr->timeout;
	if (mask & IB_QP_MIN_RNR_TIMER)
		qp->attr.min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_RETRY_CNT)
		qp->attr.retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		qp->attr.rnr_retry = attr->rnr_retry;
}

static int softib_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr,
			    int mask, struct ib_udata *udata)
{
	struct softib_qp *qp = to_qp(ibqp);
	enum ib_qp_state next;
	int err;

	might_sleep();
	if (softib_verb_fails())
		return -EIO;
	if ((mask & ~IB_QP_ATTR_STANDARD_BITS) || (mask & IB_QP_ALT_PATH) ||
	    ((mask & IB_QP_STATE) && attr->qp_state == IB_QPS_SQD))
		return -EOPNOTSUPP;
	if ((mask & IB_QP_STATE) && attr->qp_state > IB_QPS_ERR)
		return softib_violation(qp->hca, "no QP state %u", attr->qp_state);
	err = qp_check_attr(qp, attr, mask);
	if (err)
		return err;

	qp_lock(qp);
	next = mask & IB_QP_STATE ? attr->qp_state : qp->state;
	err = qp_check_transition(qp, next, attr, mask);
	if (!err) {
		qp_store_attr(qp, attr, mask);
		if (next == IB_QPS_RESET)
			qp_enter_reset(qp);
		else if (next == IB_QPS_ERR)
			qp_enter_error(qp);
		else
			WRITE_ONCE(qp->state, next);
	}
	qp_unlock(qp);

	if (next == IB_QPS_RESET && !err)
		hrtimer_cancel(&qp->retry_timer);
	if (next == IB_QPS_ERR)
		softib_sq_kick(qp);
	return err;
}

static int softib_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr,
			   int mask, struct ib_qp_init_attr *init)
{
	struct softib_qp *qp = to_qp(ibqp);

	might_sleep();
	qp_lock(qp);
	*attr = qp->attr;
	attr->qp_state = qp->state;
	attr->cur_qp_state = qp->state;
	attr->port_num = qp->port->num;
	attr->sq_psn = qp->send_psn;
	attr->rq_psn = qp->expected_psn;
	qp_unlock(qp);

	*init = (struct ib_qp_init_attr){
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = attr->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR : IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.create_flags = qp->create_flags,
	};
	return 0;
}

static int qp_check_init(struct softib_qp *qp, const struct ib_qp_init_attr *init)
{
	const struct softib_limits *limits = &softib_config.limits;
	const struct ib_qp_cap *cap = &init->cap;
	u32 depth = limits->queue_depth;
	u32 flags = 0;

	switch (init->qp_type) {
	case IB_QPT_SMI:
	case IB_QPT_GSI:
		if (!rdma_is_port_valid(qp->ibqp.device, init->port_num))
			return -EINVAL;
		/* ib_mad sizes its queues without looking at the limit. */
		depth = max_t(u32, depth, MAD_QP_DEPTH);
		break;
	case IB_QPT_UD:
		if (softib_config.offload)
			flags = IB_QP_CREATE_IPOIB_UD_LSO |
				IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
		if (softib_config.aip)
			flags = IB_QP_CREATE_NETDEV_USE;
		break;
	case IB_QPT_RC:
		break;
	default:
		return -EOPNOTSUPP;
	}
	if (init->create_flags & ~flags)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq)
		return softib_violation(qp->hca, "a QP lacks a CQ");
	if (cap->max_send_wr > depth || cap->max_send_sge > limits->sges ||
	    cap->max_inline_data > limits->inline_bytes)
		return softib_refuse(qp->hca, "%u sends of %u SGEs or %u inline bytes",
				     cap->max_send_wr, cap->max_send_sge,
				     cap->max_inline_data);
	if (!init->srq &&
	    (cap->max_recv_wr > depth || cap->max_recv_sge > limits->sges))
		return softib_refuse(qp->hca, "%u receives of %u SGEs",
				     cap->max_recv_wr, cap->max_recv_sge);
	return 0;
}

static int qp_alloc_queues(struct softib_qp *qp, struct ib_qp_cap *cap)
{
	size_t send_bytes = cap->max_send_sge * sizeof(struct ib_sge);
	u32 recv_sges = cap->max_recv_sge;

	if (qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO)
		send_bytes += SOFTIB_MAX_LSO_HEADER;
	send_bytes = max_t(size_t, send_bytes, cap->max_inline_data);
	if (qp->ibqp.srq) {
		recv_sges = to_srq(qp->ibqp.srq)->queue.max_sge;
		cap->max_recv_wr = 0;
		cap->max_recv_sge = 0;
	}
	qp->attr.cap = *cap;
	spin_lock_init(&qp->sq.lock);
	spin_lock_init(&qp->rq.lock);
	return softib_queue_init(&qp->sq, cap->max_send_wr, cap->max_send_sge,
				 sizeof(struct softib_send_wqe) + send_bytes) ?:
	       softib_queue_init(&qp->rq, cap->max_recv_wr, recv_sges,
				 sizeof(struct softib_recv_wqe) +
				 recv_sges * sizeof(struct ib_sge));
}

/* Every port has its own QPs 0 and 1, so the table has them past the QPNs. */
static unsigned long qp_index(const struct softib_qp *qp)
{
	if (softib_qp_is_mad(qp))
		return IB_QPN_MASK + 2 * qp->port->num + qp->ibqp.qp_num;
	return qp->ibqp.qp_num;
}

static int qp_publish(struct softib_qp *qp)
{
	struct softib_hca *hca = qp->hca;
	int err;

	if (softib_qp_is_mad(qp)) {
		qp->ibqp.qp_num = qp->ibqp.qp_type == IB_QPT_GSI;
		err = xa_insert(&hca->qps, qp_index(qp), qp, GFP_KERNEL);
		if (!err)
			rcu_assign_pointer(qp->port->mad_qps[qp->ibqp.qp_num], qp);
	} else if (qp->create_flags & IB_QP_CREATE_NETDEV_USE) {
		err = xa_alloc_cyclic(&hca->qps, &qp->ibqp.qp_num, qp,
				      XA_LIMIT(SOFTIB_AIP_FIRST_QPN, SOFTIB_AIP_LAST_QPN),
				      &hca->next_aip_qpn, GFP_KERNEL);
	} else {
		err = xa_alloc_cyclic(&hca->qps, &qp->ibqp.qp_num, qp,
				      XA_LIMIT(FIRST_QPN, IB_MULTICAST_QPN - 1),
				      &hca->next_qpn, GFP_KERNEL);
	}
	if (err < 0)
		return err;
	if (qp->ibqp.qp_type != IB_QPT_RC)
		xa_set_mark(&hca->qps, qp_index(qp), SOFTIB_DATAGRAM_QP);
	return 0;
}

static void qp_free(struct softib_qp *qp)
{
	kvfree(qp->rq.slots);
	kvfree(qp->sq.slots);
	softib_object_put(qp->hca, SOFTIB_QP);
}

static int softib_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			    struct ib_udata *udata)
{
	struct softib_qp *qp = to_qp(ibqp);
	int err;

	qp->hca = to_hca(ibqp->device);
	err = qp_check_init(qp, init) ?: softib_object_get(qp->hca, SOFTIB_QP);
	if (err)
		return err;

	qp->port = &qp->hca->ports[softib_qp_is_mad(qp) ? init->port_num - 1 : 0];
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->create_flags = init->create_flags;
	init_irq_work(&qp->event_irq, qp_event_irq);
	hrtimer_setup(&qp->retry_timer, softib_sq_retry, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_SOFT);

	err = qp_alloc_queues(qp, &init->cap) ?: qp_publish(qp);
	if (err)
		qp_free(qp);
	return err;
}

static int softib_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct softib_qp *qp = to_qp(ibqp);

	xa_erase(&qp->hca->qps, qp_index(qp));
	if (softib_qp_is_mad(qp)) {
		RCU_INIT_POINTER(qp->port->mad_qps[ibqp->qp_num], NULL);
		/* ib_mad does not wait for a handler that is still using the QP. */
		flush_work(&ibqp->recv_cq->work);
	}
	qp_lock(qp);
	qp_enter_reset(qp);
	qp_unlock(qp);

	/* Senders may still look at it, but in RESET it starts nothing new. */
	synchronize_rcu_expedited();
	/* rdmavt waits too, but says nothing. */
	if (atomic_read(&qp->holds))
		softib_violation(qp->hca, "QP %#x dies under an open netdev", ibqp->qp_num);
	wait_var_event(&qp->holds, !atomic_read(&qp->holds));
	hrtimer_cancel(&qp->retry_timer);
	irq_work_sync(&qp->event_irq);
	qp_free(qp);
	return 0;
}

const struct ib_device_ops softib_qp_ops = {
	.create_qp = softib_create_qp,
	.destroy_qp = softib_destroy_qp,
	.modify_qp = softib_modify_qp,
	.post_recv = softib_post_recv,
	.post_send = softib_post_send,
	.query_qp = softib_query_qp,

	INIT_RDMA_OBJ_SIZE(ib_qp, softib_qp, ibqp),
};
