/* SPDX-License-Identifier: GPL-2.0 */
/* softib runs only on the lab's kernels from Linux 6.1 on, where versions tell. */
#ifndef SOFTIB_COMPAT_H
#define SOFTIB_COMPAT_H

#include <linux/version.h>

#include "../../include/compat.h"

/* What the last argument of a provider's create_cq points to. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define compat_create_cq_attrs ib_udata
#else
#define compat_create_cq_attrs uverbs_attr_bundle
#endif

/* Whether hfi1, and so softib's AIP, allocates and reports dev->tstats itself. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 10, 0)
#define COMPAT_HFI1_OWNS_TSTATS 1
#define compat_request_tstats(...) do { } while (0)
#else
#define COMPAT_HFI1_OWNS_TSTATS 0
#define compat_request_tstats(dev) ((dev)->pcpu_stat_type = NETDEV_PCPU_STAT_TSTATS)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 4, 0)
#define compat_bus_type struct bus_type
#else
#define compat_bus_type const struct bus_type
#endif

/* What follows the access flags in a provider's reg_user_mr. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 17, 0)
#define COMPAT_REG_USER_MR_TAIL struct ib_udata *udata
#else
#define COMPAT_REG_USER_MR_TAIL struct ib_dmah *dmah, struct ib_udata *udata
#endif

#endif
