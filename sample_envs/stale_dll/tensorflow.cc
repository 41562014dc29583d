#define BUILDING_DLL
#include "tensorflow.h"

namespace tensorflow {
const Scope& Scope::Root() {
    static const Scope root{};
    return root;
}

#ifndef BEFORE_THE_REBUILD
ops::Placeholder::Placeholder(const Scope&, DataType) {}
#endif
}
