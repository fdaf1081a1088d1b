#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Loading and unloading drop-in mode by the name ib_ipoib.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/modules.sh
source "$SELFTESTS/lib/modules.sh"

NET=/sys/class/net
PARAMETERS=/sys/module/ib_ipoib/parameters

start_host()
{
	add_fabric
	unload ipor
	defer unload ipor
	empty_folders /etc/modprobe.d
}

# set_ring_options OPTIONS: mlx5's datapath would ignore them.
set_ring_options()
{
	printf 'options %s\n' 'ipor vendor_datapath=0' "ib_ipoib $1" >/etc/modprobe.d/site.conf
}

count_links()
{
	ip -o link show type ipoib | wc -l
}

has_ipor_with_the_sites_rings()
{
	expect "$(ethtool -i ib0)" =~ 'driver: ipor'
	write $NET/ib0/create_child 0x8001
	expect "$(ethtool -g ib0.8001 | xargs)" =~ 'Current.* RX: 2048 .* TX: 1024 '
}

# What a site's scripts see when they check the module, and reload it with an option
describe_module()
{
	modprobe ib_ipoib
	lsmod | awk '$1 == "ib_ipoib" { print $1, $3 }'
	cat /sys/module/ib_ipoib/initstate $PARAMETERS/recv_queue_size
	count_links
	modprobe -r ib_ipoib
	count_links
	modprobe ib_ipoib send_queue_size=500
	cat $PARAMETERS/{send,recv}_queue_size
	rmmod ib_ipoib
	count_links
	modprobe --resolve-alias rtnl-link-ipoib
}

test_loads_as_stock_does()
{
	start_host
	set_ring_options recv_queue_size=2048
	describe_module >"$TMP/stock"
	install_dropin
	describe_module | diff "$TMP/stock" -
	modprobe ib_ipoib send_queue_size=1000
	has_ipor_with_the_sites_rings
}

test_a_sites_install_command_holds()
{
	start_host
	install_dropin
	echo 'install ib_ipoib /bin/true' >/etc/modprobe.d/site.conf
	modprobe ib_ipoib
	expect "$(count_links)" = 0
}

test_keeps_lanes_by_default()
{
	start_host
	start_sm
	install_dropin
	modprobe ib_ipoib
	adopt b ib1
	adopt a ib0
	wait_for_hosts
	set_mode a datagram
	open_lane a b

	write $PARAMETERS/keep_lanes 0
	set_mode a datagram
	wait_for not holds_qps a 'type RC'
	takes_no_lane a b
}

test_unloading_removes_only_its_links()
{
	start_host
	start_sm
	install_dropin
	add_nodes auto auto
	modprobe ib_ipoib
	write $NET/ib0/create_child 0x8001
	ip link add child link ib2 type ipoib
	adopt c child
	talk a c

	rmmod ib_ipoib
	expect "$(count_links)" = 0
	not ip_on c link show ib0
	talk_afresh a b
	set_plugged c 0
	set_plugged c 1
	expect "$(count_links)" = 0

	# The link kind is free again.
	uninstall_dropin
	modprobe ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: [^ ]*ib_ipoib'
}

test_takes_over_from_the_parameter()
{
	local index

	start_host
	install_dropin
	modprobe ipor dropin=1
	index=$(<$NET/ib0/ifindex)
	modprobe ib_ipoib
	expect "$(<$NET/ib0/ifindex)" = "$index"
	rmmod ib_ipoib
	expect "$(count_links) $(</sys/module/ipor/parameters/dropin)" = '0 N'
}

# Users of 0.1.0 copied this file.
start_host_with_old_conf()
{
	start_host
	cp "$SELFTESTS/lib/ipor-dropin.conf" /etc/modprobe.d
	set_ring_options 'send_queue_size=1000 recv_queue_size=2048'
}

test_old_conf_works_and_migrates()
{
	start_host_with_old_conf
	modprobe ib_ipoib
	has_ipor_with_the_sites_rings

	install_dropin
	modprobe -r ipor
	modprobe ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: ipor'

	follow install migrate
	has_ipor_with_the_sites_rings
	expect "$(</sys/module/ib_ipoib/initstate)" = live
}

test_old_conf_loads_stock_if_ipor_is_missing()
{
	local module

	start_host_with_old_conf
	module=$(modinfo -n ipor)
	mount --bind /dev/null "$module"
	defer umount "$module"
	modprobe ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: [^ ]*ib_ipoib'
	expect "$(<$PARAMETERS/recv_queue_size)" = 2048
	expect "$(dmesg | tail -n 50)" =~ 'ipor: cannot stand in, so ib_ipoib'
}

test_old_conf_loads_stock_if_ipor_is_loaded_without_dropin()
{
	start_host_with_old_conf
	modprobe ipor dropin=0
	modprobe ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: [^ ]*ib_ipoib'
}

# Its earlier form has aliases in place of the install command.
test_old_conf_with_aliases_works()
{
	start_host
	printf '%s\n' 'options ipor dropin=1 keep_lanes=1' 'alias '{ib_ipoib,rtnl-link-ipoib}' ipor' \
		>/etc/modprobe.d/ipor-dropin.conf
	modprobe ib_ipoib
	expect "$(ethtool -i ib0)" =~ 'driver: ipor'
}

run_tests "$@"
