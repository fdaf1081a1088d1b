// SPDX-License-Identifier: GPL-2.0
/* Checks the messages that arrive on a connection, and passes them up. */

#include "rc/conn.h"
#include "rc/lane.h"

static void ipor_conn_recv(struct ipor_conn *conn, struct ipor_recv_slot *slot,
			   u32 len)
{
	u32 header_len = ipor_header_len(conn->transport);
	bool lane = conn->transport == IPOR_LANE;
	struct ipor_frame frame = {
		.slot	= slot,
		.offset	= header_len,
		.len	= len - header_len,
	};
	struct ipor_lane_header header;
	struct sk_buff *skb;

	if (unlikely(len <= header_len)) {
		ipor_count(conn->rc->ctx, IPOR_STAT_RX_SHORT);
		return;
	}
	/* The connection may share an SRQ of big buffers. */
	if (unlikely(len > SZ_64K && !ipor_conn_is_lane(conn))) {
		ipor_count(conn->rc->ctx, IPOR_STAT_RX_OVERSIZE);
		return;
	}

	/* RFC 4755's header is the tail of a lane's. */
	ipor_rq_read(slot, 0, 0, (void *)(&header + 1) - header_len,
		     header_len);
	frame.proto = header.encap.proto;
	skb = ipor_rx_take(&frame, conn->transport, false);
	if (!skb)
		return;

	if (!lane) {
		ipor_rx_deliver(conn->qp.queue, skb, true);
	} else if (ipor_lane_decode(skb, &header)) {
		ipor_drop(conn->rc->ctx, skb, IPOR_STAT_RX_BAD_HEADER);
	} else {
		ipor_traffic_add_segments(&conn->qp.queue->rx.stats, skb);
		ipor_gro_deliver(conn->qp.queue, skb);
	}
}

void ipor_conn_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_recv_slot *slot = ipor_wc_slot(wc);
	struct ipor_conn *conn = wc->qp->qp_context;
	bool probe = ipor_conn_is_lane(conn) && !wc->byte_len;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		WRITE_ONCE(conn->received, conn->received + 1);
		/* A probe's answer says that the stack has all before it. */
		if (unlikely(probe))
			ipor_rx_flush_list(&conn->qp.queue->rx);
		else
			ipor_conn_recv(conn, slot, wc->byte_len);
		ipor_rq_recycle(slot);
		if (ipor_conn_is_lane(conn))
			ipor_credits_consume(conn, probe);
		return;
	}

	if (wc->status != IB_WC_WR_FLUSH_ERR)
		ipor_rx_count_error(conn->rc->ctx, wc);
	ipor_conn_notify(conn, IPOR_CONN_EV_ERROR);
	if (!conn->qp.rq) {
		/* The slot is the SRQ's, which other connections still use. */
		ipor_rq_recycle(slot);
		return;
	}

	ipor_rq_retire(slot);
	if (ipor_rq_is_flushed(conn->qp.rq))
		ipor_conn_notify(conn, IPOR_CONN_EV_RQ_FLUSHED);
}
