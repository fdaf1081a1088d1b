// SPDX-License-Identifier: GPL-2.0
/* The PCI function. BAR 0 holds the initialization segment, and then the doorbell pages. */
#include "hca.h"

#include "hw/pci/msix.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/module.h"

#define FIRMWARE_MAJOR		16
#define FIRMWARE_MINOR		35
#define FIRMWARE_SUBMINOR	1000
#define COMMAND_INTERFACE	5
#define LOG_COMMAND_SLOTS	5
#define LOG_COMMAND_STRIDE	6
#define CLASS_INFINIBAND	0x0207
#define MSIX_BAR		2
#define EXPRESS_CAP_OFFSET	0x60
#define LOUDEST_ERRORS		100

enum init_segment_register {
	REG_FIRMWARE		= 0x0000,
	REG_INTERFACE		= 0x0004,
	REG_COMMAND_QUEUE_HIGH	= 0x0010,
	REG_COMMAND_QUEUE_LOW	= 0x0014,
	REG_COMMAND_DOORBELL	= 0x0018,
	REG_TIMER_HIGH		= 0x1000,
	REG_TIMER_LOW		= 0x1004,
	REG_HEALTH_COUNTER	= 0x1010,
};

enum uar_register {
	UAR_ARM_CQ		= 0x020,
	UAR_ARM_EQ		= 0x040,
	UAR_UPDATE_EQ		= 0x048,
	UAR_SEND		= 0x800,
};

#define SEND_BUFFER_SIZE	0x100

static_assert(CONTROLS_OFFSET + 4 * CONTROLS <= PCI_CONFIG_SPACE_SIZE, "controls");

/* For whatever the driver did that firmware would refuse, or the model lacks. */
void complain(struct hca *hca, const char *format, ...)
{
	g_autofree char *text = NULL;
	va_list args;

	if (++hca->controls[COUNT_ERRORS] > LOUDEST_ERRORS)
		return;
	va_start(args, format);
	text = g_strdup_vprintf(format, args);
	va_end(args);
	error_report("connectx in slot %d: %s", PCI_SLOT(hca->pci.devfn), text);
}

bool dma_get(struct hca *hca, u64 address, void *buffer, size_t len)
{
	if (pci_dma_read(&hca->pci, address, buffer, len) == MEMTX_OK)
		return true;
	memset(buffer, 0, len);
	return refuse(hca, false, "cannot read %zu bytes at %#" PRIx64, len, address);
}

bool dma_put(struct hca *hca, u64 address, const void *buffer, size_t len)
{
	if (pci_dma_write(&hca->pci, address, buffer, len) == MEMTX_OK)
		return true;
	return refuse(hca, false, "cannot write %zu bytes at %#" PRIx64, len, address);
}

static uint64_t bar_read(void *opaque, hwaddr offset, unsigned int size)
{
	struct hca *hca = opaque;
	unsigned int interface = hca->controls[CONTROL_FATAL] ?
		MLX5_INITIAL_SEG_NIC_INTERFACE_DISABLED :
		MLX5_INITIAL_SEG_NIC_INTERFACE_FULL_DRIVER;

	clock_catch_up();
	switch (offset) {
	case REG_FIRMWARE:
		return FIRMWARE_MINOR << 16 | FIRMWARE_MAJOR;
	case REG_INTERFACE:
		return COMMAND_INTERFACE << 16 | FIRMWARE_SUBMINOR;
	case REG_COMMAND_QUEUE_HIGH:
		return hca->command_queue >> 32;
	case REG_COMMAND_QUEUE_LOW:
		return (u32)hca->command_queue | interface << 8 |
		       LOG_COMMAND_SLOTS << 4 | LOG_COMMAND_STRIDE;
	case REG_TIMER_HIGH:
		return clock_now() >> 32;
	case REG_TIMER_LOW:
		return (u32)clock_now();
	case REG_HEALTH_COUNTER:
		return ++hca->health_counter & MASK_24;
	}
	return 0;
}

static void uar_write(struct hca *hca, unsigned int offset, u64 value, unsigned int size)
{
	if (offset == UAR_ARM_CQ && size == 8) {
		cq_doorbell(hca, value & MASK_24, value >> 32);
	} else if ((offset == UAR_ARM_EQ || offset == UAR_UPDATE_EQ) && size == 4) {
		eq_doorbell(hca, value, offset == UAR_ARM_EQ);
	} else if (offset >= UAR_SEND && size == 8) {
		/* The rest of the buffer takes a copy of the WQE, which an adapter may ignore. */
		if (offset % SEND_BUFFER_SIZE == 0)
			send_doorbell(hca, extract64(value, 8, 24));
	} else {
		complain(hca, "no doorbell of %u bytes at %#x", size, offset);
	}
}

