// SPDX-License-Identifier: GPL-2.0
/*
 * Keeps IPoR in drop-in mode for as long as it is loaded. It has the name of
 * the kernel's driver, so whatever would load or pack that one takes this one.
 */

#include <linux/module.h>
#include <net/rtnetlink.h>

#include "dropin.h"
#include "uapi/if_ipor.h"

static struct ipor_dropin_params params = { .keep_lanes = true };

module_param_named(keep_lanes, params.keep_lanes, bool, 0644);
MODULE_PARM_DESC(keep_lanes, "Take the mode \"datagram\" to mean \"auto\"");
module_param_named(send_queue_size, params.send_queue_size, uint, 0444);
MODULE_PARM_DESC(send_queue_size, "The size of UD's send rings");
module_param_named(recv_queue_size, params.recv_queue_size, uint, 0444);
MODULE_PARM_DESC(recv_queue_size, "The size of UD's receive ring");

static int __init ib_ipoib_init(void)
{
	return ipor_dropin_start(&params);
}

static void __exit ib_ipoib_exit(void)
{
	ipor_dropin_stop();
}

module_init(ib_ipoib_init);
module_exit(ib_ipoib_exit);

MODULE_DESCRIPTION("IPoR in place of the kernel's IP-over-InfiniBand driver");
MODULE_LICENSE("GPL");
/* DKMS does not install a module if neither it nor the kernel's has one. */
MODULE_VERSION(IPOR_VERSION);
MODULE_ALIAS_RTNL_LINK("ipoib");
