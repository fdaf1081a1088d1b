/* SPDX-License-Identifier: GPL-2.0 */
/* The records that a link exchanges with ipor-sa. */
#ifndef _IPOR_FABRIC_SA_RECORD_H
#define _IPOR_FABRIC_SA_RECORD_H

#include <rdma/ib_sa.h>

#define IPOR_MCMEMBER_VALUE	GENMASK(5, 0)	/* below a selector */

/* An MCMemberRecord on the wire. ib_sa exports no way to pack one. */
struct ipor_mcmember {
	union ib_gid	mgid;
	union ib_gid	port_gid;
	__be32		qkey;
	__be16		mlid;
	u8		mtu;
	u8		traffic_class;
	__be16		pkey;
	u8		rate;
	u8		lifetime;
	__be32		sl_flow_hop;
	u8		scope_state;
} __packed;

void ipor_sa_write_member(const struct ib_sa_mcmember_rec *record,
			  struct ipor_mcmember *wire);
int ipor_sa_check_reply(const struct ib_sa_mad *reply, u16 attribute);
int ipor_sa_read_member(const struct ib_sa_mad *reply,
			struct ib_sa_mcmember_rec *record);
unsigned int ipor_sa_read_lease(const struct ib_sa_mad *reply);
int ipor_sa_read_path(const struct ib_sa_mad *reply, struct sa_path_rec *path);

#endif /* _IPOR_FABRIC_SA_RECORD_H */
