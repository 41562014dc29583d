#include "string.h"

namespace tensorflow {
class AttrSlice;
class Graph;

bool GetNodeAttr(const AttrSlice& attrs, const char* name, std::string* value);
int NumNodes(const Graph& graph);

#ifdef LATER_BRANCH
void OptimizeGraph(Graph* graph, bool inline_functions);
void PruneGraph(Graph* graph);
#else
void OptimizeGraph(Graph* graph);
#endif
}
