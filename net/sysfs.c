// SPDX-License-Identifier: GPL-2.0
/* The files that ib_ipoib's users expect in /sys/class/net/NAME. */

#include <linux/rtnetlink.h>

#include "netdev.h"

static const char * const ipor_mode_names[] = IPOR_MODE_NAMES;

static ssize_t mode_show(struct device *d, struct device_attribute *attr,
			 char *buf)
{
	enum ipor_mode mode = ipor_link_mode(ipor_link_of(to_net_dev(d)));

	return sysfs_emit(buf, "%s\n", ipor_mode_names[mode]);
}

static ssize_t mode_store(struct device *d, struct device_attribute *attr,
			  const char *buf, size_t len)
{
	struct net_device *dev = to_net_dev(d);
	struct kernfs_node *node;
	ssize_t ret = -ENODEV;
	int mode;

	mode = sysfs_match_string(ipor_mode_names, buf);
	if (mode < 0)
		return mode;

	/*
	 * Unregistering waits for this file's users while it holds RTNL. Stop
	 * counting as one, and keep the netdev alive by a reference instead.
	 */
	dev_hold(dev);
	node = sysfs_break_active_protection(&d->kobj, &attr->attr);
	if (node) {
		rtnl_lock();
		if (dev->reg_state == NETREG_REGISTERED) {
			ipor_netdev_set_mode(dev, mode);
			netdev_state_change(dev);
			ret = len;
		}
		rtnl_unlock();
		sysfs_unbreak_active_protection(node);
	}
	dev_put(dev);
	return ret;
}
static DEVICE_ATTR_RW(mode);

static ssize_t pkey_show(struct device *d, struct device_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", ipor_netdev_pkey(to_net_dev(d)));
}
static DEVICE_ATTR_RO(pkey);

static struct attribute *ipor_sysfs_attrs[] = {
	&dev_attr_mode.attr,
	&dev_attr_pkey.attr,
	NULL
};

const struct attribute_group ipor_sysfs_group = {
	.attrs = ipor_sysfs_attrs,
};
