// SPDX-License-Identifier: GPL-2.0
/* Receive queues, a QP's own and shared ones. */
#include <linux/delay.h>

#include "verbs.h"

static int queue_post(struct softib_hca *hca, struct softib_queue *queue,
		      const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	lockdep_assert_held(&queue->lock);
	if (softib_verb_fails()) {
		*bad_wr = wr;
		return -EIO;
	}
	for (; wr; wr = wr->next) {
		struct softib_recv_wqe *wqe;

		if (unlikely(softib_queue_full(queue))) {
			*bad_wr = wr;
			softib_violation(hca, "a receive queue of %u slots overran",
					 queue->depth);
			return -ENOMEM;
		}
		if (unlikely((u32)wr->num_sge > queue->max_sge)) {
			*bad_wr = wr;
			return softib_violation(hca, "a receive has too many SGEs");
		}
		wqe = softib_queue_slot(queue, queue->posted++);
		wqe->wr_id = wr->wr_id;
		softib_sgl_fill(&wqe->sgl, wqe->sge, wr->sg_list, wr->num_sge);
	}
	return 0;
}

int softib_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		     const struct ib_recv_wr **bad_wr)
{
	struct softib_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&qp->rq.lock, flags);
	if (unlikely(qp->state == IB_QPS_RESET || ibqp->srq)) {
		*bad_wr = wr;
		err = softib_violation(qp->hca, "a receive on QP %#x, which %s",
				       ibqp->qp_num,
				       ibqp->srq ? "has an SRQ" : "is in RESET");
	} else {
		err = queue_post(qp->hca, &qp->rq, wr, bad_wr);
		if (unlikely(qp->state == IB_QPS_ERR))
			softib_rq_flush(qp);
	}
	spin_unlock_irqrestore(&qp->rq.lock, flags);
	return err;
}

/* Moves the request to the QP, so that QPs fill their buffers in parallel. */
static struct softib_recv_wqe *srq_take(struct softib_srq *srq,
					struct softib_qp *qp)
{
	struct softib_queue *queue = &srq->queue;
	struct softib_recv_wqe *wqe, *copy = NULL;

	spin_lock(&queue->lock);
	if (queue->done != queue->posted) {
		wqe = softib_queue_slot(queue, queue->done++);
		copy = qp->rq.slots;
		*copy = *wqe;
		memcpy(copy->sge, wqe->sge, wqe->sgl.count * sizeof(*wqe->sge));
		if (unlikely(queue->posted - queue->done < srq->limit)) {
			srq->limit = 0;
			irq_work_queue(&srq->limit_irq);
		}
	}
	spin_unlock(&queue->lock);
	return copy;
}

/* The caller completes the request before it drops the lock. */
struct softib_recv_wqe *softib_recv_take(struct softib_qp *qp)
{
	lockdep_assert_held(&qp->rq.lock);
	if (qp->ibqp.srq)
		return srq_take(to_srq(qp->ibqp.srq), qp);
	if (qp->rq.done == qp->rq.posted)
		return NULL;
	return softib_queue_slot(&qp->rq, qp->rq.done++);
}

enum ib_wc_status softib_recv_check(struct softib_qp *qp,
				    const struct softib_recv_wqe *wqe, u32 length)
{
	if (unlikely(length > wqe->sgl.length))
		return IB_WC_LOC_LEN_ERR;
	if (unlikely(wqe->sgl.keyed) &&
	    !softib_keys_allow(qp->ibqp.srq ? qp->ibqp.srq->pd : qp->ibqp.pd,
			       wqe->sge, wqe->sgl.count, IB_ACCESS_LOCAL_WRITE))
		return IB_WC_LOC_PROT_ERR;
	return IB_WC_SUCCESS;
}

void softib_recv_complete(struct softib_qp *qp, const struct softib_recv_wqe *wqe,
			  struct ib_wc *wc, bool solicited)
{
	struct ib_srq *ibsrq = qp->ibqp.srq;
	struct softib_queue *queue = ibsrq ? &to_srq(ibsrq)->queue : &qp->rq;

	/* As on hardware, an error leaves the other fields meaningless. */
	if (unlikely(wc->status))
		*wc = (struct ib_wc){ .status = wc->status };
	wc->wr_id = wqe->wr_id;
	wc->qp = &qp->ibqp;
	softib_cq_add(qp->ibqp.recv_cq, wc, &queue->released, 1, solicited);
}

