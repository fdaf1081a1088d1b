// SPDX-License-Identifier: GPL-2.0
/* IPoR: IP over InfiniBand, Omni-Path and RoCE. */

#include <linux/module.h>
#include <net/genetlink.h>
#include <net/rtnetlink.h>

#include "netdev.h"

static int __init ipor_init(void)
{
	int err;

	/* Links send their notifications through this. */
	err = genl_register_family(&ipor_genl_family);
	if (err)
		return err;

	err = ipor_ulp_init();
	if (err)
		goto unregister_family;

	err = ipor_dropin_init();
	if (err)
		goto exit_ulp;

	/* Any earlier, "ip link add" could find the kind but no device. */
	err = rtnl_link_register(&ipor_rtnl_ops);
	if (err)
		goto stop_dropin;
	return 0;

stop_dropin:
	ipor_dropin_stop();
exit_ulp:
	ipor_ulp_exit();
unregister_family:
	genl_unregister_family(&ipor_genl_family);
	return err;
}

static void __exit ipor_exit(void)
{
	rtnl_link_unregister(&ipor_rtnl_ops);
	ipor_dropin_stop();
	ipor_ulp_exit();
	genl_unregister_family(&ipor_genl_family);
	/* A sysfs write may still be returning after it let its netdev go. */
	synchronize_rcu_tasks();
}

module_init(ipor_init);
module_exit(ipor_exit);

MODULE_DESCRIPTION("IP over RDMA");
MODULE_LICENSE("GPL");
MODULE_VERSION(IPOR_VERSION);
MODULE_INFO(left_out, IPOR_LEFT_OUT);
#ifdef IPOR_OFED_DIR
MODULE_INFO(ofed, IPOR_OFED_DIR);
#endif
MODULE_ALIAS_RTNL_LINK(IPOR_LINK_KIND);
