// SPDX-License-Identifier: GPL-2.0
/* Receive: checks what the wire brought, and passes it up. */

#include <net/busy_poll.h>
#include <rdma/ib_addr.h>

#include "conn.h"
#include "dest.h"
#include "lane.h"
#include "queue.h"

static struct ipor_recv_slot *ipor_rx_slot(const struct ib_wc *wc)
{
	return container_of(wc->wr_cqe, struct ipor_recv_slot, cqe);
}

static void ipor_rx_count_error(struct ipor_link *link, const struct ib_wc *wc)
{
	ipor_count(link, wc->status == IB_WC_LOC_LEN_ERR ? IPOR_RX_OVERSIZE : IPOR_RX_ERROR);
}

static struct sk_buff *ipor_rx_run_xdp(struct ipor_xdp *xdp, const struct ipor_frame *frame,
				       enum ipor_transport transport)
{
	struct ipor_queue *queue = frame->slot->rq->queue;
	enum ipor_counter fate = IPOR_RX_XDP_LANE;
	struct sk_buff *skb = NULL;

	/* A program cannot be shown a lane's packet. The lane is about to close. */
	if (likely(transport != IPOR_LANE))
		fate = ipor_xdp_run(xdp, queue->index, frame, &skb);
	queue->redirected |= fate == IPOR_RX_XDP_REDIRECT;
	ipor_count(queue->link, fate);
	return skb;
}

static struct sk_buff *ipor_rx_take(const struct ipor_frame *frame,
				    enum ipor_transport transport, bool checksum_ok)
{
	struct ipor_queue *queue = frame->slot->rq->queue;
	struct ipor_xdp *xdp = rcu_dereference_bh(queue->link->xdp);
	struct sk_buff *skb;

	ipor_queue_account(&queue->rx, transport, frame->len + ipor_header_len(transport));
	if (xdp)
		return ipor_rx_run_xdp(xdp, frame, transport);

	skb = ipor_rq_take(frame->slot, frame->offset, frame->len);
	if (unlikely(!skb)) {
		ipor_count(queue->link, IPOR_RX_NO_MEMORY);
		return NULL;
	}
	skb->protocol = frame->proto;
	if (checksum_ok && queue->link->dev->features & NETIF_F_RXCSUM)
		skb->ip_summed = CHECKSUM_UNNECESSARY;
	return skb;
}

static void ipor_rx_deliver(struct ipor_queue *queue, struct sk_buff *skb,
			    enum ipor_transport transport)
{
	ipor_netdev_push_header(skb);
	skb_record_rx_queue(skb, queue->index);
	if (transport != IPOR_LANE) {
		napi_gro_receive(&queue->napi, skb);
		return;
	}

	/* A lane's sender has aggregated already, so GRO would find nothing. */
	skb_mark_napi_id(skb, &queue->napi);
	list_add_tail(&skb->list, &queue->received);
}

static void ipor_rx_read_gids(const struct ipor_link *link,
			      const union rdma_network_hdr *grh,
			      struct in6_addr *src, struct in6_addr *dst)
{
	if (ipor_link_is_ipv4(link)) {
		ipv6_addr_set_v4mapped(grh->roce4grh.saddr, src);
		ipv6_addr_set_v4mapped(grh->roce4grh.daddr, dst);
	} else {
		memcpy(src, &grh->ibgrh.sgid, sizeof(*src));
		memcpy(dst, &grh->ibgrh.dgid, sizeof(*dst));
	}
}

static u32 ipor_rx_source_port(const struct ipor_link *link, const struct ib_wc *wc,
			       const union rdma_network_hdr *grh)
{
	struct in6_addr src, dst;

	if (!ipor_link_is_roce(link))
		return wc->slid;

	ipor_rx_read_gids(link, grh, &src, &dst);
	return ipv6_addr_hash(&src);
}

static bool ipor_rx_is_own_qp(const struct ipor_link *link, u32 qpn)
{
	unsigned int i;

	for (i = 0; i < link->nr_queues; i++)
		if (READ_ONCE(link->queues[i].ud_qpn) == qpn)
			return true;
	return false;
}

/* A RoCE queue pair gets what is sent to its number or its groups, in any VLAN. */
static bool ipor_rx_is_foreign(const struct ipor_link *link, const struct ib_wc *wc,
			       struct in6_addr *dst)
{
	/* mlx4 sets the flag for an untagged frame too, with the ID 0xffff. */
	u16 vlan_id = wc->wc_flags & IB_WC_WITH_VLAN && wc->vlan_id < VLAN_N_VID ? wc->vlan_id : 0;

	return vlan_id != link->view.vlan_id ||
	       !(ipv6_addr_equal(dst, ipor_gid_addr(&link->view.gid)) ||
		 rdma_is_multicast_addr(dst));
}

