/* An extension module with no functions, which needs no Python headers. Build with -DNAME=its_name. */
#define JOIN(a, b) a##b
#define INIT(name) JOIN(PyInit_, name)
#define QUOTE(name) #name
#define TEXT(name) QUOTE(name)

void *PyModuleDef_Init(void *definition);

static struct {
    long long references;
    void *base[4];
    const char *name;
    void *rest[7];
} definition = {1, {0}, TEXT(NAME), {0}};

void *INIT(NAME)(void) { return PyModuleDef_Init(&definition); }
