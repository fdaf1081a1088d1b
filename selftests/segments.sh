#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The recipes of segments.rst for one rail, and all its profiles, as they stand. Hosts
# a and b run IPoR, and c runs stock. Host a's container or virtual machine is pod-a,
# and so on.

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/manual.sh
source "$SELFTESTS/lib/manual.sh"
# shellcheck source=selftests/lib/programs.sh
source "$SELFTESTS/lib/programs.sh"

declare -A HOST_IP=([a]=10.1.0.1 [b]=10.1.0.2 [c]=10.1.0.3)
declare -A POD_IP=([a]=10.1.1.1 [b]=10.1.2.1 [c]=10.1.3.1)
declare -A BIRD_PID
FLOATING_IP=10.1.255.254
VIRTUAL_MAC=00:00:5e:00:01:33

# recipe HOST BLOCK...
recipe()
{
	local block

	for block in "${@:2}"; do
		follow segments "$block" on_network "$1" env "N=${NUMBER[$1]}" \
			"PEER=$((3 - NUMBER[$1]))" "POD=ipor-pod-$1"
	done
}

# start_segment [BLOCK...]: every host joins it, and then follows those recipes.
start_segment()
{
	local host

	start_subnet auto auto stock-datagram
	for host in a b c; do
		recipe $host segment "$@"
		defer remove_link seg0 -n ipor-$host
	done
}

# add_pods COMMAND [ARG...]: "COMMAND HOST ARG..." joins that host's pod to the segment.
add_pods()
{
	local host

	for host in a b c; do
		add_host pod-$host
		"$1" $host "${@:2}"
	done
}

# by_lane FROM TO ADDRESS: bulk arrives intact, and b gets some of it by a lane.
by_lane()
{
	local before sender

	before=$(counter b rx_lane_packets)
	wait_for pings "$1" "$3"
	spawn "$SELFTESTS/bulk" "$IPOR_TEST_DEADLINE" "$@" 2>"$TMP/bulk.errors"
	sender=$!
	wait_for counter_above b rx_lane_packets $((before + 50))
	stop $sender
	not grep . "$TMP/bulk.errors"
	expect "$(counter b rx_lane_segmented)" = 0
}

pods_talk()
{
	by_lane pod-a pod-b "${POD_IP[b]}"
	wait_for pings_at_mtu pod-a "${POD_IP[c]}" 1500
	transfer pod-a pod-c "${POD_IP[c]}" 1M
	transfer pod-c pod-a "${POD_IP[a]}" 1M
	no_checksum_errors pod-b
	no_checksum_errors pod-c
}

test_bridge_with_veth_pairs()
{
	start_segment bridge
	add_pods recipe veth
	pods_talk
	wait_for pings pod-a "${HOST_IP[a]}"
	wait_for pings pod-a "${HOST_IP[c]}"
	# If the fabric echoed a broadcast to its sender, the bridge would move the pod to seg0.
	on pod-a ping -bc 1 -W 0.5 10.1.255.255 || true
	expect "$(on a bridge fdb show br br0 | grep "$(on pod-a cat /sys/class/net/eth0/address)")" \
		=~ '^[0-9a-f:]+ dev veth0 master br0 *$'
}

# start_machine HOST
start_machine()
{
	recipe "$1" tap
	spawn on_network "$1" tapwire tap0 "ipor-pod-$1"
	wait_for ip_on "pod-$1" link set eth0 up
	ip_on "pod-$1" address add "${POD_IP[$1]}/16" dev eth0
}

test_bridge_with_taps()
{
	needs_lab
	modprobe tun
	start_segment bridge
	add_pods start_machine
	pods_talk
}

test_macvlan()
{
	start_segment
	add_pods recipe macvlan
	pods_talk
}

test_ipvlan()
{
	start_segment
	add_pods recipe ipvlan
	pods_talk
}

# add_by_cni HOST PLUGIN: calls it as a container runtime does.
add_by_cni()
{
	recipe "$1" "cni-$2"
	on "$1" env CNI_COMMAND=ADD "CNI_CONTAINERID=pod-$1" "CNI_NETNS=/run/netns/ipor-pod-$1" \
		CNI_IFNAME=eth0 CNI_PATH=/usr/lib/cni "/usr/lib/cni/$2" </etc/cni/net.d/10-segment.conf
}

