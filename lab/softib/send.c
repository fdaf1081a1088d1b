// SPDX-License-Identifier: GPL-2.0
/* The send queue: posting, running in order, retrying and completing. */
#include "aip.h"

#define RNR_RETRY_FOR_EVER	7
#define ACK_TIMEOUT_UNIT_NS	4096ULL
#define RNR_TIMER_UNIT_NS	10000ULL

static const enum ib_wc_opcode wc_opcodes[] = {
	[IB_WR_SEND] = IB_WC_SEND,
	[IB_WR_SEND_WITH_IMM] = IB_WC_SEND,
	[IB_WR_SEND_WITH_INV] = IB_WC_SEND,
	[IB_WR_LSO] = IB_WC_LSO,
	[IB_WR_RDMA_WRITE] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_WRITE_WITH_IMM] = IB_WC_RDMA_WRITE,
	[IB_WR_RDMA_READ] = IB_WC_RDMA_READ,
	[IB_WR_LOCAL_INV] = IB_WC_LOCAL_INV,
	[IB_WR_REG_MR] = IB_WC_REG_MR,
};

/* The codes step through 1, 2, 3, 4, 6, 8, 12... units, and 0 stands for 32. */
static u64 rnr_delay_ns(u8 code)
{
	unsigned int step = code ?: 32;

	if (step == 1)
		return RNR_TIMER_UNIT_NS;
	return (RNR_TIMER_UNIT_NS * (2 + step % 2)) << (step / 2 - 1);
}

/* Returns whether the request that has just met @status gets another try. */
static bool sq_wait_to_retry(struct softib_qp *qp, enum ib_wc_status status)
{
	u64 delay;

	if (status == IB_WC_RETRY_EXC_ERR) {
		/* The last attempt too fails only when its time has run out. */
		if (qp->timeouts++ > qp->attr.retry_cnt)
			return false;
		softib_count(qp->port, SOFTIB_RC_TIMEOUT);
		delay = qp->attr.timeout ? ACK_TIMEOUT_UNIT_NS << qp->attr.timeout : 0;
	} else if (status == IB_WC_RNR_RETRY_EXC_ERR) {
		softib_count(qp->port, SOFTIB_RC_RNR_NAK);
		if (qp->attr.rnr_retry != RNR_RETRY_FOR_EVER &&
		    qp->rnr_naks++ == qp->attr.rnr_retry)
			return false;
		qp->timeouts = 0;
		delay = rnr_delay_ns(qp->peer_rnr_timer);
	} else {
		return false;
	}
	qp->waiting = true;
	if (delay)
		hrtimer_start(&qp->retry_timer, delay, HRTIMER_MODE_REL_SOFT);
	return true;
}

static enum ib_wc_status sq_execute(struct softib_qp *qp,
				    struct softib_send_wqe *wqe)
{
	int access = wqe->opcode == IB_WR_RDMA_READ ? IB_ACCESS_LOCAL_WRITE : 0;

	if (unlikely(wqe->sgl.keyed) &&
	    !softib_keys_allow(qp->ibqp.pd, wqe->sge, wqe->sgl.count, access))
		return IB_WC_LOC_PROT_ERR;
	if (unlikely(wqe->sgl.length > SOFTIB_MAX_MESSAGE))
		return IB_WC_LOC_LEN_ERR;
	if (qp->ibqp.qp_type != IB_QPT_RC)
		return softib_ud_execute(qp, wqe);
	if (unlikely(qp->timeouts > qp->attr.retry_cnt))
		return IB_WC_RETRY_EXC_ERR;
	return softib_rc_execute(qp, wqe);
}

static void sq_complete(struct softib_qp *qp, const struct softib_send_wqe *wqe,
			enum ib_wc_status status)
{
	struct ib_wc wc = {
		.wr_id = wqe->wr_id,
		.status = status,
		.qp = &qp->ibqp,
	};

	/* As on hardware, an error leaves the other fields meaningless. */
	if (likely(!status)) {
		wc.opcode = wc_opcodes[wqe->opcode];
		if (wqe->opcode == IB_WR_RDMA_READ)
			wc.byte_len = wqe->sgl.length;
	}
	softib_cq_add(qp->ibqp.send_cq, &wc, &qp->sq.released,
		      qp->sq.done - qp->reported, false);
	qp->reported = qp->sq.done;
}

