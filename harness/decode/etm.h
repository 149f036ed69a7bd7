/* SPDX-License-Identifier: GPL-2.0 */
/* ETMv4 and ETE packets, parsed by OpenCSD, from raw (TRBE) or formatted (ETF, ETR) buffers. */
#pragma once

#include "decode/etm_info.h"

enum etm_packet_kind {
	ETM_TIMESTAMP, /* the value is the whole timestamp, however few bits the packet carried */
	ETM_ADDRESS,   /* the value is where execution went on */
	ETM_BRANCHES,  /* atoms; the value is how many of them were taken */
	ETM_OVERFLOW,  /* the trace unit dropped trace */
	ETM_BAD,       /* nothing follows from this unit until it synchronises again */
	ETM_SYNC,      /* a trace info packet, which also asks for a timestamp */
	ETM_PADDING,
	ETM_OTHER,
};

struct etm_packet {
	const struct etm_unit *unit;
	enum etm_packet_kind kind;
	uint64_t value;
	uint32_t context; /* the context id or else the VMID, if this packet gives one; or 0 */
};

typedef void etm_packet_fn(void *context, const struct etm_packet *packet);

struct etm_decoder;

/* The info must outlive the decoder. HW_ID records may be added to it between buffers. */
struct etm_decoder *etm_decoder_new(const struct etm_info *info, etm_packet_fn *deliver,
				    void *context);
void etm_decoder_free(struct etm_decoder *decoder);
/*
 * Starts on the bytes of one AUX record, which owe nothing to those before them. A raw buffer is
 * the trace of the CPU that wrote it, and is parsed as the first unit's if that CPU is -1.
 * Frames carry their own trace ids. ETMv3 and PTM trace yields no packets.
 */
int etm_decoder_begin(struct etm_decoder *decoder, bool formatted, int32_t cpu,
		      struct error *error);
/* The bytes may be split anywhere. */
void etm_decoder_feed(struct etm_decoder *decoder, const void *data, size_t size);