test_cni_bridge()
{
	unpack containernetworking-plugins
	empty_folders /etc/cni /var/lib/cni
	start_segment bridge
	add_pods add_by_cni bridge
	pods_talk
}

test_cni_macvlan()
{
	unpack containernetworking-plugins
	empty_folders /etc/cni /var/lib/cni
	start_segment
	add_pods add_by_cni macvlan
	pods_talk
}

test_dhcp_client_for_ethernet()
{
	unpack dnsmasq-base udhcpc
	empty_folders /var/lib/misc
	start_segment
	recipe b address
	# The server also offers addresses on ib0, and does not probe them first.
	printf '%s\n' no-ping interface=ib0 dhcp-range=192.0.2.100,192.0.2.200 >/etc/dnsmasq.conf
	defer rm /etc/dnsmasq.conf
	recipe b dhcp-server
	defer pkill -F /run/dnsmasq.pid

	recipe a dhcp-client
	expect "$(ip_on a -4 address show seg0)" =~ 'inet 10\.1\.255\.[0-9]+/16'
	wait_for pings a "${HOST_IP[b]}"
	refuses 'no lease' on a busybox udhcpc -i ib0 -n -q -t 2 -T 1 -s /bin/true
}

holds_floating_address()
{
	[[ $(ip_on "$1" address show to $FLOATING_IP) ]]
}

test_keepalived_with_a_virtual_mac()
{
	local host

	unpack keepalived
	start_segment address
	for host in b a; do
		recipe $host keepalived
		spawn on $host keepalived --dont-fork --log-console --no-syslog --vrrp \
			--pid "$TMP/$host.pid" --vrrp_pid "$TMP/$host.vrrp.pid"
		wait_for ip_on $host link show vrrp.51
		# Of two hosts with one priority, the first to take the address keeps it.
		wait_for holds_floating_address b
	done
	wait_for not holds_floating_address a
	wait_for pings c $FLOATING_IP
	expect "$(ip_on c neighbour show $FLOATING_IP)" =~ $VIRTUAL_MAC

	ip_on c neighbour replace $FLOATING_IP dev seg0 lladdr $VIRTUAL_MAC nud permanent
	set_port b link down
	wait_for holds_floating_address a
	wait_for pings c $FLOATING_IP
}

# drop_icmp HOST LINK
drop_icmp()
{
	on "$1" tc qdisc add dev "$2" clsact
	on "$1" tc filter add dev "$2" ingress bpf direct-action \
		object-file "$SELFTESTS/ethernet.bpf.o" section tc
}

test_tc_program_for_ethernet()
{
	start_segment address
	wait_for pings a "${HOST_IP[b]}"
	drop_icmp b ib0
	wait_for pings a "${IP4[b]}"
	drop_icmp b seg0
	unreachable a "${HOST_IP[b]}"
	transfer a b "${HOST_IP[b]}"
}

# start_managed_site MANAGER [SETUP...]: the manager runs in the initial namespace, which
# takes the place of host a, and has a profile for ib0. SETUP makes host b at each boot.
start_managed_site()
{
	MANAGER=$1 SETUP=("${@:2}")
	add_fabric
	start_sm
	start_udev
	# systemd-networkd leaves a link alone until udev has seen it.
	udevadm trigger --action=add /sys/class/net/lo
	ip netns attach ipor-a $$
	defer ip netns del ipor-a
	defer remove_managed_links
	defer unload ipor
	boot
	"start_${MANAGER/-/_}"
	MANAGER_PID=$!
	if [[ $MANAGER == networkd ]]; then
		follow install networkd
	else
		follow install nm-parent
	fi
}

remove_managed_links()
{
	local link

	for link in br0 bond0 rails; do
		[[ ! -e /sys/class/net/$link ]] || ip link del $link
	done
	ip address flush dev lo scope global
}

boot()
{
	unload ipor
	modprobe ipor dropin=1
	udevadm settle
	"${SETUP[@]}"
}

