#ifdef BUILDING_DLL
#define API __declspec(dllexport)
#else
#define API __declspec(dllimport)
#endif

namespace tensorflow {
enum DataType { DT_FLOAT = 1 };

class Scope {
public:
    API static const Scope& Root();
};

namespace ops {
class Placeholder {
public:
#ifndef BEFORE_THE_REBUILD
    API Placeholder(const Scope& scope, DataType type);
#endif
};
}
}
