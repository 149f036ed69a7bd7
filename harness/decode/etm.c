// SPDX-License-Identifier: GPL-2.0
#include "decode/etm.h"

#include <opencsd/c_api/opencsd_c_api.h>
#include <stdlib.h>
#include <string.h>

#define FRAME_BYTES 16
/* OpenCSD counts bytes in 32 bits. */
#define BLOCK_BYTES (1 << 20)
/* A raw stream carries no id, but OpenCSD wants a valid one. */
#define RAW_TRACE_ID 1

/* Timestamps and addresses are differences, which mean nothing before a trace info packet. */
enum sync {
	WANT_ASYNC,
	WANT_TRACE_INFO,
	IN_SYNC
};

struct stream {
	struct etm_decoder *decoder;
	const struct etm_unit *unit;
	enum sync sync;
};

struct etm_decoder {
	const struct etm_info *info;
	etm_packet_fn *deliver;
	void *context;
	dcd_tree_handle_t tree; /* NULL when there is nothing to parse with */
	bool formatted;
	ocsd_trc_index_t index; /* OpenCSD wants each block to follow on from the last */
	struct stream streams[ETM_TRACE_IDS];
	uint8_t frame[FRAME_BYTES]; /* one that is split between two feeds */
	size_t frame_bytes;
};

static bool is_address(ocsd_etmv4_i_pkt_type type)
{
	return (type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type <= ETM4_PKT_I_ADDR_CTXT_L_64IS1) ||
	       (type >= ETM4_PKT_I_ADDR_MATCH && type <= ETM4_PKT_I_ADDR_L_64IS1);
}

static struct etm_packet classify(const struct etm_unit *unit, const ocsd_etmv4_i_pkt *raw)
{
	struct etm_packet packet = { .unit = unit, .kind = ETM_OTHER };

	if (raw->type == ETM4_PKT_I_TIMESTAMP) {
		packet.kind = ETM_TIMESTAMP;
		packet.value = raw->ts.timestamp;
	} else if (is_address(raw->type)) {
		packet.kind = ETM_ADDRESS;
		packet.value = raw->v_addr.val;
	} else if (raw->type >= ETM4_PKT_I_ATOM_F6 && raw->type <= ETM4_PKT_I_ATOM_F3) {
		packet.kind = ETM_BRANCHES;
		packet.value = __builtin_popcountll(raw->atom.En_bits &
						    ((UINT64_C(1) << raw->atom.num) - 1));
	} else if (raw->type == ETM4_PKT_I_TRACE_INFO) {
		packet.kind = ETM_SYNC;
	} else if (raw->type == ETM4_PKT_I_IGNORE) {
		packet.kind = ETM_PADDING;
	} else if (raw->type == ETM4_PKT_I_OVERFLOW) {
		packet.kind = ETM_OVERFLOW;
	} else if (raw->type >= ETM4_PKT_I_BAD_SEQUENCE && raw->type <= ETM4_PKT_I_RESERVED_CFG) {
		packet.kind = ETM_BAD;
	}
	if (raw->type >= ETM4_PKT_I_CTXT && raw->type <= ETM4_PKT_I_ADDR_CTXT_L_64IS1)
		packet.context = (raw->context.updated_c ? raw->context.ctxtID : 0)
					 ?: (raw->context.updated_v ? raw->context.VMID : 0);
	return packet;
}

