// SPDX-License-Identifier: GPL-2.0
/*
 * Reliable connections. A message and its acknowledgment cross together or
 * not at all. Each function returns the requester's status as if there were
 * no retries; the send queue decides whether to try again.
 */
#include "verbs.h"

#define NO_ACK		IB_WC_RETRY_EXC_ERR
#define RNR_NAK		IB_WC_RNR_RETRY_EXC_ERR
#define PSN_MASK	0xffffff

static enum ib_wc_status not_ready(struct softib_qp *qp, struct softib_qp *peer)
{
	qp->peer_rnr_timer = peer->attr.min_rnr_timer;
	softib_count(peer->port, SOFTIB_RX_NO_BUFFER);
	return RNR_NAK;
}

static enum ib_wc_status reject(struct softib_qp *peer, enum ib_wc_status status)
{
	softib_qp_event(peer, status == IB_WC_REM_ACCESS_ERR ?
			      IB_EVENT_QP_ACCESS_ERR : IB_EVENT_QP_REQ_ERR);
	softib_qp_fail(peer);
	return status;
}

static enum ib_wc_status respond_send(struct softib_qp *qp, struct softib_qp *peer,
				      struct softib_send_wqe *request)
{
	struct softib_recv_wqe *wqe = softib_recv_take(peer);
	struct softib_cursor from, to;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV,
		.byte_len = request->sgl.length,
		.port_num = peer->port->num,
	};

	if (unlikely(!wqe))
		return not_ready(qp, peer);

	wc.status = softib_recv_check(peer, wqe, wc.byte_len);
	if (request->opcode == IB_WR_SEND_WITH_IMM) {
		wc.wc_flags = IB_WC_WITH_IMM;
		wc.ex.imm_data = request->imm_data;
	} else if (request->opcode == IB_WR_SEND_WITH_INV && !wc.status) {
		wc.wc_flags = IB_WC_WITH_INVALIDATE;
		wc.ex.invalidate_rkey = request->invalidate_rkey;
		if (!softib_mr_invalidate(peer->ibqp.pd, request->invalidate_rkey))
			wc.status = IB_WC_LOC_PROT_ERR;
	}
	if (likely(!wc.status)) {
		from = softib_send_cursor(qp, request);
		to = softib_sge_cursor(peer->hca, wqe->sge);
		softib_copy(&to, &from, wc.byte_len);
	}
	softib_recv_complete(peer, wqe, &wc, request->flags & IB_SEND_SOLICITED);
	if (likely(!wc.status))
		return IB_WC_SUCCESS;

	softib_qp_fail(peer);
	return wc.status == IB_WC_LOC_LEN_ERR ? IB_WC_REM_INV_REQ_ERR :
						IB_WC_REM_OP_ERR;
}

static enum ib_wc_status respond_rdma(struct softib_qp *qp, struct softib_qp *peer,
				      struct softib_send_wqe *request)
{
	struct softib_cursor remote = softib_sge_cursor(peer->hca, &request->remote);
	struct softib_cursor local = softib_send_cursor(qp, request);
	bool read = request->opcode == IB_WR_RDMA_READ;
	int access = read ? IB_ACCESS_REMOTE_READ : IB_ACCESS_REMOTE_WRITE;
	struct softib_recv_wqe *wqe = NULL;
	struct ib_wc wc = {
		.opcode = IB_WC_RECV_RDMA_WITH_IMM,
		.byte_len = request->sgl.length,
		.wc_flags = IB_WC_WITH_IMM,
		.ex.imm_data = request->imm_data,
		.port_num = peer->port->num,
	};

	if (!(peer->attr.qp_access_flags & access) ||
	    (read && !peer->attr.max_dest_rd_atomic))
		return reject(peer, IB_WC_REM_INV_REQ_ERR);
	if (!softib_mr_allows(peer->ibqp.pd, &request->remote, access))
		return reject(peer, IB_WC_REM_ACCESS_ERR);
	if (request->opcode == IB_WR_RDMA_WRITE_WITH_IMM) {
		wqe = softib_recv_take(peer);
		if (!wqe)
			return not_ready(qp, peer);
	}
	softib_copy(read ? &local : &remote, read ? &remote : &local, wc.byte_len);
	if (wqe)
		softib_recv_complete(peer, wqe, &wc, request->flags & IB_SEND_SOLICITED);
	return IB_WC_SUCCESS;
}

