/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's headers that most files of the driver include */
#include <linux/kconfig.h>
#include <linux/compiler_types.h>

#include <linux/bpf.h>
#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/filter.h>
#include <linux/if_vlan.h>
#include <linux/inetdevice.h>
#include <linux/module.h>
#include <linux/netdevice.h>
#include <linux/ptr_ring.h>
#include <linux/tcp.h>
#include <net/addrconf.h>
#include <net/genetlink.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/udp.h>
#include <rdma/ib_cm.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_cm.h>
#include <uapi/linux/virtio_net.h>

/* Kbuild includes that header again after this one. */
#undef __LINUX_COMPILER_VERSION_H
