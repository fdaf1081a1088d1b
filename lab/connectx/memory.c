// SPDX-License-Identifier: GPL-2.0
/* The ways into the guest's memory: rings, doorbell records and memory keys. */
#include "hca.h"

#define ADAPTER_PAGE_SHIFT	12
#define MAX_PAGE_SHIFT		40
#define PAGE_OFFSET_BITS	6
#define MTT_PERMISSIONS		7

struct mkey {
	struct object object;
	const u8 *context, *pages;
};

static bool command_holds(const struct object *object, const u8 *pages, u64 count)
{
	size_t offset = pages - object->command;

	return offset <= object->command_len &&
	       count <= (object->command_len - offset) / sizeof(u64);
}

/* The caller has set the ring's size, its stride and its offset within the buffer. */
bool ring_init(struct ring *ring, struct object *owner, const u8 *pages, unsigned int log_page_size,
	       unsigned int page_offset, unsigned int log_max_size)
{
	u64 end;

	if (ring->log_size > log_max_size)
		return refuse(owner->hca, false, "a ring of 2^%u entries is too large",
			      ring->log_size);
	ring->pages = pages;
	ring->page_shift = ADAPTER_PAGE_SHIFT + log_page_size;
	ring->offset += (u64)page_offset << (ring->page_shift - PAGE_OFFSET_BITS);
	end = ring->offset + BIT_ULL(ring->log_size + ring->log_stride);
	if (!command_holds(owner, pages, DIV_ROUND_UP(end, BIT_ULL(ring->page_shift))))
		return refuse(owner->hca, false, "a ring has too few pages");
	return true;
}

static u64 page_address(const u8 *pages, unsigned int shift, u64 offset)
{
	return (ldq_be_p(pages + (offset >> shift) * sizeof(u64)) & ~MTT_PERMISSIONS) +
	       offset % BIT_ULL(shift);
}

u64 ring_address(const struct ring *ring, u32 index)
{
	return page_address(ring->pages, ring->page_shift,
			    ring->offset + (index % BIT_ULL(ring->log_size) << ring->log_stride));
}

/* Writes an EQE or a CQE, whose last byte holds the bit that hands it to the driver. */
void ring_publish(struct hca *hca, const struct ring *ring, u32 index, void *entry)
{
	u64 address = ring_address(ring, index) + BIT(ring->log_stride) - QUEUE_ENTRY_SIZE;
	u8 *owner = entry + QUEUE_ENTRY_SIZE - 1;

	*owner |= index >> ring->log_size & 1;
	dma_put(hca, address, entry, QUEUE_ENTRY_SIZE - 1);
	/* The driver may be polling on another thread. */
	smp_wmb();
	dma_put(hca, address + QUEUE_ENTRY_SIZE - 1, owner, 1);
}

u32 doorbell_record(struct hca *hca, u64 address)
{
	uint32_t value = 0;

	/* The driver may be writing it on another thread, so it takes one load. */
	if (ldl_be_pci_dma(&hca->pci, address, &value, MEMTXATTRS_UNSPECIFIED) != MEMTX_OK)
		complain(hca, "cannot read the doorbell record at %#" PRIx64, address);
	/* What the record announces is read after it. */
	smp_rmb();
	return value;
}

static bool is_physical(const struct mkey *mkey)
{
	return GET(mkc, mkey->context, access_mode_1_0) == MLX5_MKC_ACCESS_MODE_PA;
}

static enum command_status mkey_init(struct object *object)
{
	struct mkey *mkey = container_of(object, struct mkey, object);
	const u8 *mkc = AT(create_mkey_in, object->command, memory_key_mkey_entry);
	unsigned int shift = GET(mkc, mkc, log_page_size);
	u64 span;

	mkey->context = mkc;
	mkey->pages = AT(create_mkey_in, object->command, klm_pas_mtt);
	if (!object_hold(object, PD, GET(mkc, mkc, pd)))
		return STATUS_BAD_RESOURCE;
	if (is_physical(mkey) || GET(mkc, mkc, free))
		return STATUS_OK;

	if (GET(mkc, mkc, access_mode_1_0) != MLX5_MKC_ACCESS_MODE_MTT || shift > MAX_PAGE_SHIFT ||
	    GET(mkc, mkc, len) > INT64_MAX)
		return refuse(object->hca, STATUS_BAD_PARAMETER, "no such kind of memory key");
	span = GET(mkc, mkc, start_addr) % BIT_ULL(shift) + GET(mkc, mkc, len);
	if (!command_holds(object, mkey->pages, DIV_ROUND_UP(span, BIT_ULL(shift))))
		return refuse(object->hca, STATUS_BAD_INPUT_LENGTH, "a memory key lacks pages");
	return STATUS_OK;
}

const struct object_ops mkey_ops = { .size = sizeof(struct mkey), .init = mkey_init };

static bool dma(struct hca *hca, u64 address, void *buffer, size_t len, DMADirection direction)
{
	if (direction == DMA_DIRECTION_FROM_DEVICE)
		return dma_put(hca, address, buffer, len);
	return dma_get(hca, address, buffer, len);
}

static bool mkey_copy(struct hca *hca, u32 pd, u32 key, u64 address, u8 *buffer, size_t len,
		      DMADirection direction)
{
	struct mkey *mkey = object_find(hca, MKEY, key >> 8);
	const u8 *mkc = mkey ? mkey->context : NULL;
	u64 offset, size;
	unsigned int shift;

	if (!mkc || GET(mkc, mkc, mkey_7_0) != (u8)key || GET(mkc, mkc, pd) != pd ||
	    GET(mkc, mkc, free) || (direction == DMA_DIRECTION_FROM_DEVICE && !GET(mkc, mkc, lw)))
		return refuse(hca, false, "key %#x does not allow the access", key);
	if (is_physical(mkey))
		return dma(hca, address, buffer, len, direction);

	offset = address - GET(mkc, mkc, start_addr);
	size = GET(mkc, mkc, len);
	if (offset > size || len > size - offset)
		return refuse(hca, false, "key %#x does not cover %#" PRIx64, key, address);
	shift = GET(mkc, mkc, log_page_size);
	offset += GET(mkc, mkc, start_addr) % BIT_ULL(shift);
	while (len) {
		size_t part = MIN(len, BIT_ULL(shift) - offset % BIT_ULL(shift));

		if (!dma(hca, page_address(mkey->pages, shift, offset), buffer, part, direction))
			return false;
		offset += part;
		buffer += part;
		len -= part;
	}
	return true;
}

/* Reads or writes a part of the message that the segments make up. Returns a CQE's syndrome. */
u8 segments_copy(struct hca *hca, u32 pd, const struct segment *segments, unsigned int count,
		 size_t offset, void *buffer, size_t len, DMADirection direction)
{
	for (const struct segment *seg = segments; len && seg < segments + count; seg++) {
		size_t part;

		if (offset >= seg->len) {
			offset -= seg->len;
			continue;
		}
		part = MIN(len, seg->len - offset);
		if (seg->inline_data)
			memcpy(buffer, seg->inline_data + offset, part);
		else if (!mkey_copy(hca, pd, seg->key, seg->address + offset, buffer, part,
				    direction))
			return MLX5_CQE_SYNDROME_LOCAL_PROT_ERR;
		offset = 0;
		buffer += part;
		len -= part;
	}
	return len ? MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR : 0;
}
