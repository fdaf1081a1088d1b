# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y += -I$(src)/include -I$(src)/ulp

# Stable kernels got this change too, so the version does not tell.
subdir-ccflags-y += -DIPOR_HAVE_PLAIN_BIG_IPV6=$(if $(shell \
	grep -l ipv6_set_payload_len $(srctree)/include/linux/ipv6.h),1,0)

obj-m += ipor.o
ipor-y := $(addprefix net/, dropin.o ethtool.o genl.o header.o main.o \
	netdev.o netlink.o options.o stats.o sysfs.o vendor.o xdp.o)

# The layers, from the top. Each uses only those below it.
ipor-y += $(addprefix ulp/link/, device.o link.o query.o rdma_cm.o select.o \
	settings.o state.o underlay.o xmit.o)
ipor-y += $(addprefix ulp/dest/, group.o hold.o pacer.o peer.o retry.o table.o)
ipor-y += $(addprefix ulp/rc/, conn.o credits.o flows.o handshake.o hello.o \
	lane.o peer.o qp.o rc.o rx.o slots.o tunnel.o tx.o)
ipor-y += $(addprefix ulp/ud/, datapath.o tx.o ud.o vendor.o vendor_open.o \
	vendor_rx.o vendor_tx.o)
ipor-y += $(addprefix ulp/ud/, verbs.o verbs_rings.o verbs_rx.o)
ipor-y += $(addprefix ulp/io/, ip.o moderation.o queue.o rq.o rx.o sq.o \
	steering.o throttle.o tx.o window.o xdp.o)
ipor-y += $(addprefix ulp/fabric/, binding.o classify.o ib_sa.o ipor_sa.o \
	local.o mad.o mcast.o port_info.o request.o roce.o sa_record.o)
ipor-y += $(addprefix ulp/core/, ah.o budget.o counters.o ctx.o limits.o \
	path.o port.o quirks.o trace.o worker.o)

obj-m += tools/softib/
obj-$(if $(CONFIG_KUNIT),m) += selftests/kunit/
