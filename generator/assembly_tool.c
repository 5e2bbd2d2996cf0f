// SPDX-License-Identifier: GPL-2.0-or-later
// Runs GNU as, and reads its object file. All three files live in memory, so that nothing is left
// behind however the command ends.
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <paths.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "generator/assembly_private.h"

#define ASSEMBLER_CPU_SECONDS 2
#define ASSEMBLER_MEMORY_BYTES (128 << 20)
#define ASSEMBLER_FILE_BYTES (16 << 20)
#define EXIT_NOT_RUN 127

// Relative folders are passed over: the current one may be a stranger's finding.
static bool find_in(const char *folders, const char *name, char path[PATH_MAX])
{
	while (folders && *folders) {
		const size_t length = strcspn(folders, ":");

		snprintf(path, PATH_MAX, "%.*s/%s", (int)length, folders, name);
		if (*folders == '/' && access(path, X_OK) == 0)
			return true;
		folders += length + (folders[length] == ':');
	}
	return false;
}

static bool find_assembler(char path[PATH_MAX], struct error *error)
{
	static const char *const names[] = {
		"aarch64-linux-gnu-as",
#ifdef __aarch64__
		"as",
#endif
	};

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (find_in(getenv("PATH"), names[i], path) ||
		    find_in(_PATH_DEFPATH, names[i], path))
			return true;
	return fail(error, STATUS_BAD_INPUT,
		    "cannot find %s; install binutils-aarch64-linux-gnu, or give a program.bin",
		    names[0]);
}

// A limit that is already lower stays.
static void lower_limit(unsigned int resource, rlim_t value)
{
	setrlimit(resource, &(struct rlimit){value, value});
}

// The limits are a second line of defence, against expressions that blow up inside the assembler.
static _Noreturn void become_assembler(const char *path, int input, int object, int messages)
{
	if (dup2(input, STDIN_FILENO) < 0 || dup2(object, STDOUT_FILENO) < 0 ||
	    dup2(messages, STDERR_FILENO) < 0 || setenv("LC_ALL", "C", 1) != 0)
		_exit(EXIT_NOT_RUN);
	lower_limit(RLIMIT_CORE, 0);
	lower_limit(RLIMIT_CPU, ASSEMBLER_CPU_SECONDS);
	lower_limit(RLIMIT_FSIZE, ASSEMBLER_FILE_BYTES);
	lower_limit(RLIMIT_AS, ASSEMBLER_MEMORY_BYTES);
	execl(path, path, "-EL", "-march=all", "--fatal-warnings", "-o", "/proc/self/fd/1",
	      (char *)NULL);
	dprintf(STDERR_FILENO, "%s\n", strerror(errno));
	_exit(EXIT_NOT_RUN);
}

// Reports the first message, which reads "source:LINE: Error: CAUSE -- `STATEMENT'".
static bool fail_assembly(int messages, const char *path, const struct source *source,
			  struct error *error)
{
	static const char marker[] = "source:";
	char text[1024] = "";
	uint32_t line = 0;
	char *cause = text;

	if (pread(messages, text, sizeof(text) - 1, 0) < 0)
		text[0] = '\0';
	for (char *next = text; !line && (next = strstr(next, marker)); next++)
		line = (uint32_t)strtoul(next + strlen(marker), &cause, 10);
	if (!line)
		return fail(error, STATUS_BAD_INPUT, "%s: %s failed: %s", source->path, path, text);
	cause[strcspn(cause, "\n")] = '\0';
	char *echo = strstr(cause, " -- `");
	const char *after_kind = *cause ? strstr(cause + 1, ": ") : NULL;

	if (echo)
		*echo = '\0';
	return source_fail(source, line, error, "%s", after_kind ? after_kind + 2 : cause);
}

static bool run_tool(int input, int object, int messages, const struct source *source,
		     struct error *error)
{
	char path[PATH_MAX];
	int status;

	if (!find_assembler(path, error)) {
		error_prefix(error, "%s", source->path);
		return false;
	}
	const pid_t child = fork();

	if (child < 0)
		return fail(error, STATUS_INTERNAL, "cannot start %s: %s", path, strerror(errno));
	if (child == 0)
		become_assembler(path, input, object, messages);
	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			return fail(error, STATUS_INTERNAL, "lost %s: %s", path, strerror(errno));
	if (WIFSIGNALED(status))
		return fail(error, STATUS_BAD_INPUT,
			    "%s: the assembler was stopped (%s); its limits are %d CPU seconds and "
			    "%d MiB",
			    source->path, strsignal(WTERMSIG(status)), ASSEMBLER_CPU_SECONDS,
			    ASSEMBLER_MEMORY_BYTES >> 20);
	return WEXITSTATUS(status) == 0 || fail_assembly(messages, path, source, error);
}

// The name of the undefined symbol that a relocation needs, or NULL.
static const char *undefined_name(Elf *elf, const GElf_Shdr *relocations, const GElf_Rela *entry)
{
	Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
	GElf_Shdr header;
	GElf_Sym symbol;

	if (!gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(entry->r_info), &symbol) ||
	    symbol.st_shndx != SHN_UNDEF || !symbol.st_name)
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static bool fail_relocation(Elf *elf, Elf_Scn *section, const GElf_Shdr *header, uint32_t count,
			    struct error *error)
{
	GElf_Rela entry;

	if (!gelf_getrela(elf_getdata(section, NULL), 0, &entry) || entry.r_offset / 4 >= count)
		return fail(error, STATUS_BAD_INPUT, "the program needs a relocation");
	const uint32_t word = (uint32_t)(entry.r_offset / 4);
	const char *name = undefined_name(elf, header, &entry);

	if (name)
		return fail_at(error, STATUS_BAD_INPUT, word, "the label '%s' is not defined",
			       name);
	return fail_at(error, STATUS_BAD_INPUT, word,
		       "this needs a relocation, and a program is never linked; branch to a label, "
		       "or take its address with adr");
}

static bool read_sections(Elf *elf, struct program *program, struct error *error)
{
	const size_t bytes = program->count * sizeof(program->words[0]);
	const Elf_Data *code = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header))
			break;
		if (header.sh_type == SHT_RELA)
			return fail_relocation(elf, section, &header, program->count, error);
		if (header.sh_flags & SHF_EXECINSTR)
			code = elf_getdata(section, NULL);
	}
	if ((code ? code->d_size : 0) != bytes)
		return fail(error, STATUS_BAD_INPUT,
			    "the assembler did not make one word of each instruction");
	if (bytes)
		memcpy(program->words, code->d_buf, bytes);
	return true;
}

static bool read_object(int object, const struct source *source, struct program *program,
			struct error *error)
{
	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(object, ELF_C_READ, NULL);
	const bool ok = read_sections(elf, program, error);

	elf_end(elf);
	if (!ok && error->word == ERROR_NO_WORD)
		error_prefix(error, "%s", source->path);
	return ok;
}

bool assembler_run(int input, const struct source *source, struct program *program,
		   struct error *error)
{
	const int object = memfd_create("object", MFD_CLOEXEC);
	const int messages = memfd_create("messages", MFD_CLOEXEC);
	const bool ok = object >= 0 && messages >= 0
				? run_tool(input, object, messages, source, error) &&
					  read_object(object, source, program, error)
				: fail(error, STATUS_INTERNAL, "memfd_create: %s", strerror(errno));

	if (object >= 0)
		close(object);
	if (messages >= 0)
		close(messages);
	return ok;
}
