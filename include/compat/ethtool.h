/* SPDX-License-Identifier: GPL-2.0 */
/* Shims for ethtool's operations. */
#ifndef _IPOR_COMPAT_ETHTOOL_H
#define _IPOR_COMPAT_ETHTOOL_H

#include <linux/ethtool.h>

/*
 * Older operations lack the last two arguments. COMPAT_*_OP(type, function) defines
 * the operation compat_<function>, and compat_*_call() calls another driver's.
 */
#define COMPAT_SHORT_OP(type, function, settings)				\
static type compat_##function(struct net_device *dev, struct settings *values)	\
{										\
	return function(dev, values, NULL, NULL);				\
}

#define COMPAT_LONG_OP(type, function, settings)				\
static type compat_##function(struct net_device *dev, struct settings *values,	\
			      struct kernel_##settings *more,			\
			      struct netlink_ext_ack *extack)			\
{										\
	return function(dev, values, more, extack);				\
}

#if IPOR_HAVE_RINGPARAM_EXTACK
#define COMPAT_RING_OP(type, function) COMPAT_LONG_OP(type, function, ethtool_ringparam)
#define compat_ring_call(op, ...) op(__VA_ARGS__)
#else
struct kernel_ethtool_ringparam;

#define COMPAT_RING_OP(type, function) COMPAT_SHORT_OP(type, function, ethtool_ringparam)
#define compat_ring_call(op, dev, values, ...) op(dev, values)
#endif

#if IPOR_HAVE_COALESCE_EXTACK
#define COMPAT_COALESCE_OP(function) COMPAT_LONG_OP(int, function, ethtool_coalesce)
#define compat_coalesce_call(op, ...) op(__VA_ARGS__)
#else
struct kernel_ethtool_coalesce;

#define COMPAT_COALESCE_OP(function) COMPAT_SHORT_OP(int, function, ethtool_coalesce)
#define compat_coalesce_call(op, dev, values, ...) op(dev, values)
#endif

#if !IPOR_HAVE_ETHTOOL_SPRINTF
#define ethtool_sprintf(data, ...) \
	(snprintf(*(data), ETH_GSTRING_LEN, __VA_ARGS__), *(data) += ETH_GSTRING_LEN)
#endif

#if !IPOR_HAVE_ETHTOOL_PUTS
#define ethtool_puts(data, text) ethtool_sprintf(data, "%s", text)
#endif

#if !IPOR_HAVE_KERNEL_TS_INFO
#define kernel_ethtool_ts_info ethtool_ts_info
#endif

#endif /* _IPOR_COMPAT_ETHTOOL_H */
