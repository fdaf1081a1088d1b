# SPDX-License-Identifier: GPL-2.0
subdir-ccflags-y += -I$(src)/include

obj-m += ipor.o
ipor-y := $(addprefix net/, main.o netlink.o netdev.o header.o ip.o sysfs.o \
	ethtool.o stats.o options.o dropin.o genl.o xdp.o)
ipor-y += $(addprefix ulp/, device.o select.o cma.o link.o worker.o state.o port.o \
	limits.o fabric_sa.o fabric_local.o roce.o ah.o dest.o group.o peer.o \
	conn.o conn_qp.o cm.o datapath.o queue.o sq.o rq.o tx.o rx.o lane.o \
	moderation.o stats.o trace.o fabric_mad.o mad.o sa_record.o hello.o \
	offload.o turns.o dial.o conn_slots.o rings.o)

obj-m += tools/softib/
obj-$(if $(CONFIG_KUNIT),m) += selftests/kunit/
