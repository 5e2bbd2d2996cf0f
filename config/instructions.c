// SPDX-License-Identifier: GPL-2.0-or-later
// Lists of instructions and of registers.
#include <ctype.h>

#include "config/schema.h"
#include "support/spelling.h"

#define DATA_REGISTERS                                                                             \
	(((ISA_X(REG_GENERAL) - 1) & ~ISA_X(REG_ADDRESS_A) & ~ISA_X(REG_ADDRESS_B)) |              \
	 ~(ISA_V(0) - 1))

// The table has no rows for aliases, so these stand for the instructions that they spell.
static const struct alias {
	const char *name;
	const char *mnemonics[3];
} aliases[] = {
	{"b.", {"b.cond"}},	   {"mov", {"movz", "movn", "orr"}},
	{"mvn", {"orn"}},	   {"cmp", {"subs"}},
	{"cmn", {"adds"}},	   {"tst", {"ands"}},
	{"neg", {"sub"}},	   {"negs", {"subs"}},
	{"ngc", {"sbc"}},	   {"ngcs", {"sbcs"}},
	{"mul", {"madd"}},	   {"mneg", {"msub"}},
	{"smull", {"smaddl"}},	   {"umull", {"umaddl"}},
	{"lsl", {"lslv", "ubfm"}}, {"lsr", {"lsrv", "ubfm"}},
	{"asr", {"asrv", "sbfm"}}, {"ror", {"rorv", "extr"}},
	{"ubfx", {"ubfm"}},	   {"ubfiz", {"ubfm"}},
	{"uxtb", {"ubfm"}},	   {"uxth", {"ubfm"}},
	{"sbfx", {"sbfm"}},	   {"sbfiz", {"sbfm"}},
	{"sxtb", {"sbfm"}},	   {"sxth", {"sbfm"}},
	{"sxtw", {"sbfm"}},	   {"bfi", {"bfm"}},
	{"bfxil", {"bfm"}},	   {"cset", {"csinc"}},
	{"cinc", {"csinc"}},	   {"csetm", {"csinv"}},
	{"cinv", {"csinv"}},	   {"cneg", {"csneg"}},
};

bool forms_have(const struct form_set *set, uint32_t form)
{
	return set->bits[form / 64] >> (form % 64) & 1;
}

// False if no form has the mnemonic.
static bool add_forms(struct form_set *set, const char *mnemonic)
{
	bool found = false;

	for (uint32_t form = 0; form < isa_form_count; form++) {
		if (strcasecmp(isa_forms[form].mnemonic, mnemonic) != 0)
			continue;
		set->bits[form / 64] |= 1ULL << (form % 64);
		found = true;
	}
	return found;
}

static bool add_alias(struct document *document, const struct key *key, const yaml_node_t *node,
		      struct form_set *set)
{
	for (const struct alias *alias = aliases; alias < aliases + COUNT_OF(aliases); alias++) {
		if (strcasecmp(alias->name, node_text(node)) != 0)
			continue;
		for (size_t i = 0; i < COUNT_OF(alias->mnemonics) && alias->mnemonics[i]; i++)
			if (add_forms(set, alias->mnemonics[i]))
				document_notice(document, node,
						"%s: '%s' is an alias, and covers every form of %s",
						key->name, alias->name, alias->mnemonics[i]);
		return true;
	}
	return false;
}

static bool add_instruction(struct document *document, const struct key *key,
			    const yaml_node_t *node, void *set)
{
	struct spelling spelling = {0};
	char hint[64] = "";

	if (!scalar_text(document, key, node, &spelling.typed))
		return false;
	const bool found = add_forms(set, spelling.typed);

	if (add_alias(document, key, node, set) || found)
		return true;
	if (document->notices->count == DOCUMENT_MAX_NOTICES && (key->flags & KEY_BLOCKS))
		return true;
	for (uint32_t form = 0; form < isa_form_count; form++)
		spelling_offer(&spelling, isa_forms[form].mnemonic);
	if (spelling.nearest)
		snprintf(hint, sizeof(hint), "; did you mean '%s'?", spelling.nearest);
	if (!(key->flags & KEY_BLOCKS))
		return document_fail(document, node, "%s: assay lacks the instruction '%.80s'%s",
				     key->name, spelling.typed, hint);
	document_notice(document, node, "%s: '%.80s' makes no difference: it is never generated%s",
			key->name, spelling.typed, hint);
	return true;
}

