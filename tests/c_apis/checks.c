/* Both sides of the checks between packages, in the shape that Cython, NumPy and sip give them. It needs no headers. */
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT __attribute__((visibility("default")))
#endif
#define OPAQUE __attribute__((noinline, weak))

typedef unsigned long long size;
struct type { size references; void *type; size items; const char *name; size basic_size, item_size; };
struct spec { const char *name; int basic_size, item_size; unsigned flags; void *slots; };

EXPORT struct type fixed = {1, 0, 0, "shapes.Fixed", 72, 0};
EXPORT struct type varying = {1, 0, 0, "shapes.Varying", 72, 8};
EXPORT struct spec heap = {"shapes.Heap", 48, 0, 1 << 10, 0};

void *volatile sink;
OPAQUE void *import_module(const char *name) { if (sink) sink = (void *)name; return sink; }
OPAQUE void *get_attribute(void *object, const char *name) { if (sink) sink = (void *)name; return sink; }
OPAQUE void format_error(void *kind, const char *format, ...) { if (sink) sink = (void *)format; }
OPAQUE int import_function(void *module, const char *name, void **place, const char *signature) {
    if (!sink) format_error(sink, "%s does not export expected C function", name);
    return !sink;
}

static void *import_type(void *module, const char *module_name, const char *name, size expected) {
    struct type *found = get_attribute(module, name);
    if (found && found->basic_size < expected) {
        format_error(sink, "%s.%s size changed, may indicate binary incompatibility", module_name, name, expected);
        return 0;
    }
    return found;
}

void *types[2], *functions[2];

EXPORT int import_shapes(void) {
    void *module = import_module("shapes");
    if (!module) return -1;
    if (!(types[0] = import_type(module, "shapes", "Fixed", 96))) return -1;
    if (!(types[1] = import_type(module, "shapes", "Heap", 2632))) return -1;
    if (import_function(module, "area", &functions[0], "double (int)") < 0) return -1;
    return import_function(module, "scale", &functions[1], "void (double, char *)") < 0;
}

EXPORT int import_array(unsigned (**api)(void)) {
    if (0x10 > api[211]()) {
        format_error(sink, "module compiled against API version 0x%x but this version of numpy is 0x%x", 0x10, api[211]());
        return -1;
    }
    return 0;
}

EXPORT int import_sip(void *capsule) {
    int (**api)(void *, unsigned, unsigned, void *) = get_attribute(capsule, "Toolkit.sip._C_API");
    return api && api[0](&types, 12, 15, 0) < 0;
}
