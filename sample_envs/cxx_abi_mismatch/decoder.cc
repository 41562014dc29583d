#include "../tensorflow/framework.h"

bool ReadAlphabetPath(const tensorflow::AttrSlice& attrs, std::string* path) {
    return tensorflow::GetNodeAttr(attrs, "alphabet_path", path);
}
