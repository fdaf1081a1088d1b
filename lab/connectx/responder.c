// SPDX-License-Identifier: GPL-2.0
/* The receiving half of RC. A message holds its WQE from its first packet to its last. */
#include "hca.h"

static void respond(struct qp *qp, enum packet_type type, u32 psn)
{
	struct headers h = rc_headers(qp, type, psn);

	h.rnr_timer = QP_GET(qp, min_rnr_nak);
	wire_send(&qp->object.hca->port, packet_new(&h, 0));
}

/* After a NAK, later packets are dropped in silence until the expected one comes. */
static void nak(struct qp *qp, enum packet_type type)
{
	qp->responder.nak_sent = true;
	respond(qp, type, qp->responder.expected_psn);
}

static bool is_in_sequence(struct qp *qp, const struct headers *h)
{
	struct responder *resp = &qp->responder;
	int ahead = psn_diff(h->psn, resp->expected_psn);

	if (ahead < 0 && h->ack_request)
		respond(qp, RC_ACK, resp->expected_psn - 1);
	else if (ahead > 0 && !resp->nak_sent)
		nak(qp, RC_NAK_SEQUENCE);
	return !ahead;
}

static bool is_well_formed(const struct qp *qp, const struct packet *packet)
{
	size_t mtu = 128 << QP_GET(qp, mtu);

	return packet->h.first == !qp->responder.wqe.queue &&
	       (packet->h.last ? packet->len <= mtu : packet->len == mtu);
}

void responder_receive(struct qp *qp, const struct packet *packet)
{
	struct responder *resp = &qp->responder;
	u32 *counts = qp->object.hca->controls;
	const struct headers *h = &packet->h;
	u8 syndrome;

	if (!is_in_sequence(qp, h))
		return;
	if (qp->state == QP_RTR && !resp->established)
		qp_event(qp, EVENT_ESTABLISHED);
	resp->established = true;
	if (!is_well_formed(qp, packet)) {
		nak(qp, RC_NAK_INVALID_REQUEST);
		qp_fail(qp);
		return;
	}
	if (h->first && (!qp->rq || !receive_take(qp->rq, &resp->wqe))) {
		counts[COUNT_NO_BUFFER]++;
		nak(qp, RC_NAK_RNR);
		return;
	}

	syndrome = receive_append(&resp->wqe, packet->payload, packet->len);
	if (syndrome) {
		nak(qp, syndrome == MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR ? RC_NAK_INVALID_REQUEST :
									RC_NAK_OPERATION_ERROR);
		receive_fail(qp, qp->recv_cq, &resp->wqe, syndrome);
		qp_fail(qp);
		return;
	}
	resp->expected_psn++;
	resp->nak_sent = false;
	if (h->last) {
		counts[COUNT_RX_RC]++;
		receive_complete(qp, qp->recv_cq, &resp->wqe, &(struct cqe){ }, h);
	}
	if (h->ack_request)
		respond(qp, RC_ACK, h->psn);
}
