// SPDX-License-Identifier: GPL-2.0
/* The switches that make things go wrong. */
#include <linux/debugfs.h>
#include <linux/fault-inject.h>

#include "verbs.h"

static struct dentry *root;

#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
static DECLARE_FAULT_ATTR(fail_verbs);

bool softib_verb_fails(void)
{
	return should_fail(&fail_verbs, 1);
}
#endif

static ssize_t link_read(struct file *file, char __user *buffer, size_t size,
			 loff_t *offset)
{
	struct softib_port *port = file->private_data;
	const char *word = READ_ONCE(port->cut) ? "down\n" : "up\n";

	return simple_read_from_buffer(buffer, size, offset, word, strlen(word));
}

static ssize_t link_write(struct file *file, const char __user *buffer,
			  size_t size, loff_t *offset)
{
	char word[8] = {};

	if (size >= sizeof(word))
		return -EINVAL;
	if (copy_from_user(word, buffer, size))
		return -EFAULT;
	if (!sysfs_streq(word, "up") && !sysfs_streq(word, "down"))
		return -EINVAL;
	softib_port_set_cut(file->private_data, sysfs_streq(word, "down"));
	return size;
}

static const struct file_operations link_fops = {
	.owner = THIS_MODULE,
	.open = simple_open,
	.read = link_read,
	.write = link_write,
};

static int frozen_get(void *data, u64 *value)
{
	struct softib_port *port = data;

	*value = READ_ONCE(port->frozen);
	return 0;
}

static int frozen_set(void *data, u64 value)
{
	if (value > 1)
		return -EINVAL;
	softib_port_set_frozen(data, value);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(frozen_fops, frozen_get, frozen_set, "%llu\n");

static int percent_get(void *data, u64 *value)
{
	*value = READ_ONCE(*(u32 *)data);
	return 0;
}

static int percent_set(void *data, u64 value)
{
	if (value > 100)
		return -EINVAL;
	WRITE_ONCE(*(u32 *)data, value);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(percent_fops, percent_get, percent_set, "%llu\n");

static int plugged_get(void *data, u64 *value)
{
	struct softib_hca *hca = data;

	*value = READ_ONCE(hca->phase) != SOFTIB_ABSENT;
	return 0;
}

static int plugged_set(void *data, u64 value)
{
	return value > 1 ? -EINVAL : softib_hca_set_plugged(data, value);
}
DEFINE_DEBUGFS_ATTRIBUTE(plugged_fops, plugged_get, plugged_set, "%llu\n");

static void add_port(struct softib_port *port, struct dentry *parent)
{
	struct dentry *dir;
	char name[4];

	snprintf(name, sizeof(name), "%u", port->num);
	dir = debugfs_create_dir(name, parent);
	debugfs_create_file("link", 0600, dir, port, &link_fops);
	debugfs_create_file_unsafe("frozen", 0600, dir, port, &frozen_fops);
	debugfs_create_bool("hold_mads", 0600, dir, &port->hold_mads);
	debugfs_create_file_unsafe("drop_packets", 0600, dir, &port->drop_packets,
				   &percent_fops);
	debugfs_create_file_unsafe("drop_mads", 0600, dir, &port->drop_mads,
				   &percent_fops);
}

static void add_hca(struct softib_hca *hca)
{
	struct dentry *dir = debugfs_create_dir(hca->name, root);
	struct softib_port *port;

	debugfs_create_file_unsafe("plugged", 0600, dir, hca, &plugged_fops);
	debugfs_create_u32("fail_cq", 0600, dir, &hca->fail_cq);
	debugfs_create_atomic_t("violations", 0400, dir, &hca->violations);
	softib_for_each_port(hca, port)
		add_port(port, dir);
}

void softib_debugfs_init(struct softib_hca *hcas)
{
	root = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_bool("warn", 0600, root, &softib_warn);
#ifdef CONFIG_FAULT_INJECTION_DEBUG_FS
	fault_create_debugfs_attr("fail_verbs", root, &fail_verbs);
#endif
	for (unsigned int i = 0; i < softib_config.hcas; i++)
		add_hca(&hcas[i]);
}

void softib_debugfs_exit(void)
{
	debugfs_remove(root);
}
