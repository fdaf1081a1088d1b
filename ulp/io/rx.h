/* SPDX-License-Identifier: GPL-2.0 */
/* What every transport needs for receiving. All of it runs in NAPI. */
#ifndef _IPOR_IO_RX_H
#define _IPOR_IO_RX_H

#include <linux/filter.h>

#include "io/rq.h"
#include "io/traffic.h"

/* A queue's receive side */
struct ipor_rx {
	struct ipor_traffic_stats	stats;
	struct list_head		list;	/* to pass up without GRO */
	int				segments;	/* made in this poll */
	bool				redirected;	/* XDP needs a flush */
};

void ipor_rx_init(struct ipor_rx *rx);
struct sk_buff *ipor_rx_take(const struct ipor_frame *frame,
			     enum ipor_transport transport, bool checksum_ok);
void ipor_rx_deliver(struct ipor_queue *queue, struct sk_buff *skb, bool gro);
void ipor_rx_count_error(struct ipor_ctx *ctx, const struct ib_wc *wc);

/* Pass up what ipor_rx_deliver() has listed. */
static inline void ipor_rx_flush_list(struct ipor_rx *rx)
{
	netif_receive_skb_list(&rx->list);
	INIT_LIST_HEAD(&rx->list);
}

static inline void ipor_rx_flush_xdp(struct ipor_rx *rx)
{
	if (rx->redirected)
		xdp_do_flush();
	rx->redirected = false;
}

#endif /* _IPOR_IO_RX_H */