static bool read_instructions(struct document *document, const struct key *key,
			      const yaml_node_t *node, void *field)
{
	if (node && node->type == YAML_SEQUENCE_NODE &&
	    node->data.sequence.items.top - node->data.sequence.items.start > ISA_MAX_FORMS)
		return document_fail(document, node, "%s: more names than the limit of %d",
				     key->name, ISA_MAX_FORMS);
	if (!(key->flags & KEY_APPENDS))
		memset(field, 0, sizeof(struct form_set));
	return list_read(document, key, node, field, add_instruction);
}

static void write_instructions(const struct key *key, const void *field, FILE *stream)
{
	struct form_set written = {0};
	const char *before = "";

	(void)key;
	fputc('[', stream);
	for (uint32_t form = 0; form < isa_form_count; form++) {
		if (!forms_have(field, form) || forms_have(&written, form))
			continue;
		fprintf(stream, "%s%s", before, isa_forms[form].mnemonic);
		add_forms(&written, isa_forms[form].mnemonic);
		before = ", ";
	}
	fputc(']', stream);
}

const struct key_type type_instructions = {read_instructions, write_instructions, NULL,
					   "a list of mnemonics"};

// `*set` is 0 for a register that has no bit, such as sp.
static bool parse_register(const char *text, uint64_t *set)
{
	static const char *const special[] = {"sp", "wsp", "xzr", "wzr", "pc", "wpc", "lr", "fp"};
	char *end;

	*set = 0;
	for (size_t i = 0; i < COUNT_OF(special); i++)
		if (strcasecmp(text, special[i]) == 0)
			return true;
	if (!text[0] || !isdigit((uint8_t)text[1]))
		return false;
	const int kind = tolower((uint8_t)text[0]);
	const unsigned long number = strtoul(text + 1, &end, 10);

	if (*end || number > 31 || !strchr("xwvqdshb", kind))
		return false;
	*set = kind == 'x' || kind == 'w' ? ISA_X(number) : ISA_V(number);
	return true;
}

static bool add_register(struct document *document, const struct key *key, const yaml_node_t *node,
			 void *field)
{
	const char *text;
	uint64_t set;

	if (!scalar_text(document, key, node, &text))
		return false;
	if (!parse_register(text, &set))
		return document_fail(document, node,
				     "%s: '%.80s' is no register; expected names such as x3 or v1",
				     key->name, text);
	if (!(set & DATA_REGISTERS) && !(key->flags & KEY_BLOCKS))
		return document_fail(document, node,
				     "%s: %s is reserved; the generator can keep data in x0-x5, "
				     "x8-x15 and v0-v31",
				     key->name, text);
	*(uint64_t *)field |= set & DATA_REGISTERS;
	return true;
}

static bool read_registers(struct document *document, const struct key *key,
			   const yaml_node_t *node, void *field)
{
	*(uint64_t *)field = 0;
	return list_read(document, key, node, field, add_register);
}

static void write_registers(const struct key *key, const void *field, FILE *stream)
{
	const uint64_t set = field_load(key, field);

	fputc('[', stream);
	for (int bit = 0; bit < 64; bit++)
		if (set >> bit & 1)
			fprintf(stream, "%c%d%s", bit < 32 ? 'x' : 'v', bit % 32,
				set >> bit > 1 ? ", " : "");
	fputc(']', stream);
}

const struct key_type type_registers = {read_registers, write_registers, NULL,
					"a list of registers"};
