/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. */
#ifndef IPOR_COMPAT_H
#define IPOR_COMPAT_H

#include <linux/ethtool.h>
#include <linux/version.h>

/* What the last argument of a provider's create_cq points to. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define compat_create_cq_attrs ib_udata
#else
#define compat_create_cq_attrs uverbs_attr_bundle
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#include <net/page_pool.h>
#else
#include <net/page_pool/helpers.h>
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 10)
#include <net/gso.h>
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define ethtool_puts(data, text) ethtool_sprintf(data, "%s", text)
#endif

/* Whether a virtio_net_hdr can describe a UDP GSO packet. */
#define IPOR_HAVE_VNET_UDP_GSO (LINUX_VERSION_CODE >= KERNEL_VERSION(6, 2, 0))

/* How ib_sa's path callback counts its records. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define compat_path_count int
#else
#define compat_path_count unsigned int
#endif

#endif
