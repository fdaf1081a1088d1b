// SPDX-License-Identifier: GPL-2.0
/* Unicast for an AIP netdev, which goes to the stack without the ULP. */
#include "aip.h"

#define RXQ_DEPTH	2048
#define PSEUDO_LEN	20

static bool port_in_partition(const struct softib_port *port, u16 pkey)
{
	for (int i = 0; i < softib_config.limits.pkeys; i++)
		if (softib_pkeys_match(pkey, READ_ONCE(port->pkeys[i])))
			return true;
	return false;
}

/*
 * Returns the counter that tells what became of the packet. hfi1 consults no
 * QP here, so any Q_Key will do, and any partition that the port is in.
 */
enum softib_counter softib_aip_receive(struct softib_port *port,
				       const struct softib_datagram *packet)
{
	struct softib_aip *aip = xa_load(&port->hca->netdevs, packet->wqe->ud.qpn);
	struct softib_cursor from = packet->data;
	struct softib_aip_rxq *rxq;
	struct sk_buff *skb = NULL;

	if (!port_in_partition(port, packet->pkey))
		return SOFTIB_RX_BAD_PKEY;
	/* Pairs with aip_open(). */
	if (!aip || aip->port != port || !smp_load_acquire(&aip->qp))
		return SOFTIB_RX_NO_QP;
	rxq = &aip->rxqs[packet->entropy % SOFTIB_AIP_RX_QUEUES];
	if (packet->length >= SOFTIB_AIP_ENCAP_LEN &&
	    skb_queue_len_lockless(&rxq->packets) < RXQ_DEPTH)
		skb = netdev_alloc_skb(aip->dev, PSEUDO_LEN + packet->length);
	if (!skb) {
		DEV_STATS_INC(aip->dev, rx_dropped);
		return SOFTIB_RX_NO_BUFFER;
	}
	skb_reset_mac_header(skb);
	skb_put_zero(skb, PSEUDO_LEN);
	softib_read(&from, skb_put(skb, packet->length), packet->length);
	skb->protocol = *(__be16 *)skb_pull(skb, PSEUDO_LEN);
	skb_pull(skb, SOFTIB_AIP_ENCAP_LEN);
	skb->pkt_type = PACKET_HOST;
	skb_queue_tail(&rxq->packets, skb);
	irq_work_queue(&rxq->irq);
	return SOFTIB_RX_NETDEV;
}

/* The sender may be a task, where a softirq would be left pending. */
static void rxq_irq(struct irq_work *work)
{
	napi_schedule(&container_of(work, struct softib_aip_rxq, irq)->napi);
}

static int rxq_poll(struct napi_struct *napi, int budget)
{
	struct softib_aip_rxq *rxq = container_of(napi, typeof(*rxq), napi);
	int done;

	for (done = 0; done < budget; done++) {
		struct sk_buff *skb = skb_dequeue(&rxq->packets);

		if (!skb) {
			napi_complete_done(napi, done);
			break;
		}
		dev_sw_netstats_rx_add(skb->dev, skb->len);
		netif_receive_skb(skb);
	}
	return done;
}

void softib_aip_rx_start(struct softib_aip *aip)
{
	for (int i = 0; i < SOFTIB_AIP_RX_QUEUES; i++) {
		struct softib_aip_rxq *rxq = &aip->rxqs[i];

		memset(rxq, 0, sizeof(*rxq));
		skb_queue_head_init(&rxq->packets);
		init_irq_work(&rxq->irq, rxq_irq);
		netif_napi_add(aip->dev, &rxq->napi, rxq_poll);
		napi_enable(&rxq->napi);
	}
}

/* No sender can reach the queues any more. */
void softib_aip_rx_stop(struct softib_aip *aip)
{
	for (int i = 0; i < SOFTIB_AIP_RX_QUEUES; i++) {
		struct softib_aip_rxq *rxq = &aip->rxqs[i];

		irq_work_sync(&rxq->irq);
		napi_disable(&rxq->napi);
		netif_napi_del(&rxq->napi);
		skb_queue_purge(&rxq->packets);
	}
}