static ocsd_datapath_resp_t on_packet(const void *context, const ocsd_datapath_op_t operation,
				      const ocsd_trc_index_t index, const void *data)
{
	struct stream *stream = (struct stream *)context;
	const ocsd_etmv4_i_pkt *raw = data;
	struct etm_packet packet;

	(void)index;
	if (operation == OCSD_OP_RESET)
		stream->sync = WANT_ASYNC;
	if (operation != OCSD_OP_DATA)
		return OCSD_RESP_CONT;
	if (stream->sync == WANT_ASYNC && raw->type == ETM4_PKT_I_ASYNC)
		stream->sync = WANT_TRACE_INFO;
	else if (stream->sync == WANT_TRACE_INFO && raw->type == ETM4_PKT_I_TRACE_INFO)
		stream->sync = IN_SYNC;
	if (stream->sync == WANT_ASYNC)
		return OCSD_RESP_CONT;

	packet = classify(stream->unit, raw);
	/*
	 * OpenCSD would carry on after a bad packet, and read timestamps into whatever follows.
	 * After an overflow the packets that a timestamp is relative to may be among the lost.
	 */
	if (packet.kind == ETM_BAD || packet.kind == ETM_OVERFLOW)
		stream->sync = WANT_ASYNC;
	else if (stream->sync != IN_SYNC)
		packet = (struct etm_packet){ .unit = stream->unit, .kind = ETM_OTHER };
	stream->decoder->deliver(stream->decoder->context, &packet);
	return OCSD_RESP_CONT;
}

/*
 * One parser serves both protocols, and goes by the version in TRCIDR1, which ETE moved to
 * TRCDEVARCH. Asking for ETE by name would not do: the C API of OpenCSD 1.3 cannot hand out its
 * packets.
 */
static uint32_t idr1_with_version(const struct etm_registers *registers)
{
	uint32_t major = registers->devarch >> 12 & 0xf, minor = registers->devarch >> 16 & 0xf;

	if (registers->protocol != ETM_ETE)
		return registers->idr1;
	return (registers->idr1 & ~0xff0U) | MAX(major, ETE_ARCH_VERSION) << 8 | minor << 4;
}

static ocsd_err_t add_parser(dcd_tree_handle_t tree, struct stream *stream, uint32_t id)
{
	const struct etm_registers *registers = &stream->unit->registers;
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = registers->idr0,
		.reg_idr1 = idr1_with_version(registers),
		.reg_idr2 = registers->idr2,
		.reg_idr8 = registers->idr8,
		.reg_configr = registers->config,
		.reg_traceidr = id,
		.arch_ver = ARCH_AA64,
		.core_prof = profile_CortexA,
	};
	unsigned char channel;
	ocsd_err_t status = ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I,
						   OCSD_CREATE_FLG_PACKET_PROC, &config, &channel);

	if (status != OCSD_OK)
		return status;
	return ocsd_dt_attach_packet_callback(tree, channel, OCSD_C_API_CB_PKT_SINK,
					      (void *)on_packet, stream);
}

static void drop_tree(struct etm_decoder *decoder)
{
	if (decoder->tree)
		ocsd_destroy_dcd_tree(decoder->tree);
	decoder->tree = NULL;
}

static int build_tree(struct etm_decoder *decoder, struct error *error)
{
	decoder->tree = ocsd_create_dcd_tree(decoder->formatted ? OCSD_TRC_SRC_FRAME_FORMATTED
								: OCSD_TRC_SRC_SINGLE,
					     OCSD_DFRMTR_FRAME_MEM_ALIGN);
	if (!decoder->tree)
		return fail(error, "OpenCSD cannot make a decoder");
	for (uint32_t id = 0; id < ETM_TRACE_IDS; id++) {
		struct stream *stream = &decoder->streams[id];
		ocsd_err_t status = stream->unit ? add_parser(decoder->tree, stream, id) : OCSD_OK;
		char why[256];

		if (status != OCSD_OK) {
			ocsd_err_str(status, why, sizeof(why));
			drop_tree(decoder);
			return fail(error, "OpenCSD refuses the trace unit of CPU %d: %s",
				    stream->unit->cpu, why);
		}
	}
	return 0;
}

static void reset(struct etm_decoder *decoder)
{
	ocsd_dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}

static bool parsed_alike(const struct etm_unit *one, const struct etm_unit *other)
{
	if (!one || !other)
		return one == other;
	return memcmp(&one->registers, &other->registers, sizeof(one->registers)) == 0;
}

