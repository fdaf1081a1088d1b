/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The generic netlink family that lists links, groups and peers. */
#ifndef _UAPI_IPOR_GENL_H
#define _UAPI_IPOR_GENL_H

#define IPOR_GENL_NAME		"ipor"
#define IPOR_GENL_VERSION	1
#define IPOR_GENL_MCGRP_MONITOR	"monitor"

/* Each GET is a dump. Those of groups and peers need IPOR_A_IFINDEX. */
enum {
	IPOR_CMD_UNSPEC,
	IPOR_CMD_LINK_GET,
	IPOR_CMD_GROUP_GET,
	IPOR_CMD_PEER_GET,
	IPOR_CMD_LINK_CHANGE_NTF,	/* a link's state has changed */
};

enum {
	IPOR_A_UNSPEC,

	IPOR_A_IFINDEX,		/* u32 */
	IPOR_A_IFNAME,		/* string */
	IPOR_A_LINK_INFO,	/* nest of IFLA_IPOR_*, for either kind */

	/* Groups and peers */
	IPOR_A_GID,		/* struct in6_addr */
	IPOR_A_LID,		/* u32, on InfiniBand and Omni-Path */
	IPOR_A_RESOLVED,	/* flag: it is joined, or has a path */
	IPOR_A_ERROR,		/* u8, enum ipor_error: the last, if any */
	IPOR_A_ERROR_AGE,	/* u32, in seconds */

	/* Groups */
	IPOR_A_SEND_ONLY,	/* flag */

	/* Peers. Those after the first come only with a path. */
	IPOR_A_QPN,		/* u32 */
	IPOR_A_PATH_MTU,	/* u32, the path record's */
	IPOR_A_TRANSPORT,	/* u8, enum ipor_transport */
	IPOR_A_CONNECTIONS,	/* u32, outbound and open */
	IPOR_A_MTU,		/* u32, the transport's largest IP packet */

	/* Links: the last verb that failed, if any, with IPOR_A_ERROR_AGE */
	IPOR_A_VERB,		/* string */
	IPOR_A_VERB_ERRNO,	/* u32 */

	/* Groups and peers that are resolved */
	IPOR_A_SL,		/* u8 */
	IPOR_A_RATE,		/* u32, in Mbit/s, if the record has one */

	/* Peers. The last three come only with a path. */
	IPOR_A_PAD,		/* pad */
	IPOR_A_FIRST_IP,	/* struct in6_addr, if known; IPv4 is mapped */
	IPOR_A_IDLE,		/* u32, seconds since a packet was sent to it */
	IPOR_A_TX_BYTES,	/* u64, without link headers */
	IPOR_A_TX_CONNECTION_BYTES,	/* u64, the part not sent by UD */
	IPOR_A_NO_LANE,		/* u8, enum ipor_no_lane, unless it has one */
	__IPOR_A_MAX
};

#define IPOR_A_MAX	(__IPOR_A_MAX - 1)

enum ipor_transport {
	IPOR_UD,
	IPOR_RC,	/* RFC 4755 */
	IPOR_LANE,
	IPOR_TRANSPORTS
};

#define IPOR_TRANSPORT_NAMES { "ud", "rc", "lane" }

enum ipor_error {
	IPOR_ERROR_NONE,
	IPOR_ERROR_REFUSED,		/* the join or the path query */
	IPOR_ERROR_NO_ANSWER,		/* to the same */
	IPOR_ERROR_MTU_TOO_LARGE,
	IPOR_ERROR_NO_RESOURCES,
	IPOR_ERROR_CONN_FAILED,
	IPOR_ERROR_CONN_BUSY,
	IPOR_ERROR_LANES_REFUSED,
	IPOR_ERROR_LANES_UNKNOWN,
	IPOR_ERROR_LANES_VERSION,
};

#define IPOR_ERROR_NAMES {						\
	[IPOR_ERROR_NONE]		= "none",			\
	[IPOR_ERROR_REFUSED]		= "refused",			\
	[IPOR_ERROR_NO_ANSWER]		= "no-answer",			\
	[IPOR_ERROR_MTU_TOO_LARGE]	= "mtu-too-large",		\
	[IPOR_ERROR_NO_RESOURCES]	= "no-resources",		\
	[IPOR_ERROR_CONN_FAILED]	= "conn-failed",		\
	[IPOR_ERROR_CONN_BUSY]		= "conn-busy",			\
	[IPOR_ERROR_LANES_REFUSED]	= "lanes-refused",		\
	[IPOR_ERROR_LANES_UNKNOWN]	= "lanes-unknown",		\
	[IPOR_ERROR_LANES_VERSION]	= "lanes-version",		\
}

/* Why bulk to a peer takes no lane */
enum ipor_no_lane {
	IPOR_NO_LANE_NONE,
	IPOR_NO_LANE_DEVICE,		/* the port has no CM */
	IPOR_NO_LANE_MODE,		/* the link is in datagram mode */
	IPOR_NO_LANE_DATAPATH,		/* hfi1's, in auto mode */
	IPOR_NO_LANE_PEER_ADDRESS,	/* its address offers no connections */
	IPOR_NO_LANE_PEER_REFUSED,
	IPOR_NO_LANE_PEER_NOT_IPOR,
	IPOR_NO_LANE_PEER_VERSION,
	IPOR_NO_LANE_BUSY,
	IPOR_NO_LANE_FAILED,
	IPOR_NO_LANE_CONNECTING,
	IPOR_NO_LANE_NO_BULK,
	IPOR_NO_LANE_LONG_PATH,		/* flows have left its open lanes */
	IPOR_NO_LANE_STUCK,		/* the same */
};

#define IPOR_NO_LANE_NAMES {						\
	[IPOR_NO_LANE_NONE]		= "none",			\
	[IPOR_NO_LANE_DEVICE]		= "device",			\
	[IPOR_NO_LANE_MODE]		= "mode",			\
	[IPOR_NO_LANE_DATAPATH]		= "datapath",			\
	[IPOR_NO_LANE_PEER_ADDRESS]	= "peer-address",		\
	[IPOR_NO_LANE_PEER_REFUSED]	= "peer-refused",		\
	[IPOR_NO_LANE_PEER_NOT_IPOR]	= "peer-not-ipor",		\
	[IPOR_NO_LANE_PEER_VERSION]	= "peer-version",		\
	[IPOR_NO_LANE_BUSY]		= "busy",			\
	[IPOR_NO_LANE_FAILED]		= "failed",			\
	[IPOR_NO_LANE_CONNECTING]	= "connecting",			\
	[IPOR_NO_LANE_NO_BULK]		= "no-bulk",			\
	[IPOR_NO_LANE_LONG_PATH]	= "long-path",			\
	[IPOR_NO_LANE_STUCK]		= "stuck",			\
}

#endif /* _UAPI_IPOR_GENL_H */