/* PACKET_LOOPBACK stands for the fabric's echo of our own multicast. */
static int ipor_rx_packet_type(const struct ipor_link *link, const struct ib_wc *wc,
			       const union rdma_network_hdr *grh)
{
	struct in6_addr src, dst;

	if (!(wc->wc_flags & IB_WC_GRH))
		return PACKET_HOST;

	ipor_rx_read_gids(link, grh, &src, &dst);
	if (ipor_link_is_roce(link) && unlikely(ipor_rx_is_foreign(link, wc, &dst)))
		return PACKET_OTHERHOST;
	if (!rdma_is_multicast_addr(&dst))
		return PACKET_HOST;
	if (ipv6_addr_equal(&src, ipor_gid_addr(&link->view.gid)) &&
	    ipor_rx_is_own_qp(link, wc->src_qp))
		return PACKET_LOOPBACK;
	if (ipv6_addr_equal(&dst, ipor_gid_addr(&link->broadcast_gid)))
		return PACKET_BROADCAST;
	return PACKET_MULTICAST;
}

static void ipor_rx_ud(struct ipor_recv_slot *slot, const struct ib_wc *wc)
{
	struct ipor_queue *queue = slot->rq->queue;
	struct ipor_link *link = queue->link;
	struct ipor_frame frame = { .slot = slot };
	struct ipor_ud_head head;
	struct ipor_addr sender;
	struct sk_buff *skb;
	int type, len;

	len = wc->byte_len - IPOR_UD_HEAD_LEN;
	if (unlikely(len <= 0 || len > link->group_mtu)) {
		ipor_count(link, len <= 0 ? IPOR_RX_SHORT : IPOR_RX_OVERSIZE);
		return;
	}

	ipor_rq_read_head(slot, &head);
	type = ipor_rx_packet_type(link, wc, &head.grh);
	if (type == PACKET_LOOPBACK)
		return;
	if (unlikely(type == PACKET_OTHERHOST)) {
		ipor_count(link, IPOR_RX_FOREIGN);
		return;
	}

	frame.len = len;
	frame.proto = head.encap.proto;
	skb = ipor_rx_take(&frame, IPOR_UD, wc->wc_flags & IB_WC_IP_CSUM_OK);
	if (!skb)
		return;

	skb->pkt_type = type;
	if (type == PACKET_MULTICAST)
		ipor_count(link, IPOR_RX_MULTICAST);
	if (unlikely(ipor_netdev_is_discovery(skb, 0, skb->protocol)) &&
	    ipor_netdev_discovery_sender(skb, &sender))
		ipor_peer_heard(link, &sender, ipor_rx_source_port(link, wc, &head.grh),
				type != PACKET_HOST);
	ipor_rx_deliver(queue, skb, IPOR_UD);
}

void ipor_rx_ud_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_recv_slot *slot = ipor_rx_slot(wc);
	struct ipor_link *link = slot->rq->queue->link;

	if (unlikely(wc->status == IB_WC_WR_FLUSH_ERR)) {
		ipor_link_fault(link);
		return;
	}

	if (likely(wc->status == IB_WC_SUCCESS))
		ipor_rx_ud(slot, wc);
	else
		ipor_rx_count_error(link, wc);
	ipor_rq_recycle(slot);
}

static void ipor_rx_conn(struct ipor_conn *conn, struct ipor_recv_slot *slot, u32 len)
{
	u32 header_len = ipor_header_len(conn->transport);
	struct ipor_frame frame = { .slot = slot, .offset = header_len, .len = len - header_len };
	struct ipor_lane_header header;
	struct sk_buff *skb;

	if (unlikely(len <= header_len)) {
		ipor_count(conn->link, IPOR_RX_SHORT);
		return;
	}

	/* RFC 4755's header is the tail of a lane's. */
	ipor_rq_read(slot, 0, 0, (void *)(&header + 1) - header_len, header_len);
	frame.proto = header.encap.proto;
	skb = ipor_rx_take(&frame, conn->transport, false);
	if (!skb)
		return;

	if (conn->transport == IPOR_LANE && ipor_lane_decode(skb, &header.vnet))
		ipor_drop(conn->link, skb, IPOR_RX_BAD_HEADER);
	else
		ipor_rx_deliver(conn->queue, skb, conn->transport);
}

void ipor_rx_conn_done(struct ib_cq *cq, struct ib_wc *wc)
{
	struct ipor_recv_slot *slot = ipor_rx_slot(wc);
	struct ipor_conn *conn = wc->qp->qp_context;
	struct ipor_rq *rq = slot->rq;

	if (likely(wc->status == IB_WC_SUCCESS)) {
		WRITE_ONCE(conn->received, conn->received + 1);
		ipor_rx_conn(conn, slot, wc->byte_len);
		ipor_rq_recycle(slot);
		return;
	}

	if (wc->status != IB_WC_WR_FLUSH_ERR)
		ipor_rx_count_error(conn->link, wc);
	ipor_conn_notify(conn, IPOR_SAW_ERROR);
	if (rq->srq)
		ipor_rq_recycle(slot);
	else if (!--rq->active)
		ipor_conn_notify(conn, IPOR_SAW_RQ_EMPTY);
}
