# SPDX-License-Identifier: GPL-2.0

name: ipor
protocol: genetlink-c
uapi-header: ipor_genl.h

doc: |
  Lists the IPoR links of a network namespace, with their groups and peers, and
  reports changes of their state. None of it needs a privilege.

definitions:
  -
    name: mode
    type: enum
    name-prefix: ipor-mode-
    entries: [datagram, connected, auto]
  -
    name: state
    type: enum
    name-prefix: ipor-state-
    doc: Every state but the last is a reason for having no carrier.
    entries: [down, port-down, no-sm, no-pkey, no-address, joining, sa-silent,
              join-refused, mtu-too-large, no-resources, running]
  -
    name: datapath
    type: enum
    name-prefix: ipor-datapath-
    entries: [auto, verbs, vendor]
  -
    name: datapath-reason
    type: enum
    name-prefix: ipor-reason-
    doc: Every reason but the first is one for using verbs.
    entries: [offered, not-offered, option, taken, queues, failed, qkey]
  -
    name: refusal
    type: enum
    name-prefix: ipor-join-refusal-
    entries: [unknown, no-group, mtu, rate]
  -
    name: membership
    type: enum
    name-prefix: ipor-membership-
    entries: [full, limited]
  -
    name: footprint
    type: enum
    name-prefix: ipor-footprint-
    entries: [normal, small]
  -
    name: transport
    type: enum
    name-prefix: ipor-
    entries: [ud, rc, lane]
  -
    name: error
    type: enum
    name-prefix: ipor-error-
    entries: [none, refused, no-answer, mtu-too-large, no-resources,
              conn-failed, conn-busy, lanes-refused, lanes-unknown,
              lanes-version]
  -
    name: no-lane
    type: enum
    name-prefix: ipor-no-lane-
    doc: Why bulk to a peer takes no lane. The manual page ipor(8) explains each.
    entries: [none, device, mode, datapath, peer-address, peer-refused,
              peer-not-ipor, peer-version, busy, failed, connecting, no-bulk,
              long-path, stuck]

attribute-sets:
  -
    name: link-info
    name-prefix: ifla-ipor-
    doc: These are also the IFLA_INFO_DATA of the rtnetlink kind "ipor".
    attributes:
      - {name: port, type: u32}
      - {name: pkey, type: u16, display-hint: hex, doc: With the top bit set.}
      - {name: mode, type: u8, enum: mode}
      - name: local
        type: binary
        display-hint: ipv6
        doc: The GID that the user chose on RoCE. IPv4 is mapped into IPv6.
      - name: sa
        type: binary
        display-hint: ipv6
        doc: The address of ipor-sa.
      - {name: device, type: string, doc: The RDMA device.}
      - {name: state, type: u8, enum: state}
      - name: sa-status
        type: u16
        doc: The MAD status of a refused join, if that is known.
      - name: mcast-mtu
        type: u32
        doc: The largest IP packet that UD sends, while the link runs.
      - name: datapath
        type: u8
        enum: datapath
        doc: What carries UD. Only a request to create a link says auto.
      - {name: datapath-reason, type: u8, enum: datapath-reason}
      - name: refusal
        type: u8
        enum: refusal
        doc: Why the broadcast join was refused, if that is known.
      - name: membership
        type: u8
        enum: membership
        doc: The port's in the partition. It comes only if that is limited.
      - name: footprint
        type: u8
        enum: footprint
        doc: How much memory the queues may take. It comes only if that is small.
      - {name: tclass, type: u8, doc: "RoCE's IP traffic class, unless it is 0."}
      - {name: sl, type: u8, doc: "RoCE's Ethernet priority, unless it is 0."}
  -
    name: main
    name-prefix: ipor-a-
    attributes:
      - {name: ifindex, type: u32}
      - {name: ifname, type: string}
      - {name: link-info, type: nest, nested-attributes: link-info}
      - {name: gid, type: binary, display-hint: ipv6}
      - {name: lid, type: u32, doc: Not on RoCE.}
      - {name: resolved, type: flag, doc: 'It is joined, or has a path.'}
      - {name: error, type: u8, enum: error, doc: 'The last, if any.'}
      - name: error-age
        type: u32
        doc: Seconds since that error or, for a link, since the verb failed.
      - {name: send-only, type: flag}
      - {name: qpn, type: u32}
      - {name: path-mtu, type: u32, doc: From the path record.}
      - {name: transport, type: u8, enum: transport}
      - {name: connections, type: u32, doc: Outbound and open.}
      - {name: mtu, type: u32, doc: The transport's largest IP packet.}
      - name: verb
        type: string
        doc: The last call into the RDMA core that failed, if any has.
      - {name: verb-errno, type: u32}
      - {name: sl, type: u8, doc: The service level of a group or a path.}
      - {name: rate, type: u32, doc: Its rate in Mbit/s.}
      - {name: pad, type: pad}
      - name: first-ip
        type: binary
        display-hint: ipv6
        doc: |
          The IP address under which the peer was first sent a packet, if that
          is known. IPv4 is mapped into IPv6. The kernel's neighbour table has
          the peer's present addresses.
      - {name: idle, type: u32, doc: Seconds since a packet was sent to the peer.}
      - name: tx-bytes
        type: u64
        doc: |
          The bytes sent to the peer, without link headers. The IP and TCP
          headers of a GSO packet count once.
      - name: tx-connection-bytes
        type: u64
        doc: The part of tx-bytes that went by lanes or by RFC 4755.
      - name: no-lane
        type: u8
        enum: no-lane
        doc: It comes only if the peer has no lane that bulk can take.

operations:
  list:
    -
      name: link-get
      doc: List the links, of kind "ipor" and of drop-in mode alike.
      attribute-set: main
      dump:
        reply:
          attributes: [ifindex, ifname, link-info, verb, verb-errno, error-age]
    -
      name: group-get
      doc: List a link's multicast groups.
      attribute-set: main
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: [gid, lid, resolved, sl, rate, send-only, error, error-age]
    -
      name: peer-get
      doc: List a link's peers. Those from sl on come only with a path.
      attribute-set: main
      dump:
        request:
          attributes: [ifindex]
        reply:
          attributes: [gid, qpn, lid, resolved, error, error-age, first-ip,
                       idle, sl, rate, path-mtu, transport, connections, mtu,
                       tx-bytes, tx-connection-bytes, no-lane]
    -
      name: link-change-ntf
      doc: A link's state has changed.
      notify: link-get
      mcgrp: monitor

mcast-groups:
  list:
    - name: monitor
