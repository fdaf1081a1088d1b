/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for the RDMA core, whether it is the kernel's or OFED's. */
#ifndef _IPOR_COMPAT_RDMA_H
#define _IPOR_COMPAT_RDMA_H

#include <rdma/ib_cm.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_verbs.h>

#if IPOR_HAVE_WIDE_PORT
#define compat_port_num u32
#else
#define compat_port_num u8
#endif

#if !IPOR_HAVE_PORT_IMMUTABLE_READ
#define ib_port_immutable_read(ibdev, port) (&(ibdev)->port_data[port].immutable)
#endif

/* Returns false if the vendor has no way to deal with a timeout. */
static inline bool compat_vendor_tx_timeout(struct net_device *dev, unsigned int queue)
{
#if IPOR_HAVE_VENDOR_TX_TIMEOUT
	const struct rdma_netdev *rn = netdev_priv(dev);

	if (rn->tx_timeout) {
		rn->tx_timeout(dev, queue);
		return true;
	}
#endif
	return false;
}

#if !IPOR_HAVE_CANCEL_MAD_ALONE
#define ib_cancel_mad(buf) ib_cancel_mad((buf)->mad_agent, buf)
#endif

#if !IPOR_HAVE_IRDMA
#define RDMA_DRIVER_IRDMA RDMA_DRIVER_I40IW
#endif

#if !IPOR_HAVE_KERNEL_CAP_FLAGS
#define kernel_cap_flags device_cap_flags
#define IBK_RDMA_NETDEV_OPA IB_DEVICE_RDMA_NETDEV_OPA
#define IBK_UD_TSO IB_DEVICE_UD_TSO
#endif

#if !IPOR_HAVE_PLAIN_CM_LISTEN
#define ib_cm_listen(id, service) ib_cm_listen(id, service, 0)
#endif

/* What follows the records in the callback of a path query */
#if IPOR_HAVE_UNSIGNED_PATH_COUNT
#define COMPAT_PATH_TAIL(context) unsigned int count, context
#elif IPOR_HAVE_SIGNED_PATH_COUNT
#define COMPAT_PATH_TAIL(context) int count, context
#else
#define COMPAT_PATH_TAIL(context) context
#endif

#endif /* _IPOR_COMPAT_RDMA_H */
