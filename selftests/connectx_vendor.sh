#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# IPoR on mlx5's own datapath.
# lab-options: --connectx 4 --cpus 4

# shellcheck source=selftests/lib/ib.sh
source "$(dirname "$0")/lib/ib.sh"
# shellcheck source=selftests/lib/datapath.sh
source "$SELFTESTS/lib/datapath.sh"

[[ ${LAB_CONNECTX-} ]] || {
	ktap_skip_all 'needs "tools/lab --connectx 4 --cpus 4"'
	exit "$KSFT_SKIP"
}

# gets 'DATAPATH REASON' OPTION...: a link made so on a's adapter says that.
gets()
{
	ip link add tried parentdev "${DEVICE[a]}" "${@:2}"
	expect "$(ip -d link show tried)" =~ "datapath ${1/ / datapath_reason } "
	ip link del tried
}

# The datapath belongs first to a link of kind ipor, and then to a drop-in link.
test_check_tests_the_datapath_in_use()
{
	local report

	add_fabric hcas=4
	start_sm
	set_port b link down
	set_port c link down
	add_node a auto
	wait_for has_carrier a
	report=$(ipor-check) || fail "$report"
	expect "$report" =~ 'only ib0 can use.*ok: +ib0 finds it by ARP.*Port mlx5_1/1'
	expect "$(ip_on a neighbour show nud all to 198.19.0.0/16)" = ''
	remove_host a

	load_dropin
	adopt a ib0
	report=$(ipor-check) || fail "$report"
	expect "$report" =~ "children of ib0.*ok: +they use the adapter's datapath.*Port mlx5_1/1"
	expect "$(ip netns | cut -d' ' -f1)" = ipor-a
}

test_choice_and_reasons()
{
	local add=(ip link add first parentdev "${DEVICE[a]}")

	without_enhanced_ipoib b
	add_fabric hcas=2
	gets 'verbs option' type ipor
	gets 'vendor offered' numtxqueues 2 numrxqueues 2 type ipor datapath vendor
	gets 'verbs option' type ipor datapath verbs
	refuses 'numbers of queues' "${add[@]}" numtxqueues 1 numrxqueues 2 type ipor datapath vendor
	refuses 'numbers of queues' "${add[@]}" numtxqueues 9 numrxqueues 9 type ipor datapath vendor
	refuses 'no datapath' ip link add x parentdev "${DEVICE[b]}" type ipor datapath vendor
	refuses 'auto, verbs or vendor' "${add[@]}" type ipor datapath enhanced

	"${add[@]}" type ipor datapath vendor
	refuses 'only the mode' ip link set first type ipor datapath verbs
	refuses 'Another link' ip link add x parentdev "${DEVICE[a]}" type ipor datapath vendor
	ip link del first

	modprobe ib_ipoib
	refuses 'ib_ipoib, has' "${add[@]}" type ipor datapath vendor
	rmmod ib_ipoib

	override /sys/module/ipor/parameters/vendor_datapath 0
	gets 'vendor offered' type ipor datapath vendor
}

# mlx5 counts each segment that LSO makes.
counts_what_mlx5_sends()
{
	(($(counter a tx_packets) == $(counter a vendor_tx_packets)))
}

test_offloads_and_counters_with_stock()
{
	local queue

	start_subnet auto stock-datagram
	expect "$(datapath ib0 a)" = 'vendor offered'
	talk a b
	transfer a b "${IP6[b]}" 1M
	counter_above a tx_tso_packets 0
	transfer b a "${IP4[a]}" 1M
	transfer a b "${IP4[b]}" 1M
	hears_group b a 239.1.1.1
	hears_group a b 239.1.1.2
	no_checksum_errors a
	no_checksum_errors b
	counter_above a rx_csum_complete 500
	counter_above a rx_ud_packets 500
	counter_above a rx_multicast 0
	expect "$(link_attr a statistics/rx_bytes)" -gt 1000000
	expect "$(counter_names a | uniq -d)" = ""
	expect "$(comm -23 <(counter_names b) <(counter_names a))" = ""
	wait_for counts_what_mlx5_sends
	expect "$(on a ethtool -i ib0)" =~ 'driver: ipor'

	# 100 flows would miss one of the queues once in 10^12 runs.
	on b bash -c "for port in {1..100}; do echo >/dev/udp/${IP4[a]}/\$port; done"
	for queue in 0 1 2 3; do
		wait_for counter_above a "rx${queue}_packets" 0
	done
}

