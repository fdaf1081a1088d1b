// SPDX-License-Identifier: GPL-2.0
/* Picks a packet's destination and transport, under the queue's transmit lock. */

#include <net/tcp.h>

#include "conn.h"
#include "dest.h"
#include "queue.h"

/* A smaller packet is likely to be a request or a response. */
#define IPOR_MAX_MESSAGE	SZ_1K
#define IPOR_MAX_DIVERTED	256

/* Hand @skb to a queue that has a connection. We may not take its lock, so its NAPI sends. */
static bool ipor_tx_divert(struct ipor_queue *queue, struct ipor_peer *peer,
			   struct sk_buff *skb)
{
	struct ipor_link *link = queue->link;
	struct ipor_queue *other;
	unsigned int i;

	for (i = 1; i < link->nr_queues; i++) {
		other = &link->queues[(queue->index + i) % link->nr_queues];
		if (!rcu_access_pointer(peer->conns[other->index]))
			continue;

		if (skb_queue_len_lockless(&other->diverted) >= IPOR_MAX_DIVERTED) {
			ipor_drop(link, skb, IPOR_TX_BACKLOG_FULL);
		} else {
			skb_set_queue_mapping(skb, other->index);
			skb_queue_tail(&other->diverted, skb);
			napi_schedule(&other->napi);
		}
		return true;
	}
	return false;
}

void ipor_tx_send_diverted(struct ipor_queue *queue)
{
	unsigned int budget = IPOR_MAX_DIVERTED;
	struct sk_buff *skb;

	while (budget-- && (skb = skb_dequeue(&queue->diverted)))
		ipor_link_send(queue->link, skb);
}

/* Returns false if UD should carry the packet. */
static bool ipor_tx_try_connection(struct ipor_queue *queue, struct ipor_peer *peer,
				   struct sk_buff *skb)
{
	struct ipor_conn *conn = rcu_dereference(peer->conns[queue->index]);
	bool wanted;

	if (likely(conn)) {
		ipor_tx_connected(conn, skb);
		return true;
	}

	wanted = test_bit(queue->index, peer->wanted);
	if (!wanted && ipor_peer_transport(peer) == IPOR_UD)
		return false;
	if (!wanted && ipor_peer_may_dial(peer)) {
		set_bit(queue->index, peer->wanted);
		ipor_dest_poke(&peer->dest);
		wanted = true;
	}

	/* Only after a refusal: after a failure, the other connections may be dead too. */
	if (test_bit(IPOR_PEER_REFUSED, &peer->flags) && ipor_tx_divert(queue, peer, skb))
		return true;
	/* Only a packet that UD cannot carry waits for the connection. */
	if (ipor_tx_fits(skb, queue->link->mcast_mtu))
		return false;

	if (wanted)
		ipor_dest_hold(&peer->dest, skb);
	else if (!test_bit(IPOR_PEER_UD_ONLY, &peer->flags))
		ipor_drop(queue->link, skb, IPOR_TX_UNRESOLVED);
	else
		return false;
	return true;
}

/* ib_ipoib sends these and no others, so no peer expects more. */
static bool ipor_tx_is_carried(__be16 proto)
{
	return proto == htons(ETH_P_IP) || proto == htons(ETH_P_IPV6) ||
	       proto == htons(ETH_P_ARP) || proto == htons(ETH_P_RARP) ||
	       proto == htons(ETH_P_TIPC);
}

static struct ipor_dest *ipor_tx_find_dest(struct ipor_link *link,
					   struct ipor_addr key)
{
	bool multicast = ipor_addr_qpn(&key) == IPOR_MULTICAST_QPN;
	struct ipor_dest *dest;

	key.flags_qpn &= cpu_to_be32(IPOR_QPN_MASK);
	if (multicast && !ipor_group_key(link, &key))
		return ERR_PTR(-EINVAL);

	dest = ipor_dest_find(link, &key);
	if (likely(dest))
		return dest;
	if (multicast)
		return ipor_group_create_for_sending(link, &key);

