// SPDX-License-Identifier: GPL-2.0
/* Checks the datagrams that arrive, and passes them up. */

#include <net/inet_ecn.h>
#include <net/ip_tunnels.h>

#include "io/ip.h"
#include "ud/verbs.h"

static bool ipor_verbs_is_own_qp(const struct ipor_verbs *verbs, u32 qpn)
{
	unsigned int i;

	for (i = 0; i < verbs->ud->io->nr_queues; i++)
		if (READ_ONCE(verbs->senders[i].qpn) == qpn)
			return true;
	return qpn == verbs->qp->qp_num;
}

/* PACKET_LOOPBACK stands for the fabric's echo of the link's own multicast. */
static int ipor_verbs_packet_type(const struct ipor_verbs *verbs,
				  const struct ib_wc *wc,
				  const union rdma_network_hdr *grh)
{
	bool from_own_port = false;
	int type;

	if (!(wc->wc_flags & IB_WC_GRH))
		return PACKET_HOST;

	type = ipor_classify_grh(verbs->ud->binding, wc, grh, &from_own_port);
	if (from_own_port && ipor_verbs_is_own_qp(verbs, wc->src_qp))
		return PACKET_LOOPBACK;
	return type;
}

static void ipor_verbs_report_discovery(struct ipor_ud *ud,
					const struct sk_buff *skb,
					const struct ib_wc *wc,
					const union rdma_network_hdr *grh)
{
	struct ipor_discovery discovery = {
		.source		= ipor_classify_source(ud->binding, wc, grh),
		.multicast	= skb->pkt_type != PACKET_HOST,
	};

	if (ipor_ip_discovery_sender(skb, &discovery.sender))
		ud->discovered(ud, &discovery);
}

/*
 * A tunnel would drop a packet that cannot take the mark. But mlx5 offers ECN
 * for every datagram, and a lossless priority marks long before it is full.
 */
static void ipor_verbs_mark_congested(struct sk_buff *skb)
{
	skb_reset_network_header(skb);
	if (pskb_inet_may_pull(skb))
		INET_ECN_set_ce(skb);
}

static void ipor_verbs_recv(struct ipor_verbs *verbs,
			    struct ipor_recv_slot *slot, const struct ib_wc *wc)
{
	int type, len = wc->byte_len - IPOR_VERBS_HEAD_LEN;
	struct ipor_frame frame = { .slot = slot };
	struct ipor_ctx *ctx = verbs->ctx;
	struct ipor_verbs_head head;
	struct sk_buff *skb;

	if (unlikely(len <= 0 || len > verbs->ud->binding->group_mtu)) {
		ipor_count(ctx, len <= 0 ? IPOR_STAT_RX_SHORT :
					   IPOR_STAT_RX_OVERSIZE);
		return;
	}

	ipor_rq_read_head(slot, &head);
	type = ipor_verbs_packet_type(verbs, wc, &head.grh);
	if (type == PACKET_LOOPBACK)
		return;
	if (unlikely(type == PACKET_OTHERHOST)) {
		ipor_count(ctx, IPOR_STAT_RX_FOREIGN);
		return;
	}

	frame.len = len;
	frame.proto = head.encap.proto;
	skb = ipor_rx_take(&frame, IPOR_UD, wc->wc_flags & IB_WC_IP_CSUM_OK);
	if (!skb)
		return;

	skb->pkt_type = type;
	if (ipor_classify_congested(verbs->ud->binding, wc, &head.grh))
		ipor_verbs_mark_congested(skb);
	if (type == PACKET_MULTICAST)
		ipor_count(ctx, IPOR_STAT_RX_MULTICAST);
	if (unlikely(ipor_ip_is_discovery(skb, 0, skb->protocol)))
		ipor_verbs_report_discovery(verbs->ud, skb, wc, &head.grh);
	ipor_rx_deliver(ipor_slot_queue(slot), skb, true);
}

void ipor_verbs_recv_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_verbs *verbs = wc->qp->qp_context;
	struct ipor_recv_slot *slot = ipor_wc_slot(wc);

	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
		ipor_io_fault(verbs->ud->io);
		return;
	}

	if (likely(wc->status == IB_WC_SUCCESS))
		ipor_verbs_recv(verbs, slot, wc);
	else
		ipor_rx_count_error(verbs->ctx, wc);
	ipor_rq_recycle(slot);
}

/* A receive on a queue pair that sends */
void ipor_verbs_reply_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_verbs *verbs = wc->qp->qp_context;

	/* The worker replaces such a queue pair, if it has not yet. */
	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
		ipor_rq_retire(ipor_wc_slot(wc));
		ipor_wake(verbs->ctx, IPOR_EVENT_UD);
		return;
	}
	ipor_verbs_recv_done(cq, wc);
}