int etm_decoder_begin(struct etm_decoder *decoder, bool formatted, int32_t cpu, struct error *error)
{
	const struct etm_unit *units[ETM_TRACE_IDS] = { NULL };
	bool reusable = decoder->tree && decoder->formatted == formatted, any = false;

	if (formatted)
		etm_units_by_id(decoder->info, cpu, units);
	else
		units[RAW_TRACE_ID] =
			cpu < 0 ? decoder->info->units : etm_unit_of(decoder->info, cpu);
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		if (units[id] && units[id]->registers.protocol == ETM_V3)
			units[id] = NULL;
		any |= units[id] != NULL;
		reusable &= parsed_alike(units[id], decoder->streams[id].unit);
		decoder->streams[id] = (struct stream){ decoder, units[id], WANT_ASYNC };
	}
	decoder->formatted = formatted;
	decoder->frame_bytes = 0;
	if (reusable) {
		reset(decoder);
		return 0;
	}
	drop_tree(decoder);
	return any ? build_tree(decoder, error) : 0;
}

/* OpenCSD has given up on a damaged frame, and does not say on whose trace. */
static void resynchronise(struct etm_decoder *decoder)
{
	for (size_t id = 0; id < ETM_TRACE_IDS; id++) {
		const struct etm_packet bad = { .unit = decoder->streams[id].unit,
						.kind = ETM_BAD };

		if (decoder->streams[id].sync != WANT_ASYNC)
			decoder->deliver(decoder->context, &bad);
	}
	reset(decoder);
}

static void parse(struct etm_decoder *decoder, const uint8_t *data, size_t size)
{
	size_t least = decoder->formatted ? FRAME_BYTES : 1;

	for (size_t at = 0; at < size;) {
		uint32_t block = (uint32_t)MIN(size - at, BLOCK_BYTES), used = 0;
		ocsd_datapath_resp_t response = ocsd_dt_process_data(
			decoder->tree, OCSD_OP_DATA, decoder->index, block, data + at, &used);

		decoder->index += block;
		if (!OCSD_DATA_RESP_IS_CONT(response) || used != block)
			resynchronise(decoder);
		at += MAX(roundup(used, least), least);
	}
}

/* The sink's driver writes four frame syncs over the place where it lost trace. */
static bool is_barrier(const uint8_t *frame)
{
	static const uint32_t barrier[] = { 0x7fffffff, 0x7fffffff, 0x7fffffff, 0x7fffffff };

	return memcmp(frame, barrier, FRAME_BYTES) == 0;
}

static void parse_frames(struct etm_decoder *decoder, const uint8_t *data, size_t size)
{
	size_t start = 0;

	for (size_t at = 0; at < size; at += FRAME_BYTES) {
		if (!is_barrier(data + at))
			continue;
		parse(decoder, data + start, at - start);
		reset(decoder);
		start = at + FRAME_BYTES;
	}
	parse(decoder, data + start, size - start);
}

void etm_decoder_feed(struct etm_decoder *decoder, const void *data, size_t size)
{
	const uint8_t *bytes = data;

	if (!decoder->tree || !size)
		return;
	if (!decoder->formatted) {
		parse(decoder, bytes, size);
		return;
	}
	if (decoder->frame_bytes) {
		size_t taken = MIN(size, FRAME_BYTES - decoder->frame_bytes);

		memcpy(decoder->frame + decoder->frame_bytes, bytes, taken);
		decoder->frame_bytes += taken;
		if (decoder->frame_bytes < FRAME_BYTES)
			return;
		parse_frames(decoder, decoder->frame, FRAME_BYTES);
		bytes += taken;
		size -= taken;
	}
	decoder->frame_bytes = size % FRAME_BYTES;
	size -= decoder->frame_bytes;
	parse_frames(decoder, bytes, size);
	memcpy(decoder->frame, bytes + size, decoder->frame_bytes);
}

struct etm_decoder *etm_decoder_new(const struct etm_info *info, etm_packet_fn *deliver,
				    void *context)
{
	struct etm_decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->info = info;
	decoder->deliver = deliver;
	decoder->context = context;
	return decoder;
}

void etm_decoder_free(struct etm_decoder *decoder)
{
	if (!decoder)
		return;
	drop_tree(decoder);
	free(decoder);
}