static void sq_fail(struct softib_qp *qp)
{
	spin_lock(&qp->rq.lock);
	if (qp->ibqp.qp_type == IB_QPT_RC)
		softib_qp_fail(qp);
	else
		WRITE_ONCE(qp->state, IB_QPS_SQE);
	spin_unlock(&qp->rq.lock);
}

/* MADs stall only on request, since ib_cm and ib_sa wait for them beyond recall. */
static bool sq_stalled(const struct softib_qp *qp)
{
	if (qp->waiting)
		return true;
	return READ_ONCE(qp->port->frozen) &&
	       (!softib_qp_is_mad(qp) ||
		(qp->ibqp.qp_type == IB_QPT_GSI && READ_ONCE(qp->port->hold_mads)));
}

static void sq_run(struct softib_qp *qp)
{
	struct softib_queue *sq = &qp->sq;

	lockdep_assert_held(&sq->lock);
	rcu_read_lock();
	while (sq->done != sq->posted) {
		struct softib_send_wqe *wqe = softib_queue_slot(sq, sq->done);
		enum ib_wc_status status = IB_WC_WR_FLUSH_ERR;

		if (likely(READ_ONCE(qp->state) == IB_QPS_RTS)) {
			if (unlikely(sq_stalled(qp)))
				break;
			status = sq_execute(qp, wqe);
			if (unlikely(status) && sq_wait_to_retry(qp, status))
				break;
		}
		sq->done++;
		qp->timeouts = 0;
		qp->rnr_naks = 0;
		if (status || qp->signal_all || (wqe->flags & IB_SEND_SIGNALED))
			sq_complete(qp, wqe, status);
		if (unlikely(status) && status != IB_WC_WR_FLUSH_ERR)
			sq_fail(qp);
	}
	rcu_read_unlock();
}

