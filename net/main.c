// SPDX-License-Identifier: GPL-2.0
/* IPoR: IP over InfiniBand, Omni-Path and RoCE. */

#include <linux/module.h>
#include <net/rtnetlink.h>

#include "netdev.h"

static int __init ipor_init(void)
{
	int err;

	err = ipor_ulp_init();
	if (err)
		return err;

	err = rtnl_link_register(&ipor_rtnl_ops);
	if (err)
		ipor_ulp_exit();
	return err;
}

static void __exit ipor_exit(void)
{
	rtnl_link_unregister(&ipor_rtnl_ops);
	ipor_ulp_exit();
}

module_init(ipor_init);
module_exit(ipor_exit);

MODULE_DESCRIPTION("IP over RDMA");
MODULE_LICENSE("GPL");
MODULE_ALIAS_RTNL_LINK(IPOR_LINK_KIND);
