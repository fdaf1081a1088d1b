// SPDX-License-Identifier: GPL-2.0
/* The send rings of an AIP netdev. NAPI stands in for the DMA engines. */
#include "aip.h"

struct softib_aip_slot {
	struct sk_buff *skb;
	struct rdma_ah_attr address;
	u32 qpn;
	u32 qkey;
	u16 pkey;
};

struct softib_aip_ring {
	struct softib_aip *aip;
	struct netdev_queue *queue;
	struct napi_struct napi;
	spinlock_t lock;		/* all below */
	bool stopped;
	u32 size;
	u32 first;
	u32 used;
	u32 ready;			/* of those, not held for xmit_more */
	struct softib_aip_slot slots[];
};

static u32 ring_limit(const struct softib_aip_ring *ring)
{
	return min(READ_ONCE(ring->aip->dev->tx_queue_len), ring->size - 1);
}

int softib_aip_send(struct net_device *dev, struct sk_buff *skb,
		    struct ib_ah *ah, u32 qpn)
{
	struct softib_aip *aip = netdev_priv(dev);
	struct softib_aip_ring *ring = aip->rings[skb_get_queue_mapping(skb)];
	unsigned long flags;
	bool full;

	/* A dropped packet leaves those before it held. */
	if (skb->len > READ_ONCE(aip->rn.mtu) + SOFTIB_AIP_ENCAP_LEN) {
		softib_count(aip->port, SOFTIB_TX_OVERSIZE);
		DEV_STATS_INC(dev, tx_dropped);
		goto drop;
	}
	if (skb_linearize(skb))
		goto drop;

	spin_lock_irqsave(&ring->lock, flags);
	full = ring->used == ring->size;
	if (!full) {
		ring->slots[(ring->first + ring->used++) % ring->size] =
			(struct softib_aip_slot){
				.skb = skb,
				.address = to_ah(ah)->attr,
				.qpn = qpn & IB_QPN_MASK,
				.qkey = READ_ONCE(aip->qkey),
				.pkey = READ_ONCE(aip->pkey),
			};
		if (ring->used >= ring_limit(ring)) {
			ring->stopped = true;
			netif_tx_stop_queue(ring->queue);
		}
		if (!netdev_xmit_more()) {
			ring->ready = ring->used;
			napi_schedule(&ring->napi);
		}
	}
	spin_unlock_irqrestore(&ring->lock, flags);
	if (!full)
		return NETDEV_TX_OK;
	softib_violation(aip->port->hca, "a send ring of %s overran", dev->name);
drop:
	DEV_STATS_INC(dev, tx_errors);
	dev_kfree_skb_any(skb);
	return NETDEV_TX_OK;
}

static void transmit(struct softib_aip *aip, const struct softib_aip_slot *slot)
{
	struct softib_send_wqe wqe = { .opcode = IB_WR_SEND, .ud.qpn = slot->qpn };
	struct sk_buff *skb = slot->skb;
	struct softib_datagram packet = {
		.sender = aip->qp,
		.wqe = &wqe,
		.address = &slot->address,
		.slid = softib_port_slid(aip->port, slot->address.ib.src_path_bits),
		.pkey = slot->pkey,
		.qkey = slot->qkey,
		.data = softib_buffer_cursor(skb->data, skb->len),
		.length = skb->len,
		.from_netdev = true,
		.entropy = skb_get_queue_mapping(skb),
	};

	rcu_read_lock();
	softib_ud_transmit(&packet);
	rcu_read_unlock();
	dev_sw_netstats_tx_add(aip->dev, 1, skb->len);
}

static struct sk_buff *ring_take(struct softib_aip_ring *ring)
{
	struct sk_buff *skb = ring->slots[ring->first].skb;

	ring->first = (ring->first + 1) % ring->size;
	ring->used--;
	return skb;
}

