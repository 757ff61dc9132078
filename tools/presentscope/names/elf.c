/* elfutils is loaded only when a log has stacks, so that no other use of the command needs it. */
#include "names/places.h"

#include "base/support.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEEPEST_SCOPE 64

// clang-format off
#define LIBDW_FUNCTIONS(F) \
    F(dwfl_begin) F(dwfl_end) F(dwfl_report_elf) F(dwfl_report_end) F(dwfl_module_build_id) \
    F(dwfl_standard_find_debuginfo) F(dwfl_module_addrinfo) F(dwfl_module_addrdie) \
    F(dwfl_module_nextcu) F(dwarf_haspc) F(dwarf_child) F(dwarf_siblingof) F(dwarf_tag) \
    F(dwarf_attr_integrate) F(dwarf_formstring) F(dwarf_formudata) F(dwarf_getsrc_die) \
    F(dwarf_linesrc) F(dwarf_lineno) F(dwarf_getsrcfiles) F(dwarf_filesrc)
#define DECLARE(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LOAD(name) is_loaded = is_loaded && (*(void **)&dw.name = dlsym(library, #name));
static struct { LIBDW_FUNCTIONS(DECLARE) } dw;
// clang-format on

struct elf_file {
    Dwfl_Callbacks callbacks;
    char *debug_folders;
    Dwfl *session;
    Dwfl_Module *module;
};

static bool load_libdw(void)
{
    static bool has_tried, is_loaded;

    if (has_tried)
        return is_loaded;
    void *library = dlopen("libdw.so.1", RTLD_LAZY);
    has_tried = true;
    is_loaded = library != NULL;
    LIBDW_FUNCTIONS(LOAD)
    if (!is_loaded)
        warn("functions are not named, because elfutils' libdw.so.1 is not installed");
    return is_loaded;
}

static bool has_build_id(Dwfl_Module *module, const char *wanted)
{
    const unsigned char *bytes;
    int count = dw.dwfl_module_build_id(module, &bytes, &(GElf_Addr){0});
    char text[160] = "";

    for (int i = 0; i < count; i++)
        append(text, sizeof(text), "%02x", bytes[i]);
    return strcmp(text, wanted ? wanted : "") == 0;
}

struct elf_file *open_elf(const char *path, const char *build_id, const char *debug_folder)
{
    if (!load_libdw())
        return NULL;
    struct elf_file *file = allocate(1, sizeof(*file));

    file->debug_folders =
        format_text(":.debug:/usr/lib/debug:%s", debug_folder ? debug_folder : "");
    file->callbacks = (Dwfl_Callbacks){.find_debuginfo = dw.dwfl_standard_find_debuginfo,
                                       .debuginfo_path = &file->debug_folders};
    file->session = dw.dwfl_begin(&file->callbacks);
    /* At 0, the module's addresses are the file's own. */
    file->module = dw.dwfl_report_elf(file->session, path, path, -1, 0, true);
    dw.dwfl_report_end(file->session, NULL, NULL);
    if (file->module && has_build_id(file->module, build_id))
        return file;
    dw.dwfl_end(file->session);
    free(file->debug_folders);
    free(file);
    return NULL;
}

/* clang leaves out the table from addresses to units, which older elfutils needs. */
static Dwarf_Die *unit_at(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dw.dwfl_module_addrdie(module, address, bias);

    if (unit && dw.dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dw.dwfl_module_nextcu(module, unit, bias));) {
        if (dw.dwarf_haspc(unit, address - *bias) > 0)
            break;
    }
    return unit;
}

