/* SPDX-License-Identifier: GPL-2.0 */
/* How a link's MTU follows from its port, its group, its mode and its user. */
#ifndef _IPOR_MTU_H
#define _IPOR_MTU_H

#include <linux/minmax.h>

#include "uapi/if_ipor.h"

struct ipor_mtu {
	unsigned int datagram_max;
	unsigned int connected_max;
	unsigned int ud;	/* datagram_max until the first join */
	unsigned int admin;	/* 0 unless the user has set one */
};

static inline unsigned int ipor_mtu_max(const struct ipor_mtu *mtu,
					enum ipor_mode mode)
{
	return mode == IPOR_MODE_CONNECTED ? mtu->connected_max :
					     mtu->datagram_max;
}

static inline unsigned int ipor_mtu_natural(const struct ipor_mtu *mtu,
					    enum ipor_mode mode)
{
	return mode == IPOR_MODE_CONNECTED ? mtu->connected_max : mtu->ud;
}

static inline unsigned int ipor_mtu_effective(const struct ipor_mtu *mtu,
					      enum ipor_mode mode)
{
	return min_not_zero(mtu->admin, ipor_mtu_natural(mtu, mode));
}

/* Setting the MTU that the link would have anyway makes it automatic again. */
static inline void ipor_mtu_set_admin(struct ipor_mtu *mtu, enum ipor_mode mode,
				      unsigned int admin)
{
	mtu->admin = admin == ipor_mtu_natural(mtu, mode) ? 0 : admin;
}

#endif /* _IPOR_MTU_H */
