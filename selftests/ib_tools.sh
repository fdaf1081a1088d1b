#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Programs that look at a link's packets, and the kernel's NFS over one.

# shellcheck source=selftests/lib/nfs.sh
source "$(dirname "$0")/lib/nfs.sh"

# Pings take lanes between a and b, and UD to c. receivers.sh has the default mode's bulk.
start_both_transports()
{
	start_subnet connected connected datagram
	one_queue a
	one_queue b
	open_by_ping a b lane
	open_by_ping b a lane
}

test_tcpdump()
{
	local host

	start_both_transports
	spawn on a tcpdump -Z root -lni ib0 --immediate-mode 'arp or icmp or icmp6' &>"$TMP/dump"
	wait_for grep -q 'listening on' "$TMP/dump"
	for host in b c; do
		talk_afresh a "$host"
		wait_for grep "Request who-has ${IP4[$host]} tell ${IP4[a]}" "$TMP/dump"
		wait_for grep "${IP4[a]} > ${IP4[$host]}: ICMP echo request" "$TMP/dump"
		wait_for grep "${IP4[$host]} > ${IP4[a]}: ICMP echo reply" "$TMP/dump"
		wait_for grep "${IP6[$host]} > ${IP6[a]}: ICMP6, echo reply" "$TMP/dump"
	done
}

# only_ipv4_is_blocked: between a and each of its peers
only_ipv4_is_blocked()
{
	local host

	for host in b c; do
		wait_for pings a "${IP6[$host]}"
		not pings a "${IP4[$host]}" -W 0.3
	done
}

test_tc()
{
	local hook

	start_both_transports
	for hook in ingress egress; do
		on a tc -batch - <<-EOF
			qdisc add dev ib0 clsact
			filter add dev ib0 $hook protocol ip u32 match ip protocol 1 0xff action drop
		EOF
		only_ipv4_is_blocked
		wait_for tc_dropped 2 "$hook"
		on a tc qdisc del dev ib0 clsact
	done

	on a tc qdisc replace dev ib0 root fq_codel
	transfer a b "${IP4[b]}" 1M
	expect "$(on a tc -s -j qdisc show dev ib0 | jq '.[0].bytes')" -gt $((1 << 20))
}

# tc_dropped PACKETS HOOK
tc_dropped()
{
	[[ $(on a tc -s filter show dev ib0 "$2") == *"(dropped $1,"* ]]
}

test_nftables()
{
	local family
	local -A hook=([inet]=input [netdev]='ingress device ib0')

	unpack nftables
	start_both_transports
	for family in inet netdev; do
		on a nft -f - <<-EOF
			table $family test {
				chain test {
					type filter hook ${hook[$family]} priority 0
					iifname ib0 icmp type echo-reply counter drop
				}
			}
		EOF
		only_ipv4_is_blocked
		wait_for nft_dropped 2
		on a nft flush ruleset
	done
	talk a b
}

nft_dropped()
{
	[[ $(on a nft list ruleset) == *"counter packets $1 "* ]]
}

abandon_mount()
{
	! mountpoint -q "$TMP/mount" || umount -f "$TMP/mount"
}

# copies_over_nfs OPTIONS [ADDRESS]: a file is intact on the server, and when read back.
copies_over_nfs()
{
	local options=vers=3,nolock,mountport=20048,mountproto=tcp,$1

	random_file sent 1M
	wait_for nsenter --net=/run/netns/ipor-a mount.nfs "${2:-${IP4[b]}}:$TMP/export" \
		"$TMP/mount" -o "$options,retry=0"
	defer abandon_mount
	cp "$TMP/sent" "$TMP/mount/file"
	cmp "$TMP/sent" "$TMP/export/file"
	dd if="$TMP/mount/file" iflag=direct bs=1M status=none | cmp - "$TMP/sent"
	rm "$TMP/mount/file"
	umount "$TMP/mount"
}

test_nfs()
{
	local before

	start_nfs_server
	open_only_lane a b
	before=$(counter a tx_lane_packets)
	copies_over_nfs proto=tcp,port=2049
	counter_above a tx_lane_packets $((before + 16))
}

# rdma_cm must find the port that has an IP address, at both ends.
test_nfs_over_rdma()
{
	local before

	start_nfs_server
	not test -d /sys/module/ib_ipoib
	before=$(counter a tx_queue_._bytes)
	copies_over_nfs proto=rdma,port=20049
	expect "$(counter a tx_queue_._bytes)" -lt $((before + 100000))
}

test_nfs_over_rdma_to_a_service_address()
{
	start_nfs_server
	ip_on b address add 192.0.2.50/32 dev lo
	copies_over_nfs proto=rdma,port=20049 192.0.2.50
}

# Host c's link comes first on b's port, and must leave b's requests alone.
test_nfs_over_rdma_on_a_shared_port()
{
	start_nfs_server
	DEVICE[c]=${DEVICE[b]}
	add_node c auto
	ip_on b link del ib0
	start_link b
	ip_on a neighbour flush all
	copies_over_nfs proto=rdma,port=20049
}

run_tests "$@"