static int ring_poll(struct napi_struct *napi, int budget)
{
	struct softib_aip_ring *ring = container_of(napi, typeof(*ring), napi);
	unsigned long flags;
	int done;

	for (done = 0; done < budget; done++) {
		struct sk_buff *skb = NULL;

		spin_lock_irqsave(&ring->lock, flags);
		if (ring->ready && !READ_ONCE(ring->aip->port->frozen)) {
			transmit(ring->aip, &ring->slots[ring->first]);
			skb = ring_take(ring);
			ring->ready--;
			if (ring->stopped && ring->used < ring_limit(ring) / 2) {
				ring->stopped = false;
				netif_tx_wake_queue(ring->queue);
			}
		}
		spin_unlock_irqrestore(&ring->lock, flags);
		if (!skb) {
			napi_complete_done(napi, done);
			break;
		}
		napi_consume_skb(skb, budget);
	}
	return done;
}

/* As on hfi1, a stopped queue stays stopped. */
static void ring_discard(struct softib_aip_ring *ring)
{
	spin_lock_irq(&ring->lock);
	while (ring->used)
		dev_kfree_skb_irq(ring_take(ring));
	ring->ready = 0;
	spin_unlock_irq(&ring->lock);
}

void softib_aip_tx_kick(struct softib_hca *hca)
{
	struct softib_aip *aip;
	unsigned long qpn;

	local_bh_disable();
	rcu_read_lock();
	xa_for_each(&hca->netdevs, qpn, aip)
		for (unsigned int i = 0; i < aip->dev->num_tx_queues; i++)
			napi_schedule(&aip->rings[i]->napi);
	rcu_read_unlock();
	local_bh_enable();
}

/* hfi1 only reports, and recovers nothing. */
void softib_aip_tx_timeout(struct net_device *dev, unsigned int queue)
{
	struct softib_aip *aip = netdev_priv(dev);

	netdev_info(dev, "ring %u is stuck with %u packets, %u of them ready\n",
		    queue, READ_ONCE(aip->rings[queue]->used),
		    READ_ONCE(aip->rings[queue]->ready));
}

void softib_aip_tx_start(struct softib_aip *aip)
{
	for (unsigned int i = 0; i < aip->dev->num_tx_queues; i++)
		napi_enable(&aip->rings[i]->napi);
	softib_aip_tx_kick(aip->port->hca);
}

void softib_aip_tx_stop(struct softib_aip *aip)
{
	for (unsigned int i = 0; i < aip->dev->num_tx_queues; i++) {
		napi_disable(&aip->rings[i]->napi);
		ring_discard(aip->rings[i]);
	}
}

/* Also undoes a partial softib_aip_tx_init(). */
void softib_aip_tx_exit(struct softib_aip *aip)
{
	for (unsigned int i = 0; i < aip->dev->num_tx_queues && aip->rings[i]; i++) {
		netif_napi_del(&aip->rings[i]->napi);
		ring_discard(aip->rings[i]);
		kvfree(aip->rings[i]);
	}
	kfree(aip->rings);
	aip->rings = NULL;
}

/* A netdev from rtnetlink may have other queue counts than were offered. */
int softib_aip_tx_init(struct softib_aip *aip)
{
	struct net_device *dev = aip->dev;
	size_t size = (size_t)dev->tx_queue_len + 1;

	aip->rings = kcalloc(dev->num_tx_queues, sizeof(*aip->rings), GFP_KERNEL);
	if (!aip->rings)
		return -ENOMEM;
	for (unsigned int i = 0; i < dev->num_tx_queues; i++) {
		struct softib_aip_ring *ring;

		ring = kvzalloc(struct_size(ring, slots, size), GFP_KERNEL | __GFP_NOWARN);
		if (!ring) {
			softib_aip_tx_exit(aip);
			return -ENOMEM;
		}
		ring->aip = aip;
		ring->queue = netdev_get_tx_queue(dev, i);
		ring->size = size;
		spin_lock_init(&ring->lock);
		netif_napi_add_tx(dev, &ring->napi, ring_poll);
		aip->rings[i] = ring;
	}
	return 0;
}
