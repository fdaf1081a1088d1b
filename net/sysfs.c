// SPDX-License-Identifier: GPL-2.0
/* The files that ib_ipoib's users expect in /sys/class/net/NAME. */

#include <linux/rtnetlink.h>

#include "netdev.h"

static const char * const ipor_mode_names[] = IPOR_MODE_NAMES;

/*
 * Unregistering waits for a file's users while it holds RTNL. So to take RTNL,
 * stop counting as one, and keep the netdev alive by a reference instead.
 */
static int ipor_store(struct device *d, struct device_attribute *attr,
		      int (*apply)(struct net_device *dev, unsigned int value),
		      unsigned int value)
{
	struct net_device *dev = to_net_dev(d);
	struct kernfs_node *node;
	int err = -ENODEV;

	dev_hold(dev);
	node = sysfs_break_active_protection(&d->kobj, &attr->attr);
	if (node) {
		rtnl_lock();
		if (dev->reg_state == NETREG_REGISTERED)
			err = apply(dev, value);
		rtnl_unlock();
		sysfs_unbreak_active_protection(node);
	}
	dev_put(dev);
	return err;
}

static ssize_t mode_show(struct device *d, struct device_attribute *attr,
			 char *buf)
{
	struct net_device *dev = to_net_dev(d);
	enum ipor_mode mode = ipor_netdev_mode(dev);

	/* ib_ipoib's tools know only two modes. */
	if (ipor_is_dropin(dev) && mode == IPOR_MODE_AUTO)
		mode = IPOR_MODE_DATAGRAM;
	return sysfs_emit(buf, "%s\n", ipor_mode_names[mode]);
}

static int ipor_apply_mode(struct net_device *dev, unsigned int mode)
{
	if (ipor_is_dropin(dev))
		mode = ipor_dropin_mode_meant(mode);
	ipor_netdev_set_mode(dev, mode);
	netdev_state_change(dev);
	return 0;
}

static ssize_t mode_store(struct device *d, struct device_attribute *attr,
			  const char *buf, size_t len)
{
	int mode = sysfs_match_string(ipor_mode_names, buf);

	if (mode < 0)
		return mode;
	return ipor_store(d, attr, ipor_apply_mode, mode) ?: len;
}
static DEVICE_ATTR_RW(mode);

static ssize_t pkey_show(struct device *d, struct device_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "0x%04x\n", ipor_netdev_pkey(to_net_dev(d)));
}
static DEVICE_ATTR_RO(pkey);

static ssize_t umcast_show(struct device *d, struct device_attribute *attr,
			   char *buf)
{
	const struct ipor_link *link = ipor_link_of(to_net_dev(d));

	return sysfs_emit(buf, "%d\n", ipor_groups_umcast(&link->groups));
}

static ssize_t umcast_store(struct device *d, struct device_attribute *attr,
			    const char *buf, size_t len)
{
	unsigned int umcast;

	if (kstrtouint(buf, 0, &umcast))
		return -EINVAL;

	ipor_link_set_umcast(ipor_link_of(to_net_dev(d)), umcast);
	return len;
}
static DEVICE_ATTR_RW(umcast);

static ssize_t parent_show(struct device *d, struct device_attribute *attr,
			   char *buf)
{
	return sysfs_emit(buf, "%s\n", ipor_parent_of(to_net_dev(d))->name);
}
static DEVICE_ATTR_RO(parent);

static int ipor_store_pkey(struct device *d, struct device_attribute *attr,
			   int (*apply)(struct net_device *dev,
					unsigned int pkey),
			   const char *buf)
{
	u16 pkey;

	if (kstrtou16(buf, 0, &pkey) || !(pkey & IPOR_PKEY_MASK))
		return -EINVAL;
	return ipor_store(d, attr, apply, pkey);
}

static ssize_t create_child_store(struct device *d,
				  struct device_attribute *attr,
				  const char *buf, size_t len)
{
	return ipor_store_pkey(d, attr, ipor_dropin_create_child, buf) ?: len;
}
static DEVICE_ATTR_WO(create_child);

static ssize_t delete_child_store(struct device *d,
				  struct device_attribute *attr,
				  const char *buf, size_t len)
{
	return ipor_store_pkey(d, attr, ipor_dropin_delete_child, buf) ?: len;
}
static DEVICE_ATTR_WO(delete_child);

static struct attribute *ipor_sysfs_attrs[] = {
	&dev_attr_mode.attr,
	&dev_attr_pkey.attr,
	&dev_attr_umcast.attr,
	&dev_attr_parent.attr,
	&dev_attr_create_child.attr,
	&dev_attr_delete_child.attr,
	NULL
};

static umode_t ipor_sysfs_is_visible(struct kobject *kobj,
				     struct attribute *attr, int n)
{
	struct net_device *dev = to_net_dev(kobj_to_dev(kobj));
	bool visible = true;

	if (attr == &dev_attr_umcast.attr)
		visible = ipor_is_dropin(dev);
	else if (attr == &dev_attr_parent.attr)
		visible = ipor_parent_of(dev);
	else if (attr == &dev_attr_create_child.attr ||
		 attr == &dev_attr_delete_child.attr)
		visible = ipor_is_dropin(dev) && !ipor_parent_of(dev);
	return visible ? attr->mode : 0;
}

const struct attribute_group ipor_sysfs_group = {
	.attrs		= ipor_sysfs_attrs,
	.is_visible	= ipor_sysfs_is_visible,
};