/* Is @peer connected to @qp, and would its acknowledgment get there? */
static bool answers(const struct softib_qp *peer, const struct softib_qp *qp)
{
	u16 slid = softib_port_slid(qp->port, qp->attr.ah_attr.ib.src_path_bits);

	return softib_qp_receives(peer) &&
	       peer->attr.dest_qp_num == qp->ibqp.qp_num &&
	       peer->attr.ah_attr.ib.dlid == slid &&
	       peer->expected_psn == qp->send_psn &&
	       softib_route(peer->port, slid, IB_PORT_ACTIVE) == qp->port;
}

static enum ib_wc_status respond(struct softib_qp *qp, struct softib_qp *peer,
				 struct softib_send_wqe *request)
{
	u32 length = request->sgl.length;
	enum ib_wc_status status;

	if (unlikely(!answers(peer, qp))) {
		softib_count(peer->port, SOFTIB_RX_NO_QP);
		return NO_ACK;
	}
	if (unlikely(!softib_pkeys_match(softib_qp_pkey(qp), softib_qp_pkey(peer)))) {
		softib_count(peer->port, SOFTIB_RX_BAD_PKEY);
		return NO_ACK;
	}
	if (unlikely(peer->state == IB_QPS_RTR && !peer->established)) {
		peer->established = true;
		softib_qp_event(peer, IB_EVENT_COMM_EST);
	}
	if (unlikely(qp->path_mtu != peer->path_mtu) &&
	    length > min(qp->path_mtu, peer->path_mtu))
		return reject(peer, IB_WC_REM_INV_REQ_ERR);

	if (likely(request->opcode == IB_WR_SEND) ||
	    request->opcode == IB_WR_SEND_WITH_IMM ||
	    request->opcode == IB_WR_SEND_WITH_INV)
		status = respond_send(qp, peer, request);
	else
		status = respond_rdma(qp, peer, request);
	if (unlikely(status))
		return status;

	qp->send_psn += DIV_ROUND_UP(length, qp->path_mtu) ?: 1;
	qp->send_psn &= PSN_MASK;
	peer->expected_psn = qp->send_psn;
	softib_count(qp->port, SOFTIB_TX_RC);
	softib_count(peer->port, SOFTIB_RX_RC);
	return IB_WC_SUCCESS;
}

/* Would all of the QP's attempts be over before the slowest allowed ACK? */
static bool too_impatient(const struct softib_qp *qp)
{
	return qp->attr.timeout &&
	       (qp->attr.retry_cnt + 1ULL) << qp->attr.timeout <
	       BIT(softib_config.limits.ack_delay);
}

static enum ib_wc_status request(struct softib_qp *qp, struct softib_send_wqe *wqe)
{
	u32 packet_len = min(wqe->sgl.length, qp->path_mtu);
	enum ib_wc_status status = NO_ACK;
	struct softib_port *to;
	struct softib_qp *peer;

	to = softib_route(qp->port, qp->attr.ah_attr.ib.dlid, IB_PORT_ACTIVE);
	if (unlikely(!to)) {
		softib_count(qp->port, SOFTIB_TX_NO_ROUTE);
		return NO_ACK;
	}
	if (unlikely(packet_len > READ_ONCE(qp->port->mtu) ||
		     packet_len > READ_ONCE(to->mtu))) {
		softib_count(qp->port, SOFTIB_TX_OVERSIZE);
		return NO_ACK;
	}
	if (softib_port_loses(to, READ_ONCE(to->drop_packets)) ||
	    unlikely(too_impatient(qp)))
		return NO_ACK;

	peer = xa_load(&to->hca->qps, qp->attr.dest_qp_num);
	if (unlikely(!peer || peer->ibqp.qp_type != IB_QPT_RC)) {
		softib_count(to, SOFTIB_RX_NO_QP);
		return NO_ACK;
	}
	spin_lock(&peer->rq.lock);
	if (likely(peer->port == to))
		status = respond(qp, peer, wqe);
	spin_unlock(&peer->rq.lock);
	return status;
}

enum ib_wc_status softib_rc_execute(struct softib_qp *qp,
				    struct softib_send_wqe *wqe)
{
	struct ib_pd *pd = qp->ibqp.pd;

	switch (wqe->opcode) {
	case IB_WR_REG_MR:
		return softib_mr_register(pd, wqe->reg.key, wqe->reg.access) ?
		       IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	case IB_WR_LOCAL_INV:
		return softib_mr_invalidate(pd, wqe->invalidate_rkey) ?
		       IB_WC_SUCCESS : IB_WC_MW_BIND_ERR;
	case IB_WR_RDMA_READ:
		if (!qp->attr.max_rd_atomic)
			return IB_WC_LOC_QP_OP_ERR;
		fallthrough;
	default:
		return request(qp, wqe);
	}
}