test_totals_cover_lanes()
{
	start_subnet auto auto
	lane_counts_segments
}

test_unknown_protocol_counts_as_dropped()
{
	local dropped

	start_subnet auto stock-datagram
	dropped=$(link_attr a statistics/rx_dropped)
	on b python3 -IS - "$(link_attr a address)" <<-EOF
		import socket, sys
		address, rarp = bytes.fromhex(sys.argv[1].replace(":", "")), bytes.fromhex("8035 0000")
		end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		end.sendto(address + rarp + bytes(56), ("ib0", 0x8035))
	EOF
	wait_for prints $((dropped + 1)) link_attr a statistics/rx_dropped
}

test_hardware_timestamps()
{
	start_subnet auto stock-datagram
	expect "$(on a ethtool -T ib0 | xargs)" =~ 'software-transmit hardware-receive .* Clock: 0'
	"$SELFTESTS/lib/scenes.py" "$IPOR_TEST_DEADLINE" stamps_both_ways
	talk a b
}

# The last packet of a batch takes a lane to b, and the one before it UD to c.
test_batch_that_ends_in_a_lane_packet_leaves()
{
	local lanes

	start_subnet connected auto stock-datagram
	one_queue a
	open_by_ping a b lane
	keep_quiet a b
	keep_quiet a c
	# netem lets go of both at once, and the filter drops all that could follow.
	on a tc qdisc add dev ib0 root netem slot 1s
	on a tc qdisc add dev ib0 clsact
	on a tc filter add dev ib0 egress protocol arp matchall action drop
	for _ in 1 2 3; do
		lanes=$(counter a tx_lane_packets)
		on a bash -c "echo >/dev/udp/${IP4[c]}/9; echo >/dev/udp/${IP4[b]}/9"
		wait_for counter_above a tx_lane_packets "$lanes"
	done
	wait_for prints 3 udp_counter c UdpNoPorts
}

test_segments_wait_for_room_in_the_ring()
{
	start_subnet auto stock-datagram
	one_queue a
	on a ethtool -G ib0 tx 64
	on b ethtool -G ib0 rx 4096
	keep_quiet a b
	# Only a full ring then stops the queue.
	on a tee /sys/class/net/ib0/queues/tx-0/byte_queue_limits/limit_min <<<10000000 >/dev/null
	adapter a rate_mbps=5
	send_segments b 20
	wait_for prints 1200 udp_counter b UdpNoPorts
	counter_above a tx_queue_stopped 0
}

# The flood fills its socket's buffer while mlx5 replaces the rings. Any other packet
# of a's could set it going again.
test_packets_that_wait_during_tuning_leave_afterwards()
{
	local ring

	start_subnet auto auto
	keep_quiet a b
	flood a "${IP4[b]}" 60000
	keeps_counting a tx_ud_packets 100
	for ring in 128 256 512; do
		on a ethtool -G ib0 tx $ring
		keeps_counting a tx_ud_packets 100
	done
}

test_tuning_beside_a_lane_and_stock()
{
	start_subnet auto auto stock-datagram
	open_lane b a
	open_lane a b
	flood c "${IP4[a]}"
	flood a "${IP4[c]}"
	start_stream a b "${IP4[b]}"
	on a ethtool -G ib0 tx 128 rx 1024
	on a ethtool -L ib0 combined 1
	on a ethtool -C ib0 adaptive-rx off rx-usecs 24 rx-frames 48
	on a ethtool -L ib0 combined 3
	ip_on a link set ib0 mtu 1280
	finish_stream
	expect "$(on a ethtool -g ib0 | xargs)" =~ 'Current.* RX: 1024 .* TX: 128 '
	expect "$(on a ethtool -c ib0 | xargs)" =~ 'RX: off .* rx-usecs: 24 rx-frames: 48 '
	expect "$(counter a 'faults|conn_stalled')" -eq 0
	# The link's own MTU does not shrink what it receives.
	wait_for pings_at_mtu c "${IP4[a]}" 2044
}