void softib_rq_flush(struct softib_qp *qp)
{
	struct ib_wc wc = { .status = IB_WC_WR_FLUSH_ERR };
	struct softib_recv_wqe *wqe;

	while ((wqe = softib_recv_take(qp)))
		softib_recv_complete(qp, wqe, &wc, false);
}

/* Returns once ib_mad has handled every MAD that @port has received so far. */
void softib_port_drain_mads(struct softib_port *port)
{
	for (int i = 0; i < ARRAY_SIZE(port->mad_qps); i++) {
		/* The QPs live until the caller unregisters the device. */
		struct softib_qp *qp = rcu_dereference_protected(port->mad_qps[i], true);
		u32 received;

		if (!qp)
			continue;
		spin_lock_irq(&qp->rq.lock);
		received = qp->rq.done;
		spin_unlock_irq(&qp->rq.lock);
		while ((s32)(received - atomic_read(&qp->rq.released)) > 0)
			fsleep(USEC_PER_MSEC);
		/* The handler may still be busy with the entries that it has polled. */
		flush_work(&qp->ibqp.recv_cq->work);
	}
}

static int softib_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				const struct ib_recv_wr **bad_wr)
{
	struct softib_queue *queue = &to_srq(ibsrq)->queue;
	unsigned long flags;
	int err;

	spin_lock_irqsave(&queue->lock, flags);
	err = queue_post(to_hca(ibsrq->device), queue, wr, bad_wr);
	spin_unlock_irqrestore(&queue->lock, flags);
	return err;
}

static void srq_limit_irq(struct irq_work *work)
{
	struct softib_srq *srq = container_of(work, struct softib_srq, limit_irq);
	struct ib_event event = {
		.device = srq->ibsrq.device,
		.element.srq = &srq->ibsrq,
		.event = IB_EVENT_SRQ_LIMIT_REACHED,
	};

	if (srq->ibsrq.event_handler)
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
}

static int softib_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			     struct ib_udata *udata)
{
	struct softib_hca *hca = to_hca(ibsrq->device);
	const struct ib_srq_attr *attr = &init->attr;
	struct softib_srq *srq = to_srq(ibsrq);
	int err;

	if (init->srq_type != IB_SRQT_BASIC)
		return -EOPNOTSUPP;
	if (!attr->max_wr || attr->max_wr > softib_config.limits.queue_depth ||
	    attr->max_sge > softib_config.limits.sges)
		return softib_refuse(hca, "an SRQ for %u receives of %u SGEs",
				     attr->max_wr, attr->max_sge);
	err = softib_object_get(hca, SOFTIB_SRQ);
	if (err)
		return err;
	spin_lock_init(&srq->queue.lock);
	init_irq_work(&srq->limit_irq, srq_limit_irq);
	err = softib_queue_init(&srq->queue, attr->max_wr, attr->max_sge,
				sizeof(struct softib_recv_wqe) +
				attr->max_sge * sizeof(struct ib_sge));
	if (err)
		softib_object_put(hca, SOFTIB_SRQ);
	return err;
}

static int softib_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			     enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct softib_srq *srq = to_srq(ibsrq);

	might_sleep();
	if (mask != IB_SRQ_LIMIT || attr->srq_limit > srq->queue.depth)
		return -EINVAL;
	spin_lock_irq(&srq->queue.lock);
	srq->limit = attr->srq_limit;
	spin_unlock_irq(&srq->queue.lock);
	return 0;
}

static int softib_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	struct softib_srq *srq = to_srq(ibsrq);

	attr->max_wr = srq->queue.depth;
	attr->max_sge = srq->queue.max_sge;
	attr->srq_limit = READ_ONCE(srq->limit);
	return 0;
}

static int softib_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct softib_srq *srq = to_srq(ibsrq);

	irq_work_sync(&srq->limit_irq);
	kvfree(srq->queue.slots);
	softib_object_put(to_hca(ibsrq->device), SOFTIB_SRQ);
	return 0;
}

const struct ib_device_ops softib_srq_ops = {
	.create_srq = softib_create_srq,
	.destroy_srq = softib_destroy_srq,
	.modify_srq = softib_modify_srq,
	.post_srq_recv = softib_post_srq_recv,
	.query_srq = softib_query_srq,

	INIT_RDMA_OBJ_SIZE(ib_srq, softib_srq, ibsrq),
};
