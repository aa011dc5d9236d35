/* What an Operation Type packet says. */
#include "spe/packet.h"

static void add_word(struct spe_operation *o, bool applies, const char *name, const char *perf)
{
	if (applies)
		o->words[o->word_count++] = (struct spe_word){ name, perf };
}

static struct spe_operation other(uint8_t subclass)
{
	struct spe_operation o = { .op = "other", .perf = "OTHER" };

	if ((subclass & 0x89) == 0x08) {
		o.perf = "SVE-OTHER";
		o.vector_bits = 32U << bits(subclass, 6, 4);
		add_word(&o, true, "sve", NULL);
		add_word(&o, subclass & 2, "fp", "FP");
		add_word(&o, subclass & 4, "predicated", "PRED");
	} else if ((subclass & 0x89) == 0x88) {
		o.perf = "SME-OTHER";
		o.tile_bits = 128U << (bits(subclass, 6, 4) << 1 | bits(subclass, 2, 2));
		add_word(&o, true, "sme", NULL);
		add_word(&o, subclass & 2, "fp", "FP");
	} else if (subclass < 8) {
		add_word(&o, subclass & 4, "ase", "ASE");
		add_word(&o, subclass & 2, "fp", "FP");
		add_word(&o, subclass & 1, "cond-select", "COND-SELECT");
		add_word(&o, !(subclass & 1), NULL, "INSN-OTHER");
	} else {
		/* Reserved: perf's dump goes by bit 0, and rows claim nothing. */
		add_word(&o, true, NULL, subclass & 1 ? "COND-SELECT" : "INSN-OTHER");
	}
	return o;
}

static struct spe_operation memory(uint8_t subclass)
{
	bool store = subclass & 1;
	struct spe_operation o = { .op = store ? "store" : "load", .perf = store ? "ST" : "LD" };
	uint8_t kind = subclass & 0xfe;

	add_word(&o, kind == 0x00, "gp-reg", "GP-REG");
	add_word(&o, kind == 0x04, "simd-fp", "SIMD-FP");
	add_word(&o, kind == 0x10, "unspec-reg", "UNSPEC-REG");
	add_word(&o, kind == 0x14, "mte-tag", "MTE-TAG");
	add_word(&o, kind == 0x20, "memcpy", "MEMCPY");
	add_word(&o, subclass == 0x25, "memset", "MEMSET");
	add_word(&o, kind == 0x30, "nv-sysreg", "NV-SYSREG");
	if ((subclass & 0xe2) == 0x02) {
		add_word(&o, subclass & 0x04, "atomic", "AT");
		add_word(&o, subclass & 0x08, "exclusive", "EXCL");
		add_word(&o, subclass & 0x10, "acquire-release", "AR");
	} else if ((subclass & 0x0a) == 0x08) {
		o.vector_bits = 32U << bits(subclass, 6, 4);
		add_word(&o, true, "sve", NULL);
		add_word(&o, subclass & 0x04, "predicated", "PRED");
		add_word(&o, subclass & 0x80, "gather-scatter", "SG");
	} else if ((subclass & 0xfa) == 0x40) {
		add_word(&o, true, "gcs", "GCS");
		add_word(&o, subclass & 0x04, "common", "COMM");
	}
	return o;
}

static struct spe_operation branch(uint8_t subclass)
{
	struct spe_operation o = { .op = "branch", .perf = "B" };
	uint64_t link = bits(subclass, 4, 3);

	add_word(&o, subclass & 1, "conditional", "COND");
	add_word(&o, subclass & 2, "indirect", "IND");
	add_word(&o, subclass & 4, "gcs", "GCS");
	add_word(&o, link == 1, "call", "CR-BL");
	add_word(&o, link == 2, "return", "CR-RET");
	add_word(&o, link == 3, "jump", "CR-NON-BL-RET");
	return o;
}

struct spe_operation spe_operation(unsigned op_class, uint8_t subclass)
{
	static struct spe_operation (*const of_class[])(uint8_t) = { other, memory, branch };

	return op_class < COUNT_OF(of_class) ? of_class[op_class](subclass)
					     : (struct spe_operation){ 0 };
}