# The lane shares its transmit queue with the vendor, which stops and wakes it.
test_16_flows_with_stock_beside_bulk_on_a_lane()
{
	start_subnet auto auto stock-datagram
	on a ethtool -G ib0 tx 64
	adapter a rate_mbps=100
	start_stream a b "${IP4[b]}"
	wait_for counter_above a tx_lane_packets 16
	spawn on a iperf3 -s -1
	wait_for listening a tcp 5201
	on c timeout "$IPOR_TEST_DEADLINE" iperf3 -c "${IP4[a]}" -P 16 -n 4M --bidir
	finish_stream
	expect "$(counter a 'faults|conn_stalled|tx_drop_send_error|tx_queue_dropped')" -eq 0
}

test_xdp_is_generic()
{
	start_subnet auto auto
	xdp_is_generic
	send_bulk_until b a counter_above a conn_refused 0
}

# Stock's address on this datapath is like a drop-in link's, so only asking tells them apart.
test_bulk_to_stock_follows_xps()
{
	local queue

	start_subnet auto stock-datagram
	send_bulk_until a b counter_above a conn_rejected_by_peer 0
	expect "$(counter a conn_requests)" -eq 1

	for queue in 0 1 3; do
		on a tee /sys/class/net/ib0/queues/tx-$queue/xps_cpus <<<0 >/dev/null
	done
	on a tee /sys/class/net/ib0/queues/tx-2/xps_cpus <<<f >/dev/null
	on a sysctl -q net.ipv4.tcp_min_tso_segs=16
	for _ in 1 2 3 4 5; do
		queue=$(counter a tx_queue_2_bytes)
		transfer a b "${IP4[b]}" 256K
		counter_above a tx_queue_2_bytes $((queue + 256 * 1024))
	done
}

# Another partition could take the P_Key's place in the port's table.
test_queues_close_when_the_pkey_goes()
{
	local closed

	add_fabric
	set_partitions 'Default=0x7fff,ipoib:ALL=full' 'one=0x1,ipoib:ALL=full'
	start_sm
	add_node a auto pkey 0x8001
	add_node b auto pkey 0x8001
	talk a b
	closed=$(commands_run a DESTROY_RQ)
	set_partitions 'Default=0x7fff,ipoib:ALL=full' "one=0x1,ipoib:$(port_guid b)=full"
	wait_for in_state a no-pkey
	expect "$(commands_run a DESTROY_RQ)" -gt "$closed"

	set_partitions 'Default=0x7fff,ipoib:ALL=full' {two=0x2,one=0x1}',ipoib:ALL=full'
	talk_afresh a b
}

# Any other restart leaves the queues open, which would not cure this one.
test_stalled_queue_is_reopened()
{
	[[ $(uname -r) != @(5.*|6.[1-7].*) ]] || skip "this kernel's watchdog warns"
	start_subnet auto stock-datagram
	one_queue a
	adapter a stall=1
	flood a "${IP4[b]}"
	wait_for counter_above a faults 0
	stop $!
	talk a b
	expect "$(counter a faults) $(datapath ib0 a)" = '1 vendor offered'
}

test_another_qkey_takes_verbs()
{
	without_enhanced_ipoib b
	add_fabric
	set_partitions 'Default=0x7fff,ipoib,Q_Key=0x1234:ALL=full'
	start_sm
	add_nodes auto stock-datagram
	wait_for_hosts
	expect "$(datapath ib0 a)" = 'verbs qkey'
	talk a b
	on a ethtool -G ib0 rx 100
	expect "$(on a ethtool -g ib0 | xargs)" =~ 'Current.* RX: 100 '
}

test_only_an_announcement_checks_the_path()
{
	local queries

	start_subnet datagram stock-datagram
	keep_quiet a b
	# What tc takes for itself, as for an ifb, never reaches a later hook.
	on a tc qdisc add dev ib0 clsact
	on a tc filter add dev ib0 ingress protocol arp matchall action drop
	queries=$(counter a path_queries)
	unreachable b 192.0.2.99
	pings a "${IP4[b]}"
	expect "$(counter a path_queries)" -eq "$queries"

	on b python3 -IS - "$(link_attr b broadcast)" "$(link_attr b address)" "${IP4[b]}" <<-EOF
		import socket, sys
		everyone, own = (bytes.fromhex(text.replace(":", "")) for text in sys.argv[1:3])
		ip = socket.inet_aton(sys.argv[3])
		headers = bytes.fromhex("0806 0000 0020 0800 14 04 0001")
		end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
		end.sendto(everyone + headers + own + ip + everyone + ip, ("ib0", 0x806))
	EOF
	wait_for eval "pings a ${IP4[b]} && counter_above a path_queries $queries"
}

