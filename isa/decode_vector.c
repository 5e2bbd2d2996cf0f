// SPDX-License-Identifier: GPL-2.0-or-later
// Decodes SIMD, floating-point and cryptographic forms.
#include "isa/internal.h"

bool isa_decode_vector(const struct isa_form *form, struct insn *insn)
{
	insn->wide = flag(insn->word, 30);
	insn->scale = field8(insn->word, 23, 22);
	return flag(form->sizes, insn->scale);
}
