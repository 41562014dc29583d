"""What a symbol's name says: C++ mangling, JNI names, and the ways in which people type them."""
