/* SPDX-License-Identifier: GPL-2.0 */
/* The formats that the adapter shares with its driver, and access to them. */
#ifndef CONNECTX_LAYOUTS_H
#define CONNECTX_LAYOUTS_H

#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "qemu/bswap.h"

#include <infiniband/mlx5dv.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;

#define DECLARE_FLEX_ARRAY(type, name) type name[0]
#include "mlx5_ifc.h"

/* mlx5_ifc.h spends an array element on each bit, so offsetof() counts bits. */
#define BIT_OFFSET(t, f)	offsetof(struct mlx5_ifc_##t##_bits, f)
#define BIT_WIDTH(t, f)		sizeof(((struct mlx5_ifc_##t##_bits *)0)->f)
#define BYTES(t)		(sizeof(struct mlx5_ifc_##t##_bits) / 8)
#define FIELD_OF(t, f)		((struct field){ BIT_OFFSET(t, f), BIT_WIDTH(t, f) })

#define AT(t, p, f)		((u8 *)(p) + BIT_OFFSET(t, f) / 8)
#define GET(t, p, f)		field_get(p, FIELD_OF(t, f))
#define SET(t, p, f, value)	field_set(p, FIELD_OF(t, f), value)
#define COPY(t, to, from, f)	field_copy(to, from, FIELD_OF(t, f))

/* A field is 64 bits wide, or lies within one big-endian 32-bit word. */
struct field {
	size_t offset;
	size_t width;
};

static inline u64 field_get(const u8 *p, struct field f)
{
	p += f.offset / 32 * 4;
	if (f.width == 64)
		return ldq_be_p(p);
	return extract32(ldl_be_p(p), 32 - f.offset % 32 - f.width, f.width);
}

static inline void field_set(u8 *p, struct field f, u64 value)
{
	p += f.offset / 32 * 4;
	if (f.width == 64)
		stq_be_p(p, value);
	else
		stl_be_p(p, deposit32(ldl_be_p(p), 32 - f.offset % 32 - f.width,
				      f.width, value));
}

static inline void field_copy(u8 *to, const u8 *from, struct field f)
{
	field_set(to, f, field_get(from, f));
}

/* Numbers of QPs and other objects, PSNs and ring counters have 24 bits. */
#define MASK_24			0xffffff

enum command_status {
	STATUS_OK,
	STATUS_BAD_OPCODE	= 0x02,
	STATUS_BAD_PARAMETER	= 0x03,
	STATUS_BAD_RESOURCE	= 0x05,
	STATUS_OVER_LIMIT	= 0x08,
	STATUS_BAD_STATE	= 0x09,
	STATUS_BAD_QP_STATE	= 0x10,
	STATUS_BAD_INPUT_LENGTH	= 0x50,
};

enum event_type {
	EVENT_COMPLETION,
	EVENT_ESTABLISHED	= 0x02,
	EVENT_CQ_ERROR		= 0x04,
	EVENT_PORT		= 0x09,
	EVENT_COMMAND		= 0x0a,
	EVENT_LAST_WQE		= 0x13,
};

enum port_event {
	PORT_EVENT_DOWN		= 1,
	PORT_EVENT_ACTIVE	= 4,
	PORT_EVENT_INITIALIZED,
	PORT_EVENT_LID,
	PORT_EVENT_PKEY,
	PORT_EVENT_GUID,
	PORT_EVENT_REREGISTER,
};

struct eqe {
	u8 reserved0;
	u8 type;
	u8 reserved1;
	u8 subtype;
	u8 reserved2[28];
	union {
		__be32 command_slots;
		struct {
			__be32 reserved[6];
			__be32 number;
		} queue;
		struct {
			__be32 number;
			u8 reserved[7];
			u8 syndrome;
		} cq_error;
		struct {
			u8 reserved[8];
			u8 number;
		} port;
	};
	u8 reserved3[3];
	u8 owner;
};

/* A queue with this index gets CQEs of version 0, which name a receive's SRQ instead. */
#define NO_USER_INDEX	0xffffff

/* mlx5dv.h hides the fields that only the kernel's netdev reads. */
struct cqe {
	u8 reserved0[12];
	__be32 rss_hash;
	u8 rss_hash_type;
	u8 lid_path_bits;
	u8 reserved1[2];
	__be16 checksum;
	__be16 slid;
	__be32 grh_sl_sqpn;
	u8 checksums_ok;
	u8 reserved2[3];
	__be32 user_index_or_srqn;
	__be32 immediate_or_pkey;
	u8 reserved3[4];
	__be32 byte_count;
	union {
		__be64 timestamp;
		struct {
			u8 reserved[7];
			u8 syndrome;
		} error;
	};
	__be32 opcode_qpn;
	__be16 wqe_counter;
	u8 signature;
	u8 opcode_owner;
};

#define QUEUE_ENTRY_SIZE	64
static_assert(sizeof(struct eqe) == QUEUE_ENTRY_SIZE, "EQE");
static_assert(sizeof(struct cqe) == QUEUE_ENTRY_SIZE, "CQE");

#endif
