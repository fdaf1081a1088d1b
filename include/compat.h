/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The driver is written for the newest kernel. compat/ has every difference of
 * the others, as compat/probes.c finds them when the driver is built.
 */
#ifndef _IPOR_COMPAT_H
#define _IPOR_COMPAT_H

#include <probed.h>

#include "compat/core.h"
#include "compat/ethtool.h"
#include "compat/netdev.h"
#include "compat/netlink.h"
#include "compat/rdma.h"
#include "compat/skb.h"
#include "compat/sock.h"

#endif /* _IPOR_COMPAT_H */
