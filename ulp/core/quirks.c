// SPDX-License-Identifier: GPL-2.0
/* The only place that asks which driver a device has. */

#include "compat.h"
#include "core/quirks.h"

static const struct ipor_quirks ipor_quirks[] = {
	[RDMA_DRIVER_HFI1] = { .max_ud_send = SZ_8K },
	[RDMA_DRIVER_IRDMA] = { .no_qp_reuse = true },
	[RDMA_DRIVER_MLX5] = { .ipv6_offloads = true },
	/* Linux 6.1 has the race. */
	[RDMA_DRIVER_RXE] = { .racy_qp_reset = true, .no_lower_vlan = true },
};

const struct ipor_quirks *ipor_quirks_find(const struct ib_device *ibdev)
{
	enum rdma_driver_id id = ibdev->ops.driver_id;

	return &ipor_quirks[id < ARRAY_SIZE(ipor_quirks) ? id :
							   RDMA_DRIVER_UNKNOWN];
}
