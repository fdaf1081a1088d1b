/* SPDX-License-Identifier: GPL-2.0 */
/* Accelerated IP (AIP): the rdma_netdev of Omni-Path, as hfi1 behaves. */
#ifndef SOFTIB_AIP_H
#define SOFTIB_AIP_H

#include <linux/netdevice.h>

#include "verbs.h"

#define SOFTIB_AIP_FIRST_QPN	0x810000
#define SOFTIB_AIP_LAST_QPN	0x81ffff
#define SOFTIB_AIP_TX_QUEUES	8
#define SOFTIB_AIP_RX_QUEUES	4
#define SOFTIB_AIP_ENCAP_LEN	4

struct softib_aip_rxq {
	struct sk_buff_head packets;
	struct irq_work irq;
	struct napi_struct napi;
};

/* What netdev_priv() points to. */
struct softib_aip {
	struct rdma_netdev rn;
	struct net_device *dev;
	const struct net_device_ops *ulp_ops;
	struct softib_port *port;
	struct softib_qp *qp;		/* held while open, else NULL */
	u16 pkey;
	u32 qkey;
	struct softib_aip_ring **rings;	/* one for each transmit queue */
	struct softib_aip_rxq rxqs[SOFTIB_AIP_RX_QUEUES];
};

/* A packet with a GRH misses hfi1's steering rule, and goes to the QP. */
static inline bool softib_aip_steers(const struct softib_datagram *packet)
{
	return softib_config.aip && !(packet->address->ah_flags & IB_AH_GRH) &&
	       packet->wqe->ud.qpn >= SOFTIB_AIP_FIRST_QPN &&
	       packet->wqe->ud.qpn <= SOFTIB_AIP_LAST_QPN;
}

/* aip.c */
extern const struct ib_device_ops softib_aip_ops;

/* aip_tx.c */
int softib_aip_tx_init(struct softib_aip *aip);
void softib_aip_tx_exit(struct softib_aip *aip);
void softib_aip_tx_start(struct softib_aip *aip);
void softib_aip_tx_stop(struct softib_aip *aip);
void softib_aip_tx_kick(struct softib_hca *hca);
int softib_aip_send(struct net_device *dev, struct sk_buff *skb,
		    struct ib_ah *ah, u32 qpn);
void softib_aip_tx_timeout(struct net_device *dev, unsigned int queue);

/* aip_rx.c */
void softib_aip_rx_start(struct softib_aip *aip);
void softib_aip_rx_stop(struct softib_aip *aip);
enum softib_counter softib_aip_receive(struct softib_port *port,
				       const struct softib_datagram *packet);

#endif
