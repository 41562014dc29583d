#include "framework.h"

namespace tensorflow {
bool GetNodeAttr(const AttrSlice&, const char*, std::string*) { return true; }
int NumNodes(const Graph&) { return 0; }
void OptimizeGraph(Graph*) {}
}