test_silent_peer_gets_a_new_lid()
{
	local joins

	start_subnet datagram stock-datagram
	keep_quiet a b
	joins=$(counter a joins)
	SM_OPTIONS='no_clients_rereg TRUE' renumber b 0x40
	wait_for has_carrier b
	unreachable a "${IP4[b]}"

	on a sysctl -q net.ipv4.neigh.ib0.ucast_solicit=100
	ip_on a neighbour replace "${IP4[b]}" dev ib0 lladdr "$(link_attr b address)" nud probe
	wait_for pings a "${IP4[b]}"
	expect "$(counter a joins)" -eq "$joins"
}

# start_children [FLAG]: hosts a and b are children of ib0 and ib1, in a partition with
# the larger MTU. FLAG is for their parents' partition.
start_children()
{
	add_fabric
	set_partitions "Default=0x7fff,ipoib${1:+,$1}:ALL=full" 'one=0x1,ipoib,mtu=5:ALL=full'
	start_sm
	load_dropin vendor_datapath=1
	write /sys/class/net/ib0/create_child 0x8001
	adopt a ib0.8001
	add_host b
	ip link add child netns ipor-b link ib1 type ipoib pkey 1 mode datagram
	ip_on b link set child name ib0
	link_up b
	wait_for_hosts
}

test_children_outlast_their_parents_being_up()
{
	start_children
	expect "$(datapath ib0 a), $(datapath ib0 b)" = 'vendor offered, vendor offered'
	wait_for pings_at_mtu b "${IP4[a]}" 4092

	ip address add 198.51.100.1/24 dev ib0
	ip link set ib0 up
	adopt c ib2
	ip_on c address add 198.51.100.3/24 dev ib0
	wait_for pings c 198.51.100.1
	wait_for pings_at_mtu b "${IP4[a]}" 4092

	# The parent's queues stay open, but its link hears nothing.
	ip link set ib0 down
	tc qdisc add dev ib0 clsact
	tc filter add dev ib0 ingress matchall action pass
	link_up a
	wait_for pings b "${IP4[a]}"
	ip_on c neighbour replace 198.51.100.1 dev ib0 lladdr "$(</sys/class/net/ib0/address)"
	on c bash -c 'echo >/dev/udp/198.51.100.1/9'
	exchange a b 256K
	expect "$(nstat -asz UdpNoPorts)" =~ 'UdpNoPorts +0 '
	expect "$(tc -s filter show dev ib0 ingress)" =~ 'Sent 0 bytes'
	ip link set ib0 up
	wait_for pings c 198.51.100.1
}

test_children_follow_their_parent_to_verbs()
{
	start_children Q_Key=0x1234
	ip link set ib0 up
	wait_for prints 'verbs qkey' datapath ib0 a
	wait_for prints 1 cat /sys/class/net/ib0/carrier
	talk a b
	exchange a b 256K
}

test_child_with_fewer_queues_than_its_parent_takes_verbs()
{
	add_fabric hcas=1
	load_dropin vendor_datapath=1
	ip link add child numtxqueues 1 numrxqueues 1 link ib0 type ipoib
	expect "$(datapath child)" = 'verbs queues'
}

# mlx5 would count the child's packets past the end of an array.
test_child_that_loses_a_queue_to_mlx5_takes_verbs()
{
	adapter a port_timestamps=1
	add_fabric hcas=1
	load_dropin vendor_datapath=1
	expect "$(ethtool -l ib0 | xargs)" =~ 'Current.* Combined: 3'
	refuses 'exceeds maximum' ethtool -L ib0 combined 4
	ip link add usual link ib0 type ipoib
	expect "$(datapath usual)" = 'vendor offered'
	ip link add three numtxqueues 3 numrxqueues 3 link ib0 type ipoib
	expect "$(datapath three)" = 'verbs queues'
	ip link add one numtxqueues 1 numrxqueues 1 link ib0 type ipoib
	expect "$(datapath one)" = 'verbs queues'
}

test_fatal_error_and_removal_with_children()
{
	start_children
	flood a "${IP4[b]}"
	flood b "${IP4[a]}"
	wait_for counter_above a rx_ud_packets 100
	adapter a fatal=1
	wait_for not ip_on a link show ib0
	set_plugged b 0
	not ip_on b link show ib0

	# mlx5 adds the device again, and its first link gets the datapath.
	wait_for prints 'vendor offered' datapath ib0
}

run_tests "$@"