static void bar_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	struct hca *hca = opaque;

	clock_catch_up();
	if (offset == REG_COMMAND_QUEUE_HIGH) {
		hca->command_queue = value << 32;
	} else if (offset == REG_COMMAND_QUEUE_LOW) {
		/* The driver starts anew with this, also after a fatal error. */
		hca->command_queue = deposit64(hca->command_queue, 12, 20, value >> 12);
		hca->controls[CONTROL_FATAL] = 0;
	} else if (hca->controls[CONTROL_FATAL]) {
		return;
	} else if (offset == REG_COMMAND_DOORBELL) {
		command_doorbell(hca, value);
	} else if (offset >> UAR_SHIFT < FIRST_UAR) {
		complain(hca, "no register at %#" HWADDR_PRIx, offset);
	} else if (object_need(hca, UAR, offset >> UAR_SHIFT)) {
		uar_write(hca, extract64(offset, 0, UAR_SHIFT), value, size);
	}
}

static const MemoryRegionOps bar_ops = {
	.read = bar_read,
	.write = bar_write,
	.endianness = DEVICE_BIG_ENDIAN,
	.valid = { .min_access_size = 1, .max_access_size = 8 },
	.impl = { .min_access_size = 1, .max_access_size = 8 },
};

/* Returns CONTROLS for any other part of the configuration space. */
static enum control control_at(u32 offset, int len)
{
	if (offset < CONTROLS_OFFSET || offset % 4 || len != 4)
		return CONTROLS;
	return MIN((offset - CONTROLS_OFFSET) / 4, CONTROLS);
}

static uint32_t config_read(PCIDevice *pci, uint32_t offset, int len)
{
	enum control control = control_at(offset, len);

	if (control == CONTROLS)
		return pci_default_read_config(pci, offset, len);
	clock_catch_up();
	return container_of(pci, struct hca, pci)->controls[control];
}

static void config_write(PCIDevice *pci, uint32_t offset, uint32_t value, int len)
{
	struct hca *hca = container_of(pci, struct hca, pci);
	enum control control = control_at(offset, len);

	if (control == CONTROLS) {
		pci_default_write_config(pci, offset, value, len);
		return;
	}
	if (value < control_info[control].min || value > control_info[control].max)
		return;
	clock_catch_up();
	if (control == CONTROL_FATAL && !value)
		return;
	hca->controls[control] = value;
	if (control == CONTROL_CABLE) {
		port_link_update(&hca->port);
	} else if (control == CONTROL_FATAL) {
		g_queue_clear(&hca->commands);
		timeout_cancel(&hca->command_done);
		firmware_reset(hca);
	}
}

static void realize(PCIDevice *pci, Error **errp)
{
	struct hca *hca = container_of(pci, struct hca, pci);

	if (!switch_connect(&hca->port)) {
		error_setg(errp, "the switch has only %d ports", MAX_ADAPTERS);
		return;
	}
	memory_region_init_io(&hca->bar, OBJECT(pci), &bar_ops, hca, "connectx", BAR_SIZE);
	pci_register_bar(pci, 0, PCI_BASE_ADDRESS_MEM_TYPE_64 | PCI_BASE_ADDRESS_MEM_PREFETCH,
			 &hca->bar);
	if (msix_init_exclusive_bar(pci, MSIX_VECTORS, MSIX_BAR, errp))
		return;
	for (int i = 0; i < MSIX_VECTORS; i++)
		msix_vector_use(pci, i);
	pcie_endpoint_cap_init(pci, EXPRESS_CAP_OFFSET);

	for (int i = 0; i < CONTROLS; i++)
		hca->controls[i] = control_info[i].initial;
	hca->port.hca = hca;
	hca->port.number = 1;
	hca->guid = GUID_BASE + 0x10 * hca->port.peer->number;
	hca->loss = g_rand_new_with_seed(hca->port.peer->number);
	hca->pages = g_array_new(false, false, sizeof(u64));
	hca->command_done.expire = command_finish;
	port_reset(&hca->port, hca->guid);
	objects_init(hca);
	multicast_init(hca);
	firmware_reset(hca);
}

static void class_init(ObjectClass *class, void *data)
{
	PCIDeviceClass *pci = PCI_DEVICE_CLASS(class);

	pci->realize = realize;
	pci->config_read = config_read;
	pci->config_write = config_write;
	pci->vendor_id = VENDOR_ID;
	pci->device_id = DEVICE_ID;
	pci->class_id = CLASS_INFINIBAND;
	DEVICE_CLASS(class)->desc = "ConnectX-5 InfiniBand adapter";
	DEVICE_CLASS(class)->hotpluggable = false;
}

static void register_type(void)
{
	static InterfaceInfo buses[] = { { INTERFACE_PCIE_DEVICE }, { } };
	static const TypeInfo type = {
		.name = "connectx",
		.parent = TYPE_PCI_DEVICE,
		.instance_size = sizeof(struct hca),
		.instance_align = __alignof__(struct hca),
		.class_init = class_init,
		.interfaces = buses,
	};

	type_register_static(&type);
}

type_init(register_type)
