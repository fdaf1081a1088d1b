// SPDX-License-Identifier: GPL-2.0
/* softib: software InfiniBand HCAs on one virtual switch. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/platform_device.h>

#include "aip.h"

/* Locally administered; the HCA's and the port's numbers fill the low bytes. */
#define GUID_BASE	0x02005ffb00000000ULL
#define MAX_VECTORS	64

struct softib_config softib_config __read_mostly = {
	.hcas = 2,
	.ports = 1,
	.mtu = 4096,
	.pkeys = { IB_DEFAULT_PKEY_FULL },
	.num_pkeys = 1,
};

module_param_named(hcas, softib_config.hcas, uint, 0444);
MODULE_PARM_DESC(hcas, "Number of HCAs (default 2)");
module_param_named(ports, softib_config.ports, uint, 0444);
MODULE_PARM_DESC(ports, "Ports on each HCA (default 1)");
module_param_named(vectors, softib_config.vectors, uint, 0444);
MODULE_PARM_DESC(vectors, "Completion vectors on each HCA (default one per CPU)");
module_param_named(mtu, softib_config.mtu, uint, 0444);
MODULE_PARM_DESC(mtu, "The largest MTU of every port (default 4096)");
module_param_array_named(pkeys, softib_config.pkeys, ushort,
			 &softib_config.num_pkeys, 0444);
MODULE_PARM_DESC(pkeys, "Each port's P_Key table until an SM sets it (default 0xffff)");
module_param_named(opa, softib_config.opa, bool, 0444);
MODULE_PARM_DESC(opa, "Omni-Path ports, with an MTU of 10240");
module_param_named(aip, softib_config.aip, bool, 0444);
MODULE_PARM_DESC(aip, "Omni-Path's accelerated IPoIB netdev; implies opa");
module_param_named(lean, softib_config.lean, bool, 0444);
MODULE_PARM_DESC(lean, "The limits of a frugal cloud adapter");
module_param_named(offload, softib_config.offload, bool, 0444);
MODULE_PARM_DESC(offload, "UD checksum and segmentation offload");
module_param_named(static, softib_config.unmanaged, bool, 0444);
MODULE_PARM_DESC(static, "Ports become active without a subnet manager");
module_param_named(dma, softib_config.dma, bool, 0444);
MODULE_PARM_DESC(dma, "Reach memory through the DMA API's bus addresses");
module_param_named(sriov, softib_config.sriov, bool, 0444);
MODULE_PARM_DESC(sriov, "Settings for two virtual functions, and an alias GUID on each port");

static const struct softib_limits full_limits = {
	.objects = {
		[SOFTIB_PD] = SZ_64K,
		[SOFTIB_MR] = SZ_1M,
		[SOFTIB_AH] = SZ_1M,
		[SOFTIB_CQ] = SZ_64K,
		[SOFTIB_QP] = SZ_128K,
		[SOFTIB_SRQ] = SZ_64K,
	},
	.queue_depth = SZ_32K,
	.cq_depth = SZ_4M - 1,
	.sges = 30,
	.inline_bytes = 512,
	.mr_pages = 512,
	.groups = SZ_8K,
	.qps_per_group = 240,
	.pkeys = SOFTIB_MAX_PKEYS,
	.rd_atomic = 16,
	.ack_delay = 12,
	.moderation = true,
};

static const struct softib_limits lean_limits = {
	.objects = {
		[SOFTIB_PD] = 256,
		[SOFTIB_MR] = SZ_4K,
		[SOFTIB_AH] = SZ_4K,
		[SOFTIB_CQ] = 512,
		[SOFTIB_QP] = 512,
	},
	.queue_depth = 256,
	.cq_depth = SZ_64K - 1,
	.sges = 4,
	.mr_pages = 64,
	.groups = 128,
	.qps_per_group = 8,
	.pkeys = 1,
	.ack_delay = 16,
};

static struct softib_hca *hcas;
static DEFINE_MUTEX(plug_lock);

static int hca_plug(struct softib_hca *hca)
{
	struct softib_port *port;
	int err;

	softib_for_each_port(hca, port)
		softib_port_reset(port);
	err = softib_device_register(hca);
	if (!err)
		softib_hca_set_phase(hca, SOFTIB_RUNNING);
	return err;
}

static void hca_unplug(struct softib_hca *hca)
{
	struct softib_port *port;

	softib_hca_set_phase(hca, SOFTIB_LEAVING);
	/* ib_mad must answer earlier requests before it frees the agent that answers. */
	synchronize_rcu_expedited();
	softib_for_each_port(hca, port)
		softib_port_drain_mads(port);
	softib_device_unregister(hca);
	softib_hca_set_phase(hca, SOFTIB_ABSENT);
}

int softib_hca_set_plugged(struct softib_hca *hca, bool plugged)
{
	int err = 0;

	mutex_lock(&plug_lock);
	if (plugged && !hca->ibdev)
		err = hca_plug(hca);
	else if (!plugged && hca->ibdev)
		hca_unplug(hca);
	mutex_unlock(&plug_lock);
	return err;
}

