// SPDX-License-Identifier: GPL-2.0
/* The netdev operations of XDP. ulp/io/xdp.c runs the program. */

#include <linux/bpf.h>
#include <net/xdp.h>

#include "netdev.h"

#if IPOR_HAVE_XDP

int ipor_xdp_xmit(struct net_device *dev, int count, struct xdp_frame **frames,
		  u32 flags)
{
	int sent = 0;

	if (unlikely(flags & ~XDP_XMIT_FLAGS_MASK))
		return -EINVAL;
	if (unlikely(!netif_carrier_ok(dev)))
		return -ENETDOWN;

	while (sent < count &&
	       ipor_link_xmit_xdp(ipor_link_of(dev), frames[sent]))
		sent++;
	return sent;
}

int ipor_bpf(struct net_device *dev, struct netdev_bpf *bpf)
{
	unsigned int max_mtu = 0;
	int err;

	if (bpf->command != XDP_SETUP_PROG)
		return -EINVAL;

	if (bpf->prog && !bpf->prog->aux->xdp_has_frags)
		max_mtu = IPOR_XDP_LINEAR_MTU;
	if (max_mtu && dev->mtu > max_mtu) {
		NL_SET_ERR_MSG(bpf->extack,
			       "The MTU is too large for a program without xdp.frags");
		return -ERANGE;
	}

	err = ipor_link_set_xdp(ipor_link_of(dev), bpf->prog);
	if (!err)
		ipor_netdev_set_xdp_mtu(dev, max_mtu);
	return err;
}

#endif /* IPOR_HAVE_XDP */