static char *name_of(Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dw.dwarf_formstring(dw.dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    const char *name = dw.dwarf_formstring(dw.dwarf_attr_integrate(scope, DW_AT_name, &attribute));

    /* A C function has a linkage name only where it is an internal alias. */
    if (symbol && (symbol[0] == '_' && symbol[1] == 'Z'))
        name = symbol;
    return name ? readable_name(name) : NULL;
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;

    return dw.dwarf_formudata(dw.dwarf_attr_integrate(scope, name, &attribute), &number) ? 0
                                                                                         : number;
}

static void set_source(struct place *place, const char *path, unsigned line)
{
    if (!path || !line)
        return;
    place->file = make_printable(format_text("%s", basename(path)));
    place->line = line;
}

struct descent {
    Dwarf_Die *unit;
    Dwarf_Addr address;
    struct places *places;
    bool is_cut; /* the innermost function has no place, so the address's line is not the last's */
};

static void enter_function(struct descent *descent, Dwarf_Die *scope)
{
    struct places *places = descent->places;
    Dwarf_Files *files;

    if (descent->is_cut)
        return;
    if (places->count && dw.dwarf_getsrcfiles(descent->unit, &files, NULL) == 0)
        set_source(&places->items[places->count - 1],
                   dw.dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL),
                   (unsigned)number_of(scope, DW_AT_call_line));
    char *name = places->count < MOST_INLINED ? name_of(scope) : NULL;
    descent->is_cut = !name;
    if (name)
        places->items[places->count++].name = name;
}

/* dwarf_getscopes() would read all of a unit for each address, which takes minutes in an engine. */
static bool descend(struct descent *descent, Dwarf_Die *parent,
                    int depth) // NOLINT(misc-no-recursion)
{
    Dwarf_Die scope;

    if (depth == DEEPEST_SCOPE || dw.dwarf_child(parent, &scope) != 0)
        return false;
    do {
        int tag = dw.dwarf_tag(&scope);
        bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;

        if (tag == DW_TAG_namespace && descend(descent, &scope, depth + 1))
            return true;
        if ((is_function || tag == DW_TAG_lexical_block) &&
            dw.dwarf_haspc(&scope, descent->address) > 0) {
            if (is_function)
                enter_function(descent, &scope);
            descend(descent, &scope, depth + 1);
            return true;
        }
    } while (dw.dwarf_siblingof(&scope, &scope) == 0);
    return false;
}

static void read_debug_information(Dwfl_Module *module, Dwarf_Addr address, struct places *places)
{
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = unit_at(module, address, &bias);
    struct descent descent = {unit, address - bias, places, false};
    int number;

    if (!unit || !descend(&descent, unit, 0) || descent.is_cut || !places->count)
        return;
    Dwarf_Line *line = dw.dwarf_getsrc_die(unit, descent.address);
    if (line && dw.dwarf_lineno(line, &number) == 0)
        set_source(&places->items[places->count - 1], dw.dwarf_linesrc(line, NULL, NULL),
                   (unsigned)number);
}

struct places places_in_elf(struct elf_file *file, const struct ps_call *call)
{
    struct places places = {0};
    GElf_Off within;
    GElf_Sym symbol;

    read_debug_information(file->module, call->offset, &places);
    if (places.count && strstr(places.items[0].name, "::"))
        return places;
    /* A static C++ function's debug information lacks its class, and its symbol has it. */
    const char *name =
        dw.dwfl_module_addrinfo(file->module, call->offset, &within, &symbol, NULL, NULL, NULL);
    /* In a stripped file, the nearest symbol is some other function's. */
    if (name && within < symbol.st_size && (!places.count || strncmp(name, "_Z", 2) == 0)) {
        free(places.items[0].name);
        places.items[0].name = readable_name(name);
        places.count += !places.count;
    }
    return places;
}

char *fetch_debug_file(const char *build_id)
{
    static void *client;
    static int (*find)(void *client, const char *build_id, int length, char **path);
    char *path = NULL;

    if (!client) {
        void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY), *(*begin)(void);

        if (!library)
            fail("--debuginfod needs elfutils' libdebuginfod.so.1, which is not installed");
        *(void **)&begin = dlsym(library, "debuginfod_begin");
        *(void **)&find = dlsym(library, "debuginfod_find_debuginfo");
        client = begin();
    }
    int descriptor = client ? find(client, build_id, 0, &path) : -1;
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    return path;
}
