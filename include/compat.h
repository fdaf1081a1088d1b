/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between the supported kernels. */
#ifndef IPOR_COMPAT_H
#define IPOR_COMPAT_H

#include <linux/version.h>

/* What the last argument of a provider's create_cq points to. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
#define compat_create_cq_attrs ib_udata
#else
#define compat_create_cq_attrs uverbs_attr_bundle
#endif

#endif
