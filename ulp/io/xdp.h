/* SPDX-License-Identifier: GPL-2.0 */
/* A link's XDP program. */
#ifndef _IPOR_IO_XDP_H
#define _IPOR_IO_XDP_H

#include "io/queue.h"

#if IPOR_HAVE_XDP
int ipor_xdp_set(struct ipor_io *io, struct bpf_prog *prog);
bool ipor_xdp_send(struct net_device *dev, struct xdp_frame *frame);
enum ipor_stat ipor_xdp_run(struct ipor_xdp *xdp, unsigned int queue,
			    const struct ipor_frame *frame,
			    struct sk_buff **skb);
#else
#define ipor_xdp_set(...)	(-EOPNOTSUPP)
#define ipor_xdp_send(...)	false
#define ipor_xdp_run(...)	IPOR_STAT_RX_XDP_ERROR
#endif

static inline bool ipor_xdp_is_attached(const struct ipor_io *io)
{
	return rcu_access_pointer(io->xdp);
}

#endif /* _IPOR_IO_XDP_H */