# Of the manager, only /etc is left when it starts again, and the links are new.
reboot_site()
{
	stop "$MANAGER_PID"
	remove_managed_links
	remove_host b
	boot
	expect "$(ip link show type vxlan)" = ''
	if [[ $MANAGER == networkd ]]; then
		rm -r /run/systemd/netif/*
		spawn /lib/systemd/systemd-networkd
	else
		rm -r /run/NetworkManager/*
		spawn NetworkManager --debug
	fi
}

add_segment_peer()
{
	adopt b ib1
	recipe b segment address
}

managed_segment_works()
{
	wait_for pings_at_mtu b "${HOST_IP[a]}" 1500
	expect "$(ip -d link show seg0)" =~ 'mtu 1500 .*master br0 .* udpcsum'
	by_lane a b "${HOST_IP[b]}"
	expect "$(bridge fdb show dev seg0)" =~ "dst ${IP4[b]}"
}

# keeps_segment MANAGER
keeps_segment()
{
	start_managed_site "$1" add_segment_peer
	recipe a "$1"
	managed_segment_works
	reboot_site
	managed_segment_works
}

test_networkd()
{
	keeps_segment networkd
}

test_network_manager()
{
	keeps_segment network-manager
}

# add_rails_peer bond|multipath: host a keeps the first two adapters, and b takes the others.
add_rails_peer()
{
	adopt b ib2
	ip link set ib3 netns ipor-b name ib1 up
	ip_on b address add 198.51.100.2/24 dev ib1
	recipe b rails "$1"
	[[ $1 == bond ]] || start_bird b
}

start_bird()
{
	[[ -z ${BIRD_PID[$1]-} ]] || stop "${BIRD_PID[$1]}"
	recipe "$1" bird
	spawn on_network "$1" bird -f -s "$TMP/$1.ctl"
	BIRD_PID[$1]=$!
	wait_for birdc -s "$TMP/$1.ctl" show status
}

bond_rails()
{
	ip -d -o link show master bond0 | grep 'mii_status UP' | grep -oP 'dev \Kib.' | sort | xargs
}

multipath_rails()
{
	ip route show proto bird | grep -oP 'dev \Kib.' | xargs
}

# uses_rails bond|multipath 'LINK...': host a sends by just those, and b answers.
uses_rails()
{
	wait_for prints "$2" "$1_rails"
	wait_for pings a 203.0.113.2
}

has_rail_address()
{
	[[ $(ip address show ib0) == *"inet ${IP4[a]}/"* ]]
}

# keeps_rails MANAGER bond|multipath
keeps_rails()
{
	unpack bird2 systemd
	empty_folders /etc/bird /etc/sysctl.d /etc/systemd/networkd.conf.d
	modprobe bonding max_bonds=0
	override /proc/sys/net/ipv4/fib_multipath_hash_policy 0
	override /proc/sys/net/ipv4/ip_nonlocal_bind 0
	start_managed_site "$1" add_rails_peer "$2"
	[[ $2 == bond ]] || recipe a multipath-sysctl
	recipe a rails-sysctl "$1-rails" "$1-$2"
	[[ $2 == bond ]] || start_bird a
	uses_rails "$2" 'ib0 ib1'

	# This is the rule by which systemd applies the settings to a new link.
	tar -xOf "$LAB_PROGRAMS/systemd.tar" ./lib/udev/rules.d/99-systemd.rules |
		grep systemd-sysctl >/lib/udev/rules.d/99-systemd.rules
	udevadm control --reload
	reboot_site
	[[ $2 == bond ]] || start_bird a
	uses_rails "$2" 'ib0 ib1'
	expect "$(sysctl -n net.ipv4.conf.ib{0,1}.arp_{ignore,evict_nocarrier} | xargs)" = '1 0 1 0'
	[[ $2 != bond ]] ||
		expect "$(ip -d link show bond0)" =~ 'mode balance-xor .* xmit_hash_policy layer3\+4 '
	set_port a link down
	uses_rails "$2" ib1
	if [[ $1 == networkd ]]; then
		has_rail_address
	else
		wait_for not has_rail_address
	fi
	set_port a link up
	sweep_subnet
	uses_rails "$2" 'ib0 ib1'
}

test_networkd_bond()
{
	keeps_rails networkd bond
}

test_networkd_multipath()
{
	keeps_rails networkd multipath
}

test_network_manager_bond()
{
	keeps_rails network-manager bond
}

test_network_manager_multipath()
{
	keeps_rails network-manager multipath
}

run_tests "$@"