void softib_sq_kick(struct softib_qp *qp)
{
	unsigned long flags;

	spin_lock_irqsave(&qp->sq.lock, flags);
	sq_run(qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
}

enum hrtimer_restart softib_sq_retry(struct hrtimer *timer)
{
	struct softib_qp *qp = container_of(timer, struct softib_qp, retry_timer);
	unsigned long flags;

	spin_lock_irqsave(&qp->sq.lock, flags);
	qp->waiting = false;
	sq_run(qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return HRTIMER_NORESTART;
}

void softib_port_set_frozen(struct softib_port *port, bool frozen)
{
	struct softib_qp *qp;
	unsigned long index;

	WRITE_ONCE(port->frozen, frozen);
	rcu_read_lock();
	xa_for_each(&port->hca->qps, index, qp)
		softib_sq_kick(qp);
	rcu_read_unlock();
	softib_aip_tx_kick(port->hca);
}

/* The wqe_fill functions return what is wrong with a request, or NULL. */
static const char *wqe_fill_lso(struct softib_qp *qp, struct softib_send_wqe *wqe,
				const struct ib_ud_wr *wr)
{
	if (!(qp->create_flags & IB_QP_CREATE_IPOIB_UD_LSO))
		return "needs a QP made for LSO";
	if (wr->hlen <= 0 || wr->hlen > SOFTIB_MAX_LSO_HEADER ||
	    wr->mss <= 0 || wr->mss > U16_MAX || (wqe->flags & IB_SEND_INLINE))
		return "has a bad LSO header length, MSS or flag";
	wqe->ud.header_len = wr->hlen;
	wqe->ud.mss = wr->mss;
	memcpy(softib_lso_header(wqe), wr->header, wr->hlen);
	return NULL;
}

static const char *wqe_fill_ud(struct softib_qp *qp, struct softib_send_wqe *wqe,
			       const struct ib_ud_wr *wr)
{
	if (wqe->opcode != IB_WR_SEND && wqe->opcode != IB_WR_SEND_WITH_IMM &&
	    wqe->opcode != IB_WR_LSO)
		return "has an opcode that UD lacks";
	/* Drivers read the AH as they post, even to a QP that only flushes. */
	if (!wr->ah || wr->ah->pd != qp->ibqp.pd)
		return "has no AH from the QP's PD";
	if ((wqe->flags & IB_SEND_IP_CSUM) && !softib_config.offload)
		return "asks for a checksum offload that is not there";

	wqe->ud.ah = to_ah(wr->ah);
	wqe->ud.qpn = wr->remote_qpn & IB_QPN_MASK;
	wqe->ud.qkey = wr->remote_qkey;
	wqe->ud.pkey_index = qp->ibqp.qp_type == IB_QPT_GSI ? wr->pkey_index :
							      qp->attr.pkey_index;
	return wqe->opcode == IB_WR_LSO ? wqe_fill_lso(qp, wqe, wr) : NULL;
}

static const char *wqe_fill_rc(struct softib_send_wqe *wqe,
			       const struct ib_send_wr *wr)
{
	if (wqe->flags & IB_SEND_IP_CSUM)
		return "asks for a checksum offload on RC";

	switch (wr->opcode) {
	case IB_WR_SEND:
	case IB_WR_SEND_WITH_IMM:
	case IB_WR_SEND_WITH_INV:
	case IB_WR_LOCAL_INV:
		return NULL;
	case IB_WR_RDMA_READ:
		if (wqe->flags & IB_SEND_INLINE)
			return "is an inline read";
		fallthrough;
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
		wqe->remote.addr = rdma_wr(wr)->remote_addr;
		wqe->remote.length = wqe->sgl.length;
		wqe->remote.lkey = rdma_wr(wr)->rkey;
		return NULL;
	case IB_WR_REG_MR:
		wqe->reg.key = reg_wr(wr)->key;
		wqe->reg.access = reg_wr(wr)->access;
		return NULL;
	default:
		return "has an opcode that RC lacks";
	}
}

/* The CPU copies inline data, so these addresses are virtual and need no key. */
static const char *wqe_fill_inline(struct softib_qp *qp,
				   struct softib_send_wqe *wqe,
				   const struct ib_send_wr *wr)
{
	void *data = wqe->sge;
	u32 length = 0;

	for (int i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->attr.cap.max_inline_data - length)
			return "has too much inline data";
		memcpy(data + length, (void *)(uintptr_t)sge->addr, sge->length);
		length += sge->length;
	}
	wqe->sgl = (struct softib_sgl){ .length = length };
	softib_count(qp->port, SOFTIB_TX_INLINE);
	return NULL;
}

static const char *wqe_fill(struct softib_qp *qp, struct softib_send_wqe *wqe,
			    const struct ib_send_wr *wr)
{
	const char *fault = NULL;

	if (unlikely(READ_ONCE(qp->state) < IB_QPS_RTS))
		return "comes before RTS";
	if (unlikely((u32)wr->num_sge > qp->sq.max_sge))
		return "has too many SGEs";

	wqe->wr_id = wr->wr_id;
	wqe->opcode = wr->opcode;
	wqe->flags = wr->send_flags;
	wqe->invalidate_rkey = wr->ex.invalidate_rkey;
	if (wr->send_flags & IB_SEND_INLINE)
		fault = wqe_fill_inline(qp, wqe, wr);
	else
		softib_sgl_fill(&wqe->sgl, wqe->sge, wr->sg_list, wr->num_sge);

	if (qp->ibqp.qp_type == IB_QPT_RC)
		return fault ?: wqe_fill_rc(wqe, wr);
	return fault ?: wqe_fill_ud(qp, wqe, ud_wr(wr));
}

static int sq_post(struct softib_qp *qp, const struct ib_send_wr *wr)
{
	struct softib_queue *sq = &qp->sq;
	const char *fault;

	if (softib_verb_fails())
		return -EIO;
	if (unlikely(softib_queue_full(sq))) {
		softib_violation(qp->hca, "the %u send slots of QP %#x overran",
				 sq->depth, qp->ibqp.qp_num);
		return -ENOMEM;
	}
	fault = wqe_fill(qp, softib_queue_slot(sq, sq->posted), wr);
	if (unlikely(fault))
		return softib_violation(qp->hca, "a send on QP %#x %s",
					qp->ibqp.qp_num, fault);
	sq->posted++;
	return 0;
}

int softib_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		     const struct ib_send_wr **bad_wr)
{
	struct softib_qp *qp = to_qp(ibqp);
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&qp->sq.lock, flags);
	for (; wr; wr = wr->next) {
		err = sq_post(qp, wr);
		if (unlikely(err)) {
			*bad_wr = wr;
			break;
		}
	}
	sq_run(qp);
	spin_unlock_irqrestore(&qp->sq.lock, flags);
	return err;
}