static int hca_init(struct softib_hca *hca, unsigned int index)
{
	u64 guid = GUID_BASE | (index + 1) << 8;
	struct platform_device_info info = {
		.name = KBUILD_MODNAME,
		.id = index,
		.dma_mask = DMA_BIT_MASK(64),
	};

	hca->guid = cpu_to_be64(guid);
	snprintf(hca->name, sizeof(hca->name), "softib%u", index);
	/* Apart from the other HCAs', so that mixing up the two ends shows. */
	hca->next_qpn = (index + 1) << 8;
	hca->next_aip_qpn = SOFTIB_AIP_FIRST_QPN + hca->next_qpn;
	hca->fail_cq = U32_MAX;
	xa_init(&hca->netdevs);
	xa_init_flags(&hca->qps, XA_FLAGS_ALLOC);
	xa_init_flags(&hca->mrs, XA_FLAGS_ALLOC);
	mutex_init(&hca->mcast_lock);

	hca->ports = kcalloc(softib_config.ports, sizeof(*hca->ports),
			     GFP_KERNEL);
	if (!hca->ports)
		return -ENOMEM;
	for (unsigned int i = 0; i < softib_config.ports; i++) {
		struct softib_port *port = &hca->ports[i];

		port->hca = hca;
		port->num = i + 1;
		port->guid = cpu_to_be64(guid | port->num);
		port->peer = &softib_switch.ports[index * softib_config.ports +
						  port->num];
		port->peer->peer = port;
		port->counters = alloc_percpu(struct softib_counters);
		if (!port->counters)
			return -ENOMEM;
	}
	hca->pdev = platform_device_register_full(&info);
	if (IS_ERR(hca->pdev))
		return PTR_ERR(hca->pdev);
	return softib_config.sriov ? softib_function_add(hca) : 0;
}

/* Also undoes a partial hca_init(). */
static void hca_release(struct softib_hca *hca)
{
	struct softib_port *port;

	if (!hca->ports)
		return;
	if (hca->function)
		device_unregister(hca->function);
	platform_device_unregister(hca->pdev);
	softib_for_each_port(hca, port)
		free_percpu(port->counters);
	kfree(hca->ports);
	xa_destroy(&hca->netdevs);
	xa_destroy(&hca->qps);
	xa_destroy(&hca->mrs);
}

static void fabric_destroy(void)
{
	for (unsigned int i = 0; i < softib_config.hcas; i++)
		softib_hca_set_plugged(&hcas[i], false);
	for (unsigned int i = 0; i < softib_config.hcas; i++)
		hca_release(&hcas[i]);
	kvfree(hcas);
	softib_sriov_exit();
	softib_switch_exit();
}

static int __init config_complete(struct softib_config *config)
{
	unsigned int max_vectors = config->lean ? 1 : MAX_VECTORS;

	config->limits = config->lean ? lean_limits : full_limits;
	if (!config->hcas || !config->ports ||
	    (u64)config->hcas * config->ports > SOFTIB_MAX_PORTS) {
		pr_err("hcas times ports must be from 1 to %u\n",
		       SOFTIB_MAX_PORTS);
		return -EINVAL;
	}
	if (config->aip && config->offload) {
		pr_err("aip has no offload\n");
		return -EINVAL;
	}
	config->opa |= config->aip;
	if (!config->vectors)
		config->vectors = min(num_online_cpus(), max_vectors);
	if (config->vectors > max_vectors) {
		pr_err("vectors must be at most %u\n", max_vectors);
		return -EINVAL;
	}
	if (config->num_pkeys > config->limits.pkeys) {
		pr_err("pkeys must list at most %u\n", config->limits.pkeys);
		return -EINVAL;
	}
	return 0;
}

static int __init softib_init(void)
{
	int err;

	err = config_complete(&softib_config);
	if (err)
		return err;
	err = softib_switch_init(softib_config.hcas * softib_config.ports);
	if (err)
		return err;
	hcas = kvcalloc(softib_config.hcas, sizeof(*hcas), GFP_KERNEL);
	err = hcas ? softib_sriov_init() : -ENOMEM;
	if (err) {
		kvfree(hcas);
		softib_switch_exit();
		return err;
	}
	for (unsigned int i = 0; !err && i < softib_config.hcas; i++)
		err = hca_init(&hcas[i], i);
	for (unsigned int i = 0; !err && i < softib_config.hcas; i++)
		err = softib_hca_set_plugged(&hcas[i], true);
	if (err) {
		fabric_destroy();
		return err;
	}
	softib_debugfs_init(hcas);
	return 0;
}

static void __exit softib_exit(void)
{
	softib_debugfs_exit();
	fabric_destroy();
}

module_init(softib_init);
module_exit(softib_exit);
MODULE_DESCRIPTION("Software InfiniBand HCAs on a virtual switch");
MODULE_LICENSE("GPL");
