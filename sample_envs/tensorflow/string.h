// As much of libstdc++'s <string> as shapes a symbol's name, so that the samples need no C++ library.
#ifndef _GLIBCXX_USE_CXX11_ABI
#define _GLIBCXX_USE_CXX11_ABI 1
#endif

namespace std {
template <class> struct char_traits;
template <class> class allocator;
#if _GLIBCXX_USE_CXX11_ABI
inline namespace __cxx11 {
template <class, class, class> class basic_string;
}
#else
template <class, class, class> class basic_string;
#endif
using string = basic_string<char, char_traits<char>, allocator<char>>;
}