	/* Queue pairs 0 and 1 belong to the subnet's management. */
	if (ipor_addr_qpn(&key) <= 1 || ipv6_addr_is_multicast(&key.gid))
		return ERR_PTR(-EINVAL);
	return ipor_peer_create(link, &key);
}

static void ipor_tx_to_dest(struct ipor_queue *queue, struct sk_buff *skb,
			    struct ipor_dest *dest, bool may_connect)
{
	struct ipor_ah *ah = rcu_dereference(dest->ah);
	u32 qpn = ipor_addr_qpn(&dest->key);
	struct ipor_peer *peer;

	/* Writing each time would bounce the line among the queues. */
	if (ipor_dest_idle_for(dest, 0))
		WRITE_ONCE(dest->used, jiffies);
	if (unlikely(!ah)) {
		ipor_dest_hold(dest, skb);
		return;
	}

	if (qpn != IPOR_MULTICAST_QPN) {
		peer = ipor_peer_of(dest);
		if (unlikely(READ_ONCE(peer->path_epoch) !=
			     READ_ONCE(queue->link->path_epoch)))
			ipor_peer_refresh(peer);
		if (may_connect && ipor_tx_try_connection(queue, peer, skb))
			return;
	}
	ipor_tx_datagram(queue, skb, ah, qpn);
}

static void ipor_tx_route(struct ipor_queue *queue, struct sk_buff *skb)
{
	enum ipor_counter reason = IPOR_TX_BAD_HEADER;
	const struct ipor_hard_header *header;
	struct ipor_link *link = queue->link;
	struct ipor_dest *dest;
	struct ipor_addr addr;
	bool may_connect;

	/* Pairs with ipor_datapath_start(). */
	if (unlikely(!smp_load_acquire(&link->live))) {
		reason = IPOR_TX_NO_CARRIER;
		goto drop;
	}
	if (unlikely(skb->len <= IPOR_HARD_LEN || !pskb_may_pull(skb, IPOR_HARD_LEN)))
		goto drop;

	header = (void *)skb->data;
	if (unlikely(!ipor_tx_is_carried(header->encap.proto))) {
		reason = IPOR_TX_PROTOCOL;
		goto drop;
	}

	memcpy(&addr, header->dest, sizeof(addr));
	dest = ipor_tx_find_dest(link, addr);
	if (IS_ERR(dest)) {
		if (PTR_ERR(dest) != -EINVAL)
			reason = PTR_ERR(dest) == -ENOSPC ? IPOR_TX_TABLE_FULL :
							    IPOR_TX_NO_MEMORY;
		goto drop;
	}

	/* Discovery must work when a connection does not, and should open none. */
	may_connect = addr.flags_qpn & cpu_to_be32(IPOR_ADDR_RC) &&
		      !ipor_netdev_is_discovery(skb, IPOR_HARD_LEN, header->encap.proto);
	ipor_tx_to_dest(queue, skb, dest, may_connect);
	return;
drop:
	ipor_drop(link, skb, reason);
}

void ipor_link_xmit(struct ipor_link *link, struct sk_buff *skb, bool more)
{
	struct ipor_queue *queue = &link->queues[skb_get_queue_mapping(skb)];

	if (skb->len < IPOR_MAX_MESSAGE && !skb_is_tcp_pure_ack(skb))
		WRITE_ONCE(queue->messages, queue->messages + 1);

	rcu_read_lock();
	ipor_tx_route(queue, skb);
	if (!more || netif_xmit_stopped(queue->txq))
		ipor_batch_post(queue);
	rcu_read_unlock();
}

/* Send past tc and the taps: for XDP, and for a held packet, which they have seen. */
void ipor_link_send(struct ipor_link *link, struct sk_buff *skb)
{
	struct netdev_queue *txq = skb_get_tx_queue(link->dev, skb);

	__netif_tx_lock_bh(txq);
	/* Older kernels' watchdog would take a queue that only we fill for a hung one. */
	txq_trans_cond_update(txq);
	ipor_link_xmit(link, skb, false);
	__netif_tx_unlock_bh(txq);
}
